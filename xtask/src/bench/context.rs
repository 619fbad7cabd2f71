use std::path::PathBuf;

use crate::repo::Repo;

/// What the benchmarks share.
pub struct Bench<'a> {
    pub repo: &'a Repo,
    /// Holds our optimised executables.
    pub release: PathBuf,
    /// Under `target/`, since a temporary folder may be in memory.
    pub scratch: tempfile::TempDir,
}
