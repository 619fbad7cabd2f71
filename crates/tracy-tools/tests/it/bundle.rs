//! `bundle` and `completions`.

use std::fs;
use std::process::Command;

use crate::support::{Package, run, tools};

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_bundle_records_with_an_empty_environment_and_its_trace_is_reported_at_home() {
    let main = r#"
        fn main() {
            tracy_instrument::zone!("at the customer's");
            let asset = std::env::current_exe().unwrap().with_file_name("assets/greeting");
            print!("{} {:?}", std::fs::read_to_string(asset).unwrap(), std::env::args().nth(1));
        }"#;
    let package =
        Package::instrumented("shipped", &[("src/main.rs", main), ("assets/greeting", "hello")]);
    run(&mut package.tools(&["bundle", "--include", "absent"]))
        .exits(2)
        .says("`absent` does not exist");
    run(&mut package.tools(&["bundle", "--include", "assets", "-o", "assets"]))
        .exits(2)
        .says("holds the folder");
    fs::create_dir(package.root.join("out")).unwrap();
    test_support::symlink("../out", package.root.join("assets/leads to the bundle"));
    // The debug build is large, and a link to it does as well in a test.
    let recorder = package.root.join("recorder");
    fs::write(
        &recorder,
        format!("#!/bin/sh\nexec {:?} \"$@\"\n", env!("CARGO_BIN_EXE_tracy-tools")),
    )
    .unwrap();
    run(&mut package.tools(&[
        "bundle",
        "-o",
        "out",
        "--include",
        "assets",
        "--recorder",
        "recorder",
    ]))
    .exits(0);

    let name = format!("shipped-instrumented-0.1.0-{}", tracy_install::HOST_TARGET);
    let receiver = tempfile::Builder::new().prefix("their földer ").tempdir().unwrap();
    run(Command::new("tar")
        .arg("-xf")
        .arg(package.root.join(format!("out/{name}.tar.gz")))
        .current_dir(&receiver))
    .exits(0);
    let top = receiver.path().join(name);
    let manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(top.join("manifest.json")).unwrap()).unwrap();
    assert_eq!(manifest["tracy_version"], tracy_versions::pinned().version.to_string());
    let ran = run(Command::new(top.join("record.sh"))
        .arg("two words")
        .env_clear()
        .current_dir(&receiver))
    .exits(0);
    assert_eq!(ran.stdout, "hello Some(\"two words\")");

    let report = run(package
        .tools(&["report", "--format", "json"])
        .arg(receiver.path().join("shipped.tracy")))
    .exits(0)
    .json();
    assert_eq!(report["zones"][0]["name"], "at the customer's");
    assert!(report["hot_lines"][0]["source"].is_string(), "{report}");
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn bash_completes_commands_and_flags() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("script"),
        run(&mut tools(folder.path(), &["completions", "bash"])).exits(0).stdout,
    )
    .unwrap();
    let complete = "source ./script; handler=$(complete -p tracy-tools | sed 's/.*-F \\([^ ]*\\).*/\\1/'); \
                    COMP_WORDS=(tracy-tools diff --fail); COMP_CWORD=2; $handler tracy-tools --fail diff; echo $COMPREPLY";
    assert_eq!(
        run(Command::new("bash").args(["-c", complete]).current_dir(&folder)).exits(0).stdout,
        "--fail-above\n"
    );
}
