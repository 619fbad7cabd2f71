//! Cargo's flags and configuration, and `build`.

use std::fs;
use std::path::Path;

use crate::support::{Package, run};

const MAIN: &str = r#"fn main() { let unused = 0; println!("{:?}", std::env::var("THROUGH")); }"#;

#[test]
fn build_prints_the_executables_and_takes_cargos_flags() {
    let files =
        [("src/bin/first.rs", MAIN), ("src/bin/second.rs", MAIN), ("examples/third.rs", MAIN)];
    let package = Package::new("habits", "rust-version = '1.999'", &files);
    let build = |flags: &[&str]| {
        run(&mut package.tools(&[&["build", "--ignore-rust-version"], flags].concat()))
    };
    let names = |flags: &[&str]| {
        let paths = build(flags).exits(0).stdout;
        assert!(paths.lines().all(|path| Path::new(path).is_file()), "{paths}");
        Vec::from_iter(paths.lines().map(|path| Path::new(path).file_stem().unwrap().to_owned()))
    };
    run(&mut package.tools(&["build"])).exits(1).says("requires rustc 1.999");
    build(&["--message-format=short"]).says("first.rs:1:17: warning: unused variable");
    assert_eq!(names(&["--timings", "--keep-going"]), ["first", "second"]);
    assert_eq!(names(&["--examples"]), ["third"]);
    assert!(test_support::tools_dir().join("nested-target/tracy-build/cargo-timings").is_dir());

    assert!(!build(&["-q"]).exits(0).stderr.contains("Finished"));
    build(&["-v"]).says("Fresh habits");
    build(&["--color=always"]).says("\x1b[");
    let messages = build(&["--message-format", "json"]).exits(0).stdout;
    let reasons = messages
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["reason"].clone());
    assert_eq!(reasons.filter(|reason| reason == "compiler-artifact").count(), 2);
    build(&["-Zno-such-flag"]).exits(1).says("-Z");
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_runner_starts_the_program() {
    let package =
        Package::new("runner", "", &[("src/main.rs", "fn main() {}"), ("src/deep/.keep", "")]);
    let script = "#!/bin/sh\nlabel=$1; shift; echo \"$label $(basename \"$1\") $2\"; \"$@\"\n";
    test_support::write_executable(&package.root.join("through"), script);
    let triple = tracy_install::HOST_TARGET;
    let variable = format!("CARGO_TARGET_{triple}_RUNNER").to_uppercase().replace('-', "_");
    let by_cfg = "[target.'cfg(unix)']\nrunner = './through cfg'\n[target.'cfg(windows)']\nrunner = 'absent'\n";
    let by_triple = format!("{by_cfg}[target.{triple}]\nrunner = ['./through', 'a triple']");
    fs::create_dir(package.root.join(".cargo")).unwrap();
    for (config, value, label) in [
        (by_cfg, None, "cfg"),
        (&by_triple, None, "a triple"),
        (&by_triple, Some("../../through variable"), "variable"),
    ] {
        fs::write(package.root.join(".cargo/config.toml"), config).unwrap();
        let mut command = package.tools(&["run", "--no-summary", "argument"]);
        command
            .current_dir(package.root.join("src/deep"))
            .envs(value.map(|value| (&variable, value)));
        assert_eq!(run(&mut command).stdout, format!("{label} runner argument\n"));
    }
}

/// Stable Cargo has both behind `-Z` until they become its defaults.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn a_moved_lock_file_and_the_new_layout_are_followed() {
    let engine =
        "[package]\nname = 'moved-engine'\nedition = '2024'\n[lib]\ncrate-type = ['dylib']";
    let files = [
        (
            ".cargo/config.toml",
            "resolver.lockfile-path = 'locks/Cargo.lock'\n[unstable]\nlockfile-path = true\nbuild-dir-new-layout = true",
        ),
        ("engine/Cargo.toml", engine),
        ("engine/src/lib.rs", "pub fn answer() -> u8 { 42 }"),
        ("src/lib.rs", "#[test] fn loads() { assert_eq!(moved_engine::answer(), 42) }"),
    ];
    let manifest = "[dependencies]\nmoved-engine.path = 'engine'\ntracy-client-sys = { version = '=0.28.0', optional = true }";
    let package = Package::new("moved", manifest, &files);
    let tools = |arguments: &[&str]| {
        let mut command = package.tools(arguments);
        run(command
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_TARGET_DIR", package.root.join("target")))
    };
    let ran = tools(&["test", "--no-summary"]).exits(0);
    assert!(ran.stdout.contains("loads ... ok") && !ran.stderr.contains("/deps/"), "{ran:?}");
    assert!(!package.root.join("Cargo.lock").exists());
    tools(&["which", "capture"])
        .says("0.13.1 comes from `tracy-client-sys 0.28.0` in locks/Cargo.lock");
    assert_eq!(tools(&["check", "--format=json"]).json()["tracy_version"], "0.13.1");
}
