use tracy_install::{Store, Tool};

use super::server::{Answer::Complete, Server};
use super::*;

#[test]
fn real_capture_programs_live_side_by_side_and_keep_working() {
    let user = User::new();
    run(user.tools(&["link"]).arg(capture(83))).exits(0);
    run(user.tools(&["link"]).arg(capture(66).parent().unwrap())).exits(0);
    assert_eq!(user.installed(), ["0.11.0 tracy-capture", "0.15.0 tracy-capture"]);
    assert!(!user.list()[0]["path"].as_str().unwrap().starts_with(r"\\?\"));
    let store = Store::at(&user.path("store")).unwrap();
    for version in store.versions_with(Tool::Capture) {
        let release = tracy_versions::release(version).unwrap();
        let found = store.find(version, Tool::Capture).unwrap();
        tracy_install::verify(Tool::Capture, &found, release).unwrap();
        assert_eq!(store.protocol_of(version), Some(release.protocol));
    }
    run(user.tools(&["link", "--as", "0.13.1"]).arg(capture(66))).exits(1).says("cannot talk");

    run(&mut user.tools(&["uninstall", "v0.11.0"])).exits(0);
    run(&mut user.tools(&["uninstall", "0.11.0"])).exits(1).says("is not installed");
    assert!(capture(66).exists());
    let listed = run(&mut user.tools(&["list"])).exits(0).stdout;
    assert!(listed.starts_with("0.15.0") && listed.ends_with("(protocol 83)\n"), "{listed}");
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_protocol_of_no_release_needs_a_version() {
    let user = User::new();
    let greet = r#"[ $# = 0 ] || exec bash -c "printf 'TracyPrf\110\0\0\0' >/dev/tcp/$2/$4""#;
    user.script("between", greet);
    run(&mut user.tools(&["link", "between"])).exits(1).says("(protocol 72)").says("--as VERSION");
    run(&mut user.tools(&["link", "between", "--as", "0.11.1"])).exits(0).says("cannot record");
    assert_eq!(user.list()[0]["protocol"], 72);
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_tool_without_a_version_must_read_a_trace_of_its_neighbour() {
    let user = User::new();
    user.script("pkg/bin/tracy-capture", &format!("exec '{}' \"$@\"", capture(66).display()));
    user.script("pkg/bin/tracy-csvexport", "[ -s \"$1\" ] && echo name,src_file || echo Usage:");
    user.script("pkg/bin/tracy-update", "echo Usage:");
    user.script("pkg/bin/tracy", "echo Tracy Profiler 0.14.1; echo Usage:");
    run(&mut user.tools(&["link", "pkg/bin/tracy-csvexport"])).exits(1).says("it prints none");
    run(&mut user.tools(&["link", "pkg"])).exits(1).says("did not read a trace of 0.11.0");
    let expected = ["0.11.0 tracy-capture", "0.11.0 tracy-csvexport", "0.14.1 tracy-profiler"];
    assert_eq!(user.installed(), expected);

    // An upgrade in place.
    user.script("pkg/bin/tracy", "echo Tracy Profiler 0.15.0; echo Usage:");
    assert_eq!(user.installed(), expected[..2]);
    assert!(user.list()[2]["problem"].as_str().unwrap().contains("has changed"));
}

#[test]
fn what_cannot_be_linked_is_refused_with_the_reason() {
    let user = User::new();
    let archive = prebuilt(83);
    run(&mut user.install(&Server::new(PREBUILT, &archive, &[Complete]).url, &archive)).exits(0);
    let before = user.list();
    let real = capture(83);
    let idle = test_support::compile_plain("idle", "int main() {}");
    fs::create_dir(user.path("empty")).unwrap();
    for (path, reason) in [
        (env!("CARGO_BIN_EXE_tracy-capture"), "is a shim of tracy-tools"),
        (env!("CARGO_BIN_EXE_tracy-profiler"), "is a shim of tracy-tools"),
        (before[0]["path"].as_str().unwrap(), "is already in the store"),
        (real.to_str().unwrap(), "pass `--force`"),
        (idle.to_str().unwrap(), "without connecting"),
        ("empty", "contains none of Tracy's executables"),
        ("absent", "cannot open `absent`"),
    ] {
        run(&mut user.tools(&["link", path])).exits(1).says(reason);
    }
    assert_eq!(user.list(), before);
}

#[test]
fn a_receipt_that_cannot_be_used_is_reported_and_replaced() {
    let user = User::new();
    for (text, problem) in [("", "damaged"), ("{\"schema\": 2}", "from a newer tracy-tools")] {
        run(user.tools(&["link"]).arg(capture(83))).exits(0);
        assert_eq!(user.installed(), ["0.15.0 tracy-capture"]);
        fs::write(user.path("store/v1/0.15.0/tracy-capture.json"), text).unwrap();
        assert!(run(&mut user.tools(&["list"])).exits(0).stdout.contains(problem));
    }
}
