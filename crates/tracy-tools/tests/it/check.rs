//! `check`, on real lock files with the published client crates.

use std::fs;
use std::process::Command;

use crate::support::{Package, Ran, cargo, file_url, run};

const PRIVATE: &str = "default-features = false, features = ['enable', 'only-localhost']";
const MAIN: (&str, &str) = ("src/main.rs", "fn main() {}");

/// A dependency on `package` under the name `key`.
fn on(key: &str, package: &str, version: &str) -> String {
    format!("{key} = {{ package = '{package}', version = '{version}', {PRIVATE} }}\n")
}

fn project(name: &str, dependencies: &str, files: &[(&str, &str)]) -> Package {
    let files = [&[MAIN], files].concat();
    let package = Package::new(name, &format!("[dependencies]\n{dependencies}"), &files);
    cargo(&package, "generate-lockfile");
    package
}

fn check(package: &Package, flags: &[&str]) -> Ran {
    run(&mut package.tools(&[&["check"], flags].concat()))
}

/// The codes of the errors, then of the warnings.
fn codes(package: &Package, flags: &[&str]) -> Vec<String> {
    let ran = check(package, &[&["--format=json"], flags].concat());
    let json = ran.json();
    assert_eq!(json["schema"], 1);
    ran.exits(i32::from(json["errors"] != serde_json::json!([])));
    let findings = ["errors", "warnings"].iter().flat_map(|key| json[key].as_array().unwrap());
    findings.map(|finding| finding["code"].as_str().unwrap().to_owned()).collect()
}

