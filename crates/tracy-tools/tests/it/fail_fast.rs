//! `test`, when one of several executables fails.

use test_support::Contents;

use crate::support::{Package, run};

#[test]
fn later_executables_run_only_with_no_fail_fast_and_the_failure_is_the_status() {
    // Executables run in the order of their names.
    let files = [
        ("tests/first.rs", r#"#[test] fn fails() { tracy_instrument::zone!("first"); panic!() }"#),
        ("tests/second.rs", r#"#[test] fn passes() { tracy_instrument::zone!("second"); }"#),
    ];
    let package = Package::instrumented("failing-suite", &files);
    let zone_count =
        |trace: &str, name| Contents::read(package.root.join(trace)).count(&["zone", name]);
    // On Windows a failed test exits without waiting for its client.
    let assert_has_first = |trace| assert!(cfg!(windows) || zone_count(trace, "first") == 1);

    let ran = run(&mut package.tools(&["test", "-o", "stopped"])).exits(101);
    assert!(ran.stdout.contains("fails ... FAILED") && !ran.stdout.contains("passes"), "{ran:?}");
    assert_has_first("stopped/test-first.tracy");
    assert!(!package.root.join("stopped/test-second.tracy").exists());

    let ran = run(&mut package.tools(&["test", "--no-fail-fast", "-o", "all"])).exits(101);
    assert!(ran.stdout.contains("passes ... ok"), "{ran:?}");
    assert_has_first("all/test-first.tracy");
    assert_eq!(zone_count("all/test-second.tracy", "second"), 1);
}
