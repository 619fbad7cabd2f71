//! An ignored test that `cargo xtask test` does not select would never run.

use std::fs;
use std::path::{Path, PathBuf};

use test_support::{Requirement, workspace_root};

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() && !path.ends_with("target") {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// The reason and the name of each test in `source` that is ignored because it needs something.
fn conditional_tests(source: &str) -> Vec<(&str, &str)> {
    let mut tests = Vec::new();
    for rest in source.split("#[ignore = \"").skip(1).filter(|rest| rest.starts_with("needs ")) {
        let (reason, rest) = rest.split_once('"').unwrap();
        let (_, rest) = rest.split_once("fn ").unwrap();
        let (name, _) = rest.split_once('(').unwrap();
        tests.push((reason, name));
    }
    tests
}

#[test]
fn each_test_that_needs_something_is_named_for_it() {
    let folders = ["crates", "examples", "xtask"].map(|name| workspace_root().join(name));
    let mut count = 0;
    for file in folders.iter().flat_map(|folder| rust_files(folder)) {
        let source = fs::read_to_string(&file).unwrap();
        for (reason, name) in conditional_tests(&source) {
            let requirement = Requirement::ALL.into_iter().find(|it| it.ignore_reason() == reason);
            let requirement = requirement.unwrap_or_else(|| panic!("no `Requirement` {reason}"));
            let suffix = requirement.test_suffix();
            assert!(name.ends_with(suffix), "`{name}` in {file:?} must end in `{suffix}`");
            count += 1;
        }
    }
    assert!(count >= Requirement::ALL.len(), "only {count} such tests were found");
}
