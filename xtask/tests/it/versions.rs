use tracy_versions::pinned;

use crate::checkout::{Checkout, assert_contains, exits_with, succeeds};

const TABLE: &str = "crates/tracy-versions/src/catalog.rs";

#[test]
fn each_disagreement_names_its_file() {
    let checkout = Checkout::new();
    let check = || checkout.xtask(&["check-versions"]);
    succeeds(&mut check());

    let pin = pinned();
    let sys = pin.crates.unwrap().client_sys.last;
    let exact = format!("'={sys}'");
    let locked = format!("version = \"{sys}\"");
    let protocol = format!("protocol = {}\ncommit = \"{}", pin.protocol, pin.commit);
    let next_protocol = format!("protocol = {}\ncommit = \"{}", pin.protocol + 1, pin.commit);
    let pin_line = format!("pin = \"{}\"", pin.version);
    for (file, from, to, expected) in [
        ("versions.toml", &*pin_line, "pin = \"0.11.0\"", "TracyVersion.hpp: the version is"),
        ("versions.toml", &pin_line, "pin = \"0.1.0\"", "versions.toml: Tracy 0.1.0 is not in"),
        ("versions.toml", &protocol, &next_protocol, "TracyProtocol.hpp: the protocol is"),
        ("versions.toml", pin.commit, "f00", "a commit is 40"),
        ("versions.toml", "source-sha256", "source-sha", "cannot parse `versions.toml`"),
        ("versions.toml", "source-sha256", "# source-sha256", "0.11.0: `source-sha256` is missing"),
        (TABLE, "protocol: 66", "protocol: 67", "catalog.rs: is not what versions.toml generates"),
        (".gitmodules", "update = none", "", ".gitmodules: `update`"),
        (
            "Cargo.toml",
            &exact,
            &exact.replace('=', ""),
            "Cargo.toml: the requirement on `tracy-client-sys`",
        ),
        ("Cargo.toml", "'=1.0.0'", "'1.0.0'", "Cargo.toml: the requirement on `part`"),
        (
            "Cargo.lock",
            &locked,
            "version = \"0.23.0\"",
            "Cargo.lock: `tracy-client-sys` is `0.23.0`",
        ),
        (
            "app/Cargo.toml",
            "version.workspace = true",
            "version = '2.0.0'",
            "Cargo.toml: the version is `2.0.0`",
        ),
        (
            "app/Cargo.toml",
            "client.workspace = true",
            "client = '0'",
            "Cargo.toml: the requirement on `tracy-client`",
        ),
    ] {
        let original = checkout.read(file);
        assert!(original.contains(from), "{file} has no `{from}`");
        checkout.write(file, &original.replace(from, to));
        assert_contains(&exits_with(1, &mut check()), expected);
        checkout.write(file, &original);
    }

    checkout.record_submodule(&"1".repeat(40));
    assert_contains(&exits_with(1, &mut check()), "vendor/tracy: the submodule's commit is `1111");
}

#[test]
fn bump_moves_everything_and_back() {
    let checkout = Checkout::new();
    let windows_style = format!("\u{feff}{}", checkout.read("versions.toml").replace('\n', "\r\n"));
    checkout.write("versions.toml", &windows_style);
    let files = || ["versions.toml", TABLE, "Cargo.toml"].map(|file| checkout.read(file));
    let before = files();

    assert_contains(&succeeds(&mut checkout.xtask(&["bump-tracy", "v0.13.1"])), "Tracy 0.13.1");
    assert_contains(
        &checkout.read("Cargo.toml"),
        "'>=0.17.1, <=0.18.4', default-features = false } # stays",
    );
    assert_contains(
        &checkout.read("Cargo.lock"),
        "name = \"tracy-client-sys\"\nversion = \"0.28.0\"",
    );
    assert_contains(&checkout.read(TABLE), "PIN: Version = Version::new(0, 13, 1)");
    assert_contains(&checkout.run("git", &["ls-files", "--stage"]), "160000 05cceee0df3b");

    succeeds(&mut checkout.xtask(&["bump-tracy", &pinned().version.to_string()]));
    assert_eq!(files(), before);
}

#[test]
fn bump_fills_in_the_digests_that_the_catalog_lacks() {
    let checkout = Checkout::new();
    let catalog = checkout.read("versions.toml");
    let is_kept = |line: &&str| {
        !line.starts_with("asset-sha256.linux") && !line.starts_with("asset-sha256.macos")
    };
    let before: String = catalog.split_inclusive('\n').filter(is_kept).collect();
    checkout.write("versions.toml", &before);
    let github = test_support::GitHub::start();
    let bump = || succeeds(github.connect(&mut checkout.xtask(&["bump-tracy"])));

    let pin = pinned().version.to_string();
    github.answer_for(&pin, 403, "{}");
    assert_contains(&bump(), "rate limit");
    assert_eq!(checkout.read("versions.toml"), before);

    let [linux, windows] = ["a", "b"].map(|digit| digit.repeat(64));
    github.publish(
        &pin,
        &[(&format!("linux-{pin}.zip"), &linux), (&format!("windows-{pin}.zip"), &windows)],
    );
    assert_contains(&bump(), "the catalog's digest stays");
    let added = format!("asset-sha256.linux = \"{linux}\" # from GitHub's API\n");
    assert_eq!(checkout.read("versions.toml").replace(&added, ""), before);
    assert_contains(
        &checkout.read(TABLE),
        &format!("name: \"linux-{pin}.zip\", sha256: \"{linux}\""),
    );
}

#[test]
fn a_bump_that_fails_changes_nothing() {
    let checkout = Checkout::new();
    // A feature that the client lacks makes Cargo refuse the new lock file.
    let part = checkout.read("part/Cargo.toml")
        + "tracy-client-sys = { workspace = true, features = ['absent'] }\n";
    checkout.write("part/Cargo.toml", &part);
    let state = || {
        let files = ["versions.toml", TABLE, "Cargo.toml", "Cargo.lock"].map(|f| checkout.read(f));
        (files, checkout.run("git", &["ls-files", "--stage"]))
    };
    let before = state();
    for (version, expected) in [
        ("0.13.1", "nothing was changed"),
        ("0.12.1", "no `tracy-client-sys` holds it"),
        ("0.10.0", "its tools do not build with CMake"),
        ("0.99.0", "is not in the catalog"),
    ] {
        assert_contains(&exits_with(1, &mut checkout.xtask(&["bump-tracy", version])), expected);
        assert_eq!(state(), before);
    }
}

#[test]
fn a_closed_pipe_causes_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let checkout = Checkout::new();
    let mut unknown = checkout.xtask(&["bump-tracy", "0.1.0"]);
    let status = unknown.stderr(writer).status().unwrap();
    assert_eq!(status.code(), Some(1));
}