/// The files of a `tracy-client-sys` in `sys/` that holds only its headers.
fn fork(crate_version: &str, minor: u8, protocol: u32) -> [(&'static str, String); 4] {
    let manifest = format!(
        "[package]\nname = 'tracy-client-sys'\nversion = '{crate_version}'\nedition = '2021'\n\
         [features]\nenable = []\nonly-localhost = []"
    );
    [
        ("sys/Cargo.toml", manifest),
        ("sys/src/lib.rs", String::new()),
        ("sys/tracy/common/TracyVersion.hpp", format!("Major = 0\nMinor = {minor}\nPatch = 0")),
        ("sys/tracy/common/TracyProtocol.hpp", format!("ProtocolVersion = {protocol};")),
    ]
}

fn borrowed<'a>(files: &'a [(&'static str, String)]) -> Vec<(&'a str, &'a str)> {
    files.iter().map(|(path, text)| (*path, text.as_str())).collect()
}

#[test]
fn two_clients_fail_and_build_after_the_fix() {
    let main = "fn main() { old::Client::start().message(\"a\", 0); new::Client::start().message(\"b\", 0) }";
    let both = on("old", "tracy-client", "=0.18.5") + &on("new", "tracy-client", "=0.19.1");
    let files = [("src/main.rs", main), (".tracy-version", "# ours\r\nv0.15.0\r\n")];
    let package = project("check-two", &both, &files);
    let before = package.lock_file();
    let fix = "cargo update tracy-client-sys@0.31.0 --precise 0.29.0";
    check(&package, &[]).exits(1).says("more than one Tracy client").says(fix);
    run(&mut package.tools(&["run"])).exits(1).says(fix);
    check(&package, &["--fix", "--locked"]).exits(2);
    assert_eq!(package.lock_file(), before);

    let fixed = check(&package, &["--fix"]).exits(0).says(fix);
    assert!(fixed.stdout.starts_with("Tracy 0.14.0 (protocol 82) from"), "{}", fixed.stdout);
    let asked = fs::read_to_string(package.root.join(".tracy-version")).unwrap();
    assert_eq!(asked, "# ours\r\nv0.14.0\r\n");
    cargo(&package, "build --locked");
}

#[test]
fn the_fix_moves_a_wrapper_when_it_must() {
    let both = on("old", "tracy-client", "0.18") + &on("new", "tracy-client", "=0.19.1");
    let package = project("check-wrapper", &both, &[]);
    cargo(&package, "update tracy-client@0.18.5 --precise 0.18.4");
    check(&package, &["--fix"]).exits(0).says("tracy-client@0.18.4 --precise 0.18.5");
    let lock = package.lock_file();
    let versions = Vec::from_iter(tracy_versions::locked_clients(&lock).iter().map(|c| c.version));
    assert_eq!(versions, ["0.29.0"]);
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_fix_that_fails_after_a_change_puts_the_lock_file_back() {
    // The real Cargo, except that it fails once it has rewritten the lock file.
    let script = r#"#!/bin/sh
"$REAL_CARGO" "$@" || exit
case "$*" in
*--dry-run*) ;;
*--precise*) cp Cargo.lock changed.lock; echo 'error: connection lost' >&2; exit 101 ;;
esac
"#;
    let both = on("old", "tracy-client", "=0.18.5") + &on("new", "tracy-client", "=0.19.1");
    let package = project("check-undo", &both, &[]);
    let failing = package.root.join("failing-cargo");
    let changed = package.root.join("changed.lock");
    test_support::write_executable(&failing, script);
    let before = package.lock_file();

    let mut fix = package.tools(&["check", "--fix"]);
    let ran = run(fix.env("CARGO", failing).env("REAL_CARGO", test_support::cargo()));
    ran.exits(1).says("Cargo.lock is as it was").says("connection lost");
    assert_ne!(fs::read_to_string(changed).unwrap(), before);
    assert_eq!(package.lock_file(), before);
}

#[test]
fn a_wrapper_that_cannot_compile_gets_other_bindings_or_goes_back() {
    let package = project("check-pair", &on("client", "tracy-client", "=0.19.1"), &[]);
    cargo(&package, "update tracy-client-sys --precise 0.28.0");
    assert_eq!(codes(&package, &[]), ["incompatible-bindings"]);
    check(&package, &["--fix"]).exits(0).says("tracy-client-sys@0.28.0 --precise 0.31.0");

    let pinned = on("client", "tracy-client", "0.18") + &on("sys", "tracy-client-sys", "=0.28.0");
    let package = project("check-back", &pinned, &[]);
    check(&package, &["--fix"]).exits(0).says("tracy-client@0.18.5 --precise 0.18.4");
}

#[test]
fn profiling_beside_a_newer_client_has_no_lock_file_fix_but_a_way_out() {
    let with = |back_end: &str| {
        on("sys", "tracy-client-sys", "=0.31.0")
            + &format!(
                "profiling = {{ version = '=1.0.18', default-features = false, features = ['{back_end}'] }}\n"
            )
    };
    let package = project("check-profiling", &with("profile-with-tracy"), &[]);
    let before = package.lock_file();
    check(&package, &["--fix"])
        .exits(1)
        .says("`profiling 1.0.18` needs `tracy-client ^0.18`")
        .says("needs `tracy-client-sys =0.31.0`")
        .says("`profile-with-tracing`");
    assert_eq!(package.lock_file(), before);

    let way_out = with("profile-with-tracing") + &on("layer", "tracing-tracy", "0.12");
    assert_eq!(codes(&project("check-profiling", &way_out, &[]), &[]), [""; 0]);
}

#[test]
fn version_files_and_overrides_must_share_the_protocol() {
    let package = project("check-asked", &on("sys", "tracy-client-sys", "=0.28.0"), &[]);
    let utf16: Vec<u8> = "\u{feff}0.13.0\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &[&str]); 6] = [
        (b"0.14.0", &["version-file-mismatch"]),
        (b"latest", &["invalid-version-file"]),
        (b"0.13.1\n0.14.0", &["invalid-version-file"]),
        (b"\xef\xbb\xbfv0.13.1\r\n", &[]),
        (b"\n# why\n\"0.13.1\" # because\n\n", &[]),
        (&utf16, &[]),
    ];
    for (bytes, expected) in cases {
        fs::write(package.root.join(".tracy-version"), bytes).unwrap();
        assert_eq!(codes(&package, &[]), expected, "{bytes:?}");
    }
    assert_eq!(codes(&package, &["--tracy=0.15.0"]), ["override-mismatch"]);
    run(package.tools(&["check"]).env("TRACY_TOOLS_VERSION", "0.11.0"))
        .exits(1)
        .says("`TRACY_TOOLS_VERSION` asks for Tracy 0.11.0 (protocol 66)");

    let old_format =
        package.lock_file().replace("version = 4\n", "version = 3\n").replace('\n', "\r\n");
    fs::write(package.root.join("Cargo.lock"), format!("\u{feff}{old_format}")).unwrap();
    assert_eq!(check(&package, &["--format=json"]).exits(0).json()["protocol"], 76);
}

