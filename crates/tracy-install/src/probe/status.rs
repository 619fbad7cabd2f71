//! What a probe found out about one dependency.

use super::dependency::Dependency;
use crate::tool::Tool;

/// One program or library that the build looks for, and whether it was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DependencyStatus {
    /// Its name, with the versions that are accepted.
    pub name: &'static str,
    /// What happens without it.
    pub need: Need,
    /// The tools that need it in this way.
    pub tools: Vec<Tool>,
    /// The version or path that was found; `None` when it is missing.
    pub found: Option<String>,
    pub(super) dependency: Dependency,
}

/// How much a build depends on something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// The tool cannot be built without it.
    Required,
    /// Without it, CMake downloads and compiles a copy.
    SavesDownload,
}
