//! Checks that the parts are what they are said to be.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

#[test]
fn a_program_is_built_with_the_client_and_defines_asked_for() {
    let release = tracy_versions::pinned();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/protocol.cpp");
    let output = Command::new(test_support::compile_with_client(source, release, &[])).output();
    assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), release.protocol.to_string());
}