#[test]
fn an_optional_client_is_found_and_an_open_one_is_a_warning() {
    let optional = "tracing-tracy = { version = '0.12', optional = true }";
    let package = project("check-open", optional, &[]);
    let ran =
        check(&package, &[]).exits(0).says("listens on every network interface and broadcasts");
    assert!(ran.stdout.contains("through `tracing-tracy 0.12"), "{}", ran.stdout);
    assert_eq!(codes(&project("check-none", "", &[]), &[]), ["no-client"]);
}

#[test]
fn members_with_a_client_each_are_out_of_step_only_for_the_shims() {
    let member = format!(
        "[package]\nname = 'member'\nedition = '2021'\n[dependencies]\n{}",
        on("new", "tracy-client", "=0.19.1")
    );
    let files = [("member/Cargo.toml", &*member), ("member/src/main.rs", MAIN.1)];
    let package = project("check-members", &on("old", "tracy-client", "=0.18.5"), &files);
    let manifest = package.root.join("Cargo.toml");
    let text = fs::read_to_string(&manifest).unwrap();
    fs::write(manifest, text.replace("[workspace]", "[workspace]\nmembers = ['member']")).unwrap();
    cargo(&package, "generate-lockfile");
    assert_eq!(codes(&package, &[]), ["several-clients-locked"]);
    assert_eq!(codes(&package, &["--fix", "--manifest-path=member/Cargo.toml"]), [""; 0]);
}

#[test]
#[cfg_attr(wine, ignore = "Wine has no Git")]
fn path_patched_and_git_clients_are_read_from_their_headers() {
    let by_path = format!("sys = {{ package = 'tracy-client-sys', path = 'sys', {PRIVATE} }}");
    let newer = project("check-newer", &by_path, &borrowed(&fork("0.99.0", 99, 999)));
    check(&newer, &[]).exits(1).says("Tracy 0.99.0 (protocol 999) is newer").says("still builds");
    let same = project("check-same", &by_path, &borrowed(&fork("0.99.0", 99, 83)));
    check(&same, &[]).exits(0).says("recording still works");

    let files = fork("0.28.0", 14, 82);
    let patch =
        on("sys", "tracy-client-sys", "0.28") + "[patch.crates-io]\ntracy-client-sys.path = 'sys'";
    let patched = project("check-patched", &patch, &borrowed(&files));
    assert_eq!(check(&patched, &["--format=json"]).exits(0).json()["tracy_version"], "0.14.0");

    let repository = patched.root.join("sys");
    for arguments in
        ["init", "add .", "-c user.name=test -c user.email=test@localhost commit -m sys"]
    {
        run(Command::new("git").args(arguments.split(' ')).current_dir(&repository)).exits(0);
    }
    let url = file_url(&repository);
    let by_git = format!("[dependencies]\ntracy-client-sys = {{ git = '{url}', {PRIVATE} }}");
    let package = Package::new("check-git", &by_git, &[MAIN]);
    let mut command = package.tools(&["check", "--format=json"]);
    let json = run(command.env("CARGO_HOME", package.root.join("home"))).exits(0).json();
    assert_eq!((&json["protocol"], &json["warnings"]), (&82.into(), &serde_json::json!([])));
}

/// Only resolved, never built: default features make a client that broadcasts.
#[test]
fn a_default_feature_that_the_older_client_lacks_is_named() {
    let both = "old = { package = 'tracy-client', version = '0.18.5' }\n\
                new = { package = 'tracy-client', version = '0.19.1' }";
    let package = project("check-defaults", both, &[]);
    check(&package, &["--fix"]).exits(1).says("`wait-stacks`").says("turn that feature off");
}
