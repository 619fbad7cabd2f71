//! Projects whose client comes with a dependency's feature, as Bevy's and `profiling`'s does.

use std::fs;

use test_support::Contents;

use crate::support::{LIBRARY, Package, cargo, run};

const MAIN: (&str, &str) = ("src/main.rs", "fn main() { bevy::run() }");

/// A crate of Bevy's shape, outside the game's workspace. Returns the line that depends on it.
fn bevy(name: &str) -> String {
    let manifest = "[package]\nname = 'bevy'\nversion = '0.19.1'\nedition = '2024'\n[workspace]\n\
        [features]\ntrace_tracy = ['dep:tracy-client']\n[dependencies]\n\
        tracy-client = { version = '=0.18.5', optional = true, default-features = false, features = ['enable'] }";
    let code = r#"pub fn run() {
        #[cfg(feature = "trace_tracy")]
        let _span = tracy_client::span!("system");
    }"#;
    Package::new(&format!("{name}-bevy"), "", &[("Cargo.toml", manifest), ("src/lib.rs", code)]);
    format!("bevy.path = '../{name}-bevy'\n")
}

fn game(name: &str, rest: &str, files: &[(&str, &str)]) -> Package {
    Package::new(name, &format!("[dependencies]\n{}{rest}", bevy(name)), &[&[MAIN], files].concat())
}

fn library(more: &str) -> String {
    format!("tracy-instrument = {{ path = {LIBRARY:?}{more} }}\n")
}

/// With the registry in reach, as the client may not be downloaded yet.
fn which(package: &Package) -> std::process::Command {
    let mut command = package.tools(&["which", "capture"]);
    command.env_remove("TRACY_TOOLS_OFFLINE");
    command
}

#[test]
fn every_command_goes_by_the_client_that_the_build_gets() {
    let package = game("shaped", "", &[]);
    let origin = "0.14.0 comes from `tracy-client-sys 0.29.0`, which `bevy/trace_tracy` brings";
    // There is no lock file yet.
    run(&mut which(&package)).says(origin);
    assert!(!package.root.join("Cargo.lock").exists());
    cargo(&package, "generate-lockfile");
    let lock = package.lock_file();
    assert!(!lock.contains("tracy-client"), "{lock}");
    run(&mut which(&package)).says("Asking Cargo").says(origin);
    run(which(&package).env("CARGO", "no-such-cargo")).says(origin);
    let checked = run(&mut package.tools(&["check", "--format=json"])).exits(0).json();
    assert_eq!(
        (&checked["in_lockstep"], &checked["tracy_version"]),
        (&true.into(), &"0.14.0".into())
    );
    assert_eq!(checked["warnings"], serde_json::json!([]));
    let doctor = run(&mut package.tools(&["doctor", "--format=json"])).json();
    assert_eq!(
        (&doctor["checks"][0]["ok"], &doctor["checks"][0]["message"]),
        (&true.into(), &origin.into())
    );

    let off = ["run", "--no-dependency-features", "--sampler=none"];
    run(&mut package.tools(&off)).exits(1).says("has no Tracy client");
    assert_eq!(package.lock_file(), lock);

    fs::write(package.root.join(".tracy-version"), "0.15.0").unwrap();
    run(&mut which(&package)).says("cannot talk to a program built with Tracy 0.14.0");
    fs::remove_file(package.root.join(".tracy-version")).unwrap();

    // What was remembered ends with a change of the manifest.
    package.append("Cargo.toml", "[features]\ntracy = []\n");
    run(which(&package).env("CARGO", "no-such-cargo")).says("cannot tell which Tracy");
    run(&mut which(&package)).says(&format!("{} comes from", tracy_versions::pinned().version));
    let checked = run(&mut package.tools(&["check", "--format=json"])).exits(0).json();
    assert_eq!(checked["in_lockstep"], false);
    assert_eq!(
        run(&mut package.tools(&["doctor", "--format=json"])).json()["checks"][0]["ok"],
        false
    );
    run(&mut package.tools(&["run", "--sampler=none"]))
        .exits(1)
        .says("leaves `bevy/trace_tracy` off");
}

#[test]
fn the_answer_follows_every_file_that_it_comes_from() {
    let unrelated = "other = { package = 'tracy-client', version = '=0.19.1', optional = true }";
    let package = game("follows", unrelated, &[]);
    cargo(&package, "generate-lockfile");
    run(&mut which(&package)).says("0.14.0 comes from");

    let engine = package.root.with_file_name("follows-bevy").join("Cargo.toml");
    fs::write(&engine, fs::read_to_string(&engine).unwrap().replace("0.18.5", "0.18.4")).unwrap();
    run(&mut which(&package)).says("0.13.1 comes from");
    fs::create_dir(package.root.join(".cargo")).unwrap();
    fs::write(package.root.join(".cargo/config.toml"), "").unwrap();
    run(&mut which(&package)).says("Asking Cargo");

    // A stale lock file stays so.
    let lock = package.lock_file();
    package.append("Cargo.toml", "\nmemchr = '2'");
    run(&mut which(&package)).says("0.13.1 comes from");
    assert_eq!(package.lock_file(), lock);
}

