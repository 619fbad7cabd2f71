//! A change that `check --fix` can make.

use std::fmt::{self, Display};
use std::path::PathBuf;

use tracy_versions::Version;

#[derive(Clone, Debug)]
pub enum Fix {
    /// Move a package in the lock file.
    UpdatePackage { name: &'static str, from: String, to: String },
    /// Change the version in a `.tracy-version`.
    WriteVersion { file: PathBuf, to: Version },
}

impl Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UpdatePackage { name, from, to } => {
                write!(f, "cargo update {name}@{from} --precise {to}")
            }
            Self::WriteVersion { file, to } => write!(f, "write {to} in `{}`", file.display()),
        }
    }
}
