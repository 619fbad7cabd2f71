//! Builds that fail or are interrupted, and the next try.

use super::server::{Answer::Complete, Server};
use super::*;

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_failed_build_quotes_its_cause_and_the_next_one_resumes() {
    let user = User::new();
    let tree = user.tree("0.15.0");
    fs::write(tree.join("capture/late.cpp"), "#include <from_the_system.h>\n").unwrap();
    add_to_capture_project(&tree, "target_sources(tracy-capture PRIVATE late.cpp)\n");
    let archive = source_archive(&tree);
    let server = Server::new(SOURCE, &archive, &[Complete]);
    let install = || run(user.install(&server.url, &archive).env("CPATH", user.path("")));
    let log = || fs::read_to_string(user.path("store/v1/0.15.0/cache/tracy-capture.log")).unwrap();

    let ran = install().exits(1).says("late.cpp:1:10: fatal error: from_the_system.h");
    assert!(log().contains("fatal: not a git repository") && !ran.stderr.contains("git repo"));
    assert!(log().contains("capture.cpp.o"));

    fs::write(user.path("from_the_system.h"), "").unwrap();
    install().exits(0);
    assert!(log().contains("late.cpp.o") && !log().contains("capture.cpp.o"), "{}", log());
    assert!(!user.path("store/v1/0.15.0/cache/build").exists());
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_failed_build_does_not_tie_the_store_to_its_place() {
    let user = User::new();
    let tree = user.tree("0.11.1");
    // As the real GUI's project does, it builds a helper that has a cache of its own.
    fs::write(
        tree.join("CMakeLists.txt"),
        "cmake_minimum_required(VERSION 3.16)\nproject(helper NONE)\n",
    )
    .unwrap();
    let more = "execute_process(COMMAND ${CMAKE_COMMAND} -S ${ROOT} -B helper\n\
                WORKING_DIRECTORY ${CMAKE_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)\nfile(READ ${ROOT}/needed x)\n";
    add_to_capture_project(&tree, more);
    run(&mut user.build("capture")).exits(1).says("needed");
    fs::write(tree.join("needed"), "").unwrap();
    fs::rename(user.path("store"), user.path("moved")).unwrap();
    run(user.build("capture").env("TRACY_TOOLS_HOME", "moved")).exits(0);
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_version_that_insists_on_its_commit_builds_without_one() {
    let user = User::new();
    user.tree("0.12.0");
    run(&mut user.build("csvexport")).exits(0);
}

// Unix signals, and `flock`.
#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_stops_even_a_compiler_that_ignores_it() {
    use std::os::unix::process::ExitStatusExt;

    use crate::support::{Running, wait_until};

    let user = User::new();
    user.tree("0.11.1");
    for module in ["capstone", "tbb"] {
        test_support::write_pkg_config_file(&user.path("pkgconfig"), module, "5.0");
    }
    // It holds a lock for as long as it lives.
    let held = user.path("held");
    let script = format!("trap '' INT TERM HUP\nexec flock '{}' sleep 600", held.display());
    let launcher =
        format!("-DCMAKE_CXX_COMPILER_LAUNCHER={}", user.script("slow", &script).display());
    let is_compiling = || fs::File::open(&held).is_ok_and(|file| file.try_lock().is_err());
    for (name, number) in [("TERM", 15), ("KILL", 9)] {
        let mut install = Running::start(user.build("capture").args(["--cmake-arg", &launcher]));
        wait_until("the compiler runs", is_compiling);
        install.signal(name);
        assert_eq!(install.wait().signal(), Some(number));
        wait_until("the compiler is gone", || !is_compiling());
    }
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_download_that_was_killed_is_not_taken_for_whole() {
    let user = User::new();
    user.tree("0.14.0");
    let script = format!(
        "[ \"$1\" = -P ] || exec '{}' \"$@\"\nmkdir draft && : > draft/half\nkill -9 $PPID",
        test_support::cmake().display()
    );
    let ran = run(user.build("capture").env("CMAKE", user.script("cmake", &script)));
    assert_eq!(ran.status, None);
    run(&mut user.build("capture")).exits(0).says("Fetching capstone").says("Fetching PPQSort");
    let mut find = Command::new("find");
    assert_eq!(run(find.arg(user.path("store")).args(["-name", "half"])).stdout, "");
}
