//! Concurrent installs, kills and full disks.

use super::server::{Answer::*, Server};
use super::*;
use crate::support::Running;

const CLEAN: [&str; 3] = ["cache", "tracy-capture", "tracy-capture.json"];

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn ten_installs_at_once_build_once() {
    let user = User::new();
    let archive = source_archive(&user.tree("0.15.0"));
    let server = Server::new(SOURCE, &archive, &[Complete]);
    let installs = [(); 10].map(|()| Running::start(&mut user.install(&server.url, &archive)));
    let all = installs.map(|install| install.finish().exits(0));
    assert_eq!(all.iter().filter(|ran| ran.stderr.contains("Configuring")).count(), 1);
    assert_eq!(server.offsets(), [0]);
    assert_eq!(user.contents("0.15.0"), CLEAN);
}

/// Starts the command, calls `wait`, and then kills the command and its children.
#[cfg(target_os = "linux")]
fn kill_after(command: &mut Command, wait: impl FnOnce(&mut Running)) {
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    let mut install = Running::start(command.process_group(0));
    wait(&mut install);
    run(Command::new("sh").args(["-c", &format!("kill -9 -{}", install.id())])).exits(0);
    assert_eq!(install.wait().signal(), Some(9));
}

// Process groups, and the stand-in for Tracy's tree.
#[cfg(target_os = "linux")]
#[test]
fn a_kill_at_any_stage_leaves_the_store_as_it_was() {
    use crate::support::wait_until;

    let user = User::new();
    let old = prebuilt(83);
    run(&mut user.install(&Server::new(PREBUILT, &old, &[Complete]).url, &old)).exits(0);
    let before = user.list();

    // While `hold` exists the new program stays in its check, so that no kill comes too late.
    let real = capture(83);
    let held = format!("while [ -e hold ]; do sleep 0.1; done\nexec '{}' \"$@\"", real.display());
    let held = format!("-DREAL_CAPTURE={}", user.script("held", &held).display());
    fs::write(user.path("hold"), "").unwrap();
    let archive = source_archive(&user.tree("0.15.0"));
    let server = Server::new(SOURCE, &archive, &[Cut(1000), Stall(0), Complete]);
    let install = || {
        let mut command = user.install(&server.url, &archive);
        command.args(["--force", "--cmake-arg", &held]).env("TMPDIR", user.path(""));
        command
    };
    kill_after(&mut install(), |_| {
        wait_until("the download stalls", || server.offsets().len() == 2)
    });
    assert_eq!(user.list(), before);
    for stage in ["Unpacking", "Configuring", "Building", "Checking"] {
        kill_after(&mut install(), |install| install.wait_for_output(stage));
        assert_eq!(user.list(), before, "{stage}");
    }
    assert_eq!(
        server.offsets(),
        [0, 1000, 1000],
        "the second run resumes the first one's download"
    );
    assert_ne!(user.contents("0.15.0"), CLEAN);
    run(&mut user.tools(&["install", "0.15.0", "--tools", "capture"])).exits(0).says("Present");
    assert_eq!(user.contents("0.15.0"), CLEAN);

    fs::remove_file(user.path("hold")).unwrap();
    run(&mut install()).exits(0);
    assert_eq!(user.list()[0]["origin"]["kind"], "source-archive");
    assert_eq!(user.contents("0.15.0"), CLEAN);
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_write_that_fails_leaves_the_store_as_it_was() {
    let user = User::new();
    let archive = source_archive(&user.tree("0.15.0"));
    let server = Server::new(SOURCE, &archive, &[Complete]);
    // A limit on the size of files stands in for a full disk.
    let limited = |inner: Command| {
        let mut command = Command::new("sh");
        command.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"]).env_clear();
        command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
        run(command.arg(inner.get_program()).args(inner.get_args()).current_dir(user.path("")))
    };
    let real = capture(83);
    run(user.tools(&["link"]).arg(&real)).exits(0);
    let before = user.list();
    let mut install = user.install(&server.url, &archive);
    install.arg("--force");
    limited(install).exits(1).says("cannot write").says("0.15.0/cache`");
    limited(user.tools(&["link", real.to_str().unwrap(), "--as", "0.15.0"]))
        .exits(1)
        .says("capture.json");
    assert_eq!(user.list(), before);
    assert_eq!(user.contents("0.15.0"), ["tracy-capture.json"]);
}
