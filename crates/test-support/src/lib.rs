//! The real parts that this workspace's tests need: CMake, upstream's capture program, clients and a browser.
//!
//! Each function sets its part up once, under a file lock in `target/test-tools/`, and returns its
//! path. A part that cannot be had is a panic with the cause, so that no test passes without it.

mod browser;
mod cache;
mod client;
mod contents;
mod cuda_example;
mod process;
mod python;
mod requirement;
mod soundness;
mod stand_in;
mod zones;

use std::path::{Path, PathBuf};

pub use browser::{Browser, chromium};
pub use client::{client_source, compile_with_client};
pub use contents::Contents;
pub use cuda_example::CudaToolkit;
pub use process::{Process, free_port, wait_for};
pub use python::{cmake, cuda_package, upstream_capture};
pub use requirement::{Requirement, reference_dir};
pub use stand_in::{write_pkg_config_file, write_stand_in_tree};
pub use zones::{Zone, trace_of};

/// The root folder of this workspace.
pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in `crates/`")
}

/// The folder that holds the parts. Tests may keep caches of their own in it.
pub fn tools_dir() -> PathBuf {
    let target = std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    workspace_root().join(target).join("test-tools")
}

/// Settings for a property test that tries the same `cases` inputs on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x7ace);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