#[test]
fn members_that_get_different_clients_are_out_of_lockstep() {
    let tool =
        "[package]\nname = 'tool'\nedition = '2024'\n[dependencies]\ntracy-client = '=0.19.1'";
    let package = game("mixed", "", &[("tool/Cargo.toml", tool), ("tool/src/main.rs", "")]);
    let manifest = fs::read_to_string(package.root.join("Cargo.toml")).unwrap();
    fs::write(
        package.root.join("Cargo.toml"),
        manifest.replace("[workspace]", "[workspace]\nmembers = ['tool']"),
    )
    .unwrap();
    run(&mut package.tools(&["check"])).exits(1).says("get different Tracy clients");
    run(&mut which(&package)).says("0.14.0 comes from");
    run(which(&package).current_dir(package.root.join("tool"))).says("0.15.0 comes from");
}

#[test]
fn a_zone_of_our_library_joins_the_frameworks_own() {
    let main = ("src/main.rs", "fn main() { tracy_instrument::zone!(\"mine\"); bevy::run() }");
    let package = game("joined", &library(", features = ['tracy']"), &[main]);
    cargo(&package, "generate-lockfile");
    run(&mut which(&package)).says("0.14.0 comes from");
    run(&mut package.tools(&["run", "--profile=dev", "-o", "out.tracy"]))
        .exits(0)
        .says("turned on `bevy/trace_tracy`")
        .says("now shares the project's client");
    let trace = Contents::read(package.root.join("out.tracy"));
    assert_eq!(trace.count(&["zone", "mine > system"]), 1, "{:#?}", trace.lines);
    assert_eq!(package.lock_file().matches("name = \"tracy-client").count(), 2);

    let idle = game("idle", &library(""), &[]);
    run(&mut idle.tools(&["check"]))
        .exits(0)
        .says(r#"["tracy-instrument/tracy", "bevy/trace_tracy"]"#);
}

/// The program does not compile, so that no client is built.
#[test]
fn the_feature_reaches_a_renamed_or_indirect_dependency_and_spares_another_back_end() {
    let broken = ("src/main.rs", "");
    let profiling = |key: &str, features: &str| {
        format!(
            "{key} = {{ package = 'profiling', version = '=1.0.18', default-features = false, features = [{features}] }}\n"
        )
    };
    let stopped = |name: &str, manifest: &str, files: &[(&str, &str)]| {
        let package = Package::new(
            name,
            &format!("[dependencies]\n{manifest}"),
            &[&[broken], files].concat(),
        );
        // It stops after the features are chosen.
        run(&mut package.tools(&["build", "--profile=absent"])).exits(1).says("profile `absent`")
    };
    stopped("renamed", &profiling("scopes", ""), &[]).says("turned on `scopes/profile-with-tracy`");

    let own =
        profiling("profiling", "") + "[features]\nwith-tracy = ['profiling/profile-with-tracy']";
    stopped("own-name", &own, &[]).says("turned on `with-tracy`");

    let engine = format!(
        "[package]\nname = 'engine'\nedition = '2024'\n[dependencies]\n{}",
        profiling("profiling", "")
    );
    let files = [("engine/Cargo.toml", &*engine), ("engine/src/lib.rs", "")];
    stopped("indirect", "engine.path = 'engine'", &files)
        .says("turned on `profiling/profile-with-tracy`");

    let package = Package::new(
        "indirect",
        "[dependencies]\nengine.path = 'engine'",
        &[&[broken], &files[..]].concat(),
    );
    run(&mut which(&package)).says("0.14.0 comes from");
    run(&mut package.tools(&["check", "-q", "-p", "indirect"])).exits(0).says("in lockstep");

    let optional = profiling("profiling", "").replace(" }", ", optional = true }")
        + "[features]\nprofile = ['dep:profiling']";
    let package = Package::new("optional", &format!("[dependencies]\n{optional}"), &[broken]);
    run(&mut package.tools(&["run", "--sampler=none"]))
        .says("`--features profile` turns `profiling` on");

    let rival = stopped("rival", &profiling("profiling", "'profile-with-tracing'"), &[]);
    assert!(!rival.stderr.contains("profile-with-tracy"), "{}", rival.stderr);

    let other_client = profiling("profiling", "") + "tracy-client = '=0.19.1'";
    stopped("second", &other_client, &[])
        .says("is left off, as it would bring a second Tracy client");
}
