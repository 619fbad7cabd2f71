use std::path::Path;

use test_support::upstream_capture;
use tracy_install::{Tool, verify};

use crate::machine::{Machine, release};

#[test]
fn reads_the_protocol_of_real_capture_programs() {
    let new = verify(Tool::Capture, &upstream_capture(83), release("0.15.0")).unwrap();
    assert_eq!((new.protocol, new.version), (Some(83), Some(release("0.15.0").version)));
    let old = verify(Tool::Capture, &upstream_capture(66), release("0.11.0")).unwrap();
    assert_eq!((old.protocol, old.version), (Some(66), None));
}

#[test]
fn a_mismatch_names_both_versions() {
    let error = verify(Tool::Capture, &upstream_capture(66), release("0.15.0")).unwrap_err();
    let expected = "is Tracy 0.11.0 (protocol 66), which cannot talk to Tracy 0.15.0 (protocol 83)";
    assert!(error.to_string().ends_with(expected), "{error}");
}

#[test]
fn a_tool_that_prints_another_version_is_refused() {
    let machine = Machine::new("0.14.0", &[]);
    let built = machine.build(Tool::CsvExport).unwrap();
    let error = verify(Tool::CsvExport, &built.executable, release("0.14.1")).unwrap_err();
    assert!(error.to_string().ends_with("is Tracy 0.14.0, but 0.14.1 is needed"), "{error}");
}

#[test]
fn other_programs_are_refused() {
    for (tool, path, expected) in [
        (Tool::Capture, "/bin/true", "without connecting"),
        (Tool::CsvExport, "/bin/true", "no usage text"),
        (Tool::Capture, "true", "cannot run"),
        (Tool::Capture, "Cargo.toml", "cannot run"),
    ] {
        let error = verify(tool, Path::new(path), release("0.15.0")).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
