//! What some tests need and not every machine has.
//!
//! Rust's test harness cannot ignore a test at run time, and a test that returns early passes. So
//! such a test is marked `#[ignore]` with its requirement's reason, and its name ends in the
//! requirement's suffix. `cargo xtask test` runs it by that suffix where the requirement is met.
//! Run anywhere else, it fails.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::namespace::NetworkNamespace;

const REFERENCE_VARIABLE: &str = "TRACY_REFERENCE_DIR";

/// Something that a test needs and that cannot be set up for it.
#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    /// Traces and exports from Tracy's own tools. See [`reference_dir`].
    Reference,
    /// Permission to create a [`NetworkNamespace`], and the `unshare`, `nsenter` and `ip` commands.
    Namespaces,
    /// No CUPTI where the product looks for one by default, since it would rightly find it.
    NoCudaToolkit,
    /// `cargo-nextest` on `PATH`.
    Nextest,
    /// `actionlint` on `PATH`.
    Actionlint,
}

impl Requirement {
    /// Every requirement.
    pub const ALL: [Self; 5] =
        [Self::Reference, Self::Namespaces, Self::NoCudaToolkit, Self::Nextest, Self::Actionlint];

    /// The text of the test's `#[ignore]` attribute.
    pub fn ignore_reason(self) -> &'static str {
        match self {
            Self::Reference => "needs TRACY_REFERENCE_DIR",
            Self::Namespaces => "needs user and network namespaces",
            Self::NoCudaToolkit => "needs a machine without a CUDA toolkit",
            Self::Nextest => "needs cargo-nextest",
            Self::Actionlint => "needs actionlint",
        }
    }

    /// The end of the test's name.
    pub fn test_suffix(self) -> &'static str {
        match self {
            Self::Reference => "_with_reference",
            Self::Namespaces => "_with_namespaces",
            Self::NoCudaToolkit => "_without_cuda_toolkit",
            Self::Nextest => "_with_nextest",
            Self::Actionlint => "_with_actionlint",
        }
    }

    /// Whether the tests that need it can run here.
    pub fn is_met(self) -> bool {
        match self {
            Self::Reference => env::var_os(REFERENCE_VARIABLE).is_some(),
            Self::Namespaces => cfg!(target_os = "linux") && NetworkNamespace::new().is_ok(),
            Self::NoCudaToolkit => !has_cuda_toolkit(),
            Self::Nextest => cfg!(target_os = "linux") && which::which("cargo-nextest").is_ok(),
            Self::Actionlint => cfg!(target_os = "linux") && which::which("actionlint").is_ok(),
        }
    }

    /// Fails the test unless the requirement is met.
    #[track_caller]
    pub fn assert_met(self) {
        assert!(self.is_met(), "this test {}", self.ignore_reason());
    }
}

fn has_cuda_toolkit() -> bool {
    let libraries = Command::new("/sbin/ldconfig").arg("-p").output();
    Path::new("/usr/local/cuda").exists()
        || libraries.is_ok_and(|list| String::from_utf8_lossy(&list.stdout).contains("libcupti"))
}

/// The folder of traces written by Tracy's own capture program, which is not part of this
/// repository. Panics unless `TRACY_REFERENCE_DIR` names it.
#[track_caller]
pub fn reference_dir() -> PathBuf {
    let folder = env::var_os(REFERENCE_VARIABLE);
    folder.expect("set TRACY_REFERENCE_DIR to the folder of reference traces").into()
}
