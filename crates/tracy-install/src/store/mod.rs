//! The store: Tracy's executables, side by side by version.
//!
//! ```text
//! v1/VERSION/TOOL.json      the receipt; an entry exists exactly when this does
//! v1/VERSION/TOOL.RANDOM/   the entry's files, unless it is a link
//! v1/VERSION/tracy-client-KEY/  a client's prefix, for one set of defines
//! v1/VERSION/work.RANDOM/   an installation in progress
//! v1/VERSION/cache/         downloads, logs, and builds that can be resumed
//! v1/VERSION.lock           held by whoever writes
//! ```
//!
//! Renaming a receipt into place is the one step that changes what readers see, so they take no lock.

mod link;
mod receipt;
mod write;

use std::fs;
use std::path::{self, Path, PathBuf};

use etcetera::BaseStrategy;
use tracy_versions::Version;

use crate::environment::TRACY_TOOLS_HOME;
use crate::error::{Action, Error, failed_to};
use crate::{Environment, Tool};
pub use link::{LinkOptions, Linked};
pub use receipt::{Origin, Receipt};
pub use write::LockedVersion;

/// The version of the layout. Another layout gets another folder, so the two can share a root.
const LAYOUT: &str = "v1";

/// The folder where Tracy's executables are kept.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

/// One tool of one version in the store.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The version that it is registered under.
    pub version: Version,
    /// The tool.
    pub tool: Tool,
    /// Its receipt, if that can be read.
    pub receipt: Option<Receipt>,
    /// The executable or the client's prefix, or why it cannot be used.
    pub executable: Result<PathBuf, String>,
}

impl Store {
    /// The store in `TRACY_TOOLS_HOME`, or else in the platform's data folder. It need not exist.
    pub fn from_env() -> Result<Self, Error> {
        match Environment::default().var(TRACY_TOOLS_HOME) {
            Some(root) => Self::at(Path::new(&root)),
            None => Self::at(&local_data_dir()?.join("tracy-tools")),
        }
    }

    /// The store in `root`. It need not exist.
    pub fn at(root: &Path) -> Result<Self, Error> {
        Ok(Self { root: path::absolute(root).map_err(failed_to(Action::Find, root))? })
    }

    /// The store's top folder, as an absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The executable, if it is installed and is still what was checked.
    pub fn find(&self, version: Version, tool: Tool) -> Option<PathBuf> {
        self.entry(version, tool)?.executable.ok()
    }

    /// The versions for which [`Store::find`] finds `tool`, oldest first.
    pub fn versions_with(&self, tool: Tool) -> Vec<Version> {
        self.versions().into_iter().filter(|&version| self.find(version, tool).is_some()).collect()
    }

    /// The protocol that the capture program registered under `version` spoke when it was checked.
    pub fn protocol_of(&self, version: Version) -> Option<u32> {
        self.entry(version, Tool::Capture)?.receipt?.protocol
    }

    /// The entry, usable or not, if there is one.
    pub fn entry(&self, version: Version, tool: Tool) -> Option<Entry> {
        let (receipt, executable) = match Receipt::read(&self.receipt_path(version, tool))? {
            Ok(receipt) => {
                let mut executable = receipt.locate(&self.folder(version));
                if let (Tool::Client, Ok(path)) = (tool, &mut executable) {
                    // From `PREFIX/lib/LIBRARY`.
                    path.pop();
                    path.pop();
                }
                (Some(receipt), executable)
            }
            Err(reason) => (None, Err(reason)),
        };
        Some(Entry { version, tool, receipt, executable })
    }

    /// Every entry, oldest version first.
    pub fn entries(&self) -> Vec<Entry> {
        let entries_of =
            |version| Tool::with_client().filter_map(move |tool| self.entry(version, tool));
        self.versions().into_iter().flat_map(entries_of).collect()
    }

    /// The versions that have a folder, if only for downloads, oldest first.
    pub fn versions(&self) -> Vec<Version> {
        let folders = fs::read_dir(self.root.join(LAYOUT)).into_iter().flatten().flatten();
        let mut versions: Vec<Version> =
            folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok()).collect();
        versions.sort_unstable();
        versions.dedup();
        versions
    }

    pub(crate) fn cache_dir(&self, version: Version) -> PathBuf {
        self.folder(version).join("cache")
    }

    /// The libraries that builds of `version` have downloaded.
    pub(crate) fn dependencies_dir(&self, version: Version) -> PathBuf {
        self.cache_dir(version).join("dependencies")
    }

    fn folder(&self, version: Version) -> PathBuf {
        self.root.join(LAYOUT).join(version.to_string())
    }

    fn receipt_path(&self, version: Version, tool: Tool) -> PathBuf {
        self.folder(version).join(format!("{tool}.json"))
    }
}

fn local_data_dir() -> Result<PathBuf, Error> {
    let Ok(dirs) = etcetera::base_strategy::choose_native_strategy() else {
        // A container's user may have no home folder, and still name a folder for data.
        let named = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
        return named.filter(|folder| folder.is_absolute()).ok_or(Error::NoHome);
    };
    // On Windows `data_dir` is the roaming folder, and `cache_dir` is `%LOCALAPPDATA%`.
    Ok(if cfg!(windows) { dirs.cache_dir() } else { dirs.data_dir() })
}
