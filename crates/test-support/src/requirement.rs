//! What some tests need and not every machine has.
//!
//! Rust's test harness cannot ignore a test at run time, and a test that returns early passes. So
//! such a test is marked `#[ignore]` with its requirement's reason, and its name ends in the
//! requirement's suffix. `cargo xtask test` runs it by that suffix where the requirement is met.
//! Run anywhere else, it fails.

use std::env;
use std::path::PathBuf;

const REFERENCE_VARIABLE: &str = "TRACY_REFERENCE_DIR";

/// Something that a test needs and that cannot be set up for it.
#[derive(Clone, Copy, Debug)]
pub enum Requirement {
    /// Traces and exports from Tracy's own tools. See [`reference_dir`].
    Reference,
}

impl Requirement {
    /// Every requirement.
    pub const ALL: [Self; 1] = [Self::Reference];

    /// The text of the test's `#[ignore]` attribute.
    pub fn ignore_reason(self) -> &'static str {
        match self {
            Self::Reference => "needs TRACY_REFERENCE_DIR",
        }
    }

    /// The end of the test's name.
    pub fn test_suffix(self) -> &'static str {
        match self {
            Self::Reference => "_with_reference",
        }
    }

    /// Whether the tests that need it can run here.
    pub fn is_met(self) -> bool {
        match self {
            Self::Reference => env::var_os(REFERENCE_VARIABLE).is_some(),
        }
    }
}

/// The folder of traces written by Tracy's own capture program, which is not part of this
/// repository. Panics unless `TRACY_REFERENCE_DIR` names it.
#[track_caller]
pub fn reference_dir() -> PathBuf {
    let folder = env::var_os(REFERENCE_VARIABLE);
    folder.expect("set TRACY_REFERENCE_DIR to the folder of reference traces").into()
}
