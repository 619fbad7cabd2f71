//! `cargo xtask test` on a machine without Chromium, where a script stands in for `apt-get`.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use test_support::{run, write_executable};

#[test]
fn chromium_is_announced_before_it_is_installed_and_a_failure_gives_the_command() {
    let folder = tempfile::tempdir().unwrap();
    let bin = folder.path().join("bin");
    fs::create_dir(&bin).unwrap();
    symlink("/usr/bin/env", bin.join("env")).unwrap();
    write_executable(&bin.join("sudo"), "#!/bin/sh\nshift\nexec \"$@\"\n");
    write_executable(&bin.join("apt-get"), "#!/bin/sh\necho \"called with $*\" >&2\nexit 100\n");

    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    xtask.arg("--root").arg(folder.path()).arg("test").env("PATH", &bin).env_remove("CHROME");
    let ran = run(&mut xtask)
        .exits(1)
        .says("called with -qq install -y --no-install-recommends chromium")
        .says("run `sudo apt-get install chromium`");
    let first_line = ran.stderr.lines().next().unwrap();
    assert!(first_line.contains("Installing the system package `chromium`"), "{}", ran.stderr);
}
