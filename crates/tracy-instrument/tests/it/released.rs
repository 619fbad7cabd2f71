//! A program written for release 0.1.0 still builds without a warning, and runs.

use crate::downstream::{Downstream, Tracy};

const PROGRAM: &str = include_str!("../programs/released.rs");

/// `system-tracing` is not tried with a client, as that would build the client once more.
#[test]
fn the_released_interface_works_with_each_feature_and_without() {
    let cuda = test_support::workspace_root().join("crates/tracy-instrument-cuda");
    let project = Downstream::new("released", PROGRAM, Tracy::Off)
        .with_manifest(&format!("tracy-instrument-cuda.path = {cuda:?}\n"));
    for (features, expected) in [
        ("", "tracy=false timings=false cuda=false"),
        ("tracy-instrument/timings", "tracy=false timings=true cuda=false"),
        (
            "tracy-instrument/on-demand,tracy-instrument/system-tracing",
            "tracy=false timings=false cuda=false",
        ),
        (
            "tracy-instrument/tracy,tracy-instrument/tracy-remote,tracy-instrument/timings",
            "tracy=true timings=true cuda=false",
        ),
        ("tracy-instrument-cuda/tracy", "tracy=true timings=false cuda=true"),
        (
            "tracy-instrument-cuda/tracy,tracy-instrument/on-demand",
            "tracy=true timings=false cuda=true",
        ),
    ] {
        let mut cargo = project.command("run", &["--features", features]);
        let ran = test_support::run(cargo.env("TRACY_PORT", test_support::free_port().to_string()));
        let ran = ran.exits(0);
        assert_eq!(ran.stderr, "", "{features}");
        assert_eq!(ran.stdout.trim_end(), expected, "{features}");
    }
}
