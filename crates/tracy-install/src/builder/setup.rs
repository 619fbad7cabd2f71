//! What a build is given, and the folders that follow from it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::cmake_args::cmake_value;
use crate::cpm::Supply;
use crate::error::Error;
use crate::files::absolute;
use crate::probe::{BuildSettings, Probe};
use crate::{Environment, Pack, SourceTree, Tool};

/// Builds tools from one source tree. Building again reuses what is unchanged, also after a failure.
///
/// The caller keeps two builders from using the same `work_dir` at once.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Builder {
    /// The tree to build. Nothing is written to it.
    pub source: SourceTree,
    /// The pack that the tree is from. With one, nothing is downloaded.
    pub pack: Option<Pack>,
    /// Holds a build folder for each tool, under the tool's short name.
    pub work_dir: PathBuf,
    /// Where each tool's log goes. The default is `work_dir`.
    pub log_dir: PathBuf,
    /// Holds the downloaded dependencies, for all tools. `CPM_SOURCE_CACHE` overrides it.
    pub download_cache: PathBuf,
    /// Passed to CMake after our own arguments, so they take precedence.
    pub cmake_args: Vec<OsString>,
    /// Forbids downloads.
    pub offline: bool,
    /// The variables that probes and builds see.
    pub environment: Environment,
    /// Arguments that lead this executable to [`crate::run_worker_if_asked`], if it needs any.
    pub worker_args: Vec<OsString>,
}

impl Builder {
    /// A builder of portable executables that keeps everything under `work_dir`.
    pub fn new(source: SourceTree, work_dir: &Path) -> Self {
        Self {
            source,
            pack: None,
            work_dir: work_dir.to_owned(),
            log_dir: work_dir.to_owned(),
            download_cache: work_dir.join("downloads"),
            cmake_args: Vec::new(),
            offline: false,
            environment: Environment::default(),
            worker_args: Vec::new(),
        }
    }

    /// Looks for the programs and system libraries that building `tools` requires or can use.
    pub fn probe(&self, tools: &[Tool]) -> Probe {
        Probe::run(&self.settings(), tools)
    }

    pub(super) fn is_offline(&self) -> bool {
        self.offline || self.pack.is_some()
    }

    pub(super) fn settings(&self) -> BuildSettings<'_> {
        BuildSettings {
            version: self.source.version(),
            cmake_args: &self.cmake_args,
            offline: self.is_offline(),
            environment: &self.environment,
        }
    }

    pub(crate) fn supply(&self) -> Result<Supply<'_>, Error> {
        Ok(Supply {
            cache: self.cache_dir()?,
            copies: absolute(&self.work_dir.join("patched"))?,
            pack_name: self.pack.as_ref().map(Pack::name),
            packed: self.pack.iter().flat_map(Pack::packages).collect(),
            offline: self.offline,
            environment: &self.environment,
            folders: Default::default(),
            failures: Default::default(),
        })
    }

    pub(super) fn project_dir(&self, tool: Tool) -> Result<PathBuf, Error> {
        let root = self.source.root();
        // Before the importers shared a project, each had its own.
        let candidates = [root.join(tool.short_name()), root.join(tool.project())];
        candidates.into_iter().find(|dir| dir.join("CMakeLists.txt").is_file()).ok_or_else(|| {
            let reason = format!("it has no `{}/CMakeLists.txt`", tool.project());
            Error::NotTracySource { path: root.to_owned(), reason }
        })
    }

    pub(crate) fn cache_dir(&self) -> Result<PathBuf, Error> {
        let argument = cmake_value(&self.cmake_args, "CPM_SOURCE_CACHE");
        let named = argument.map(OsString::from).or(self.environment.var("CPM_SOURCE_CACHE"));
        absolute(&named.map_or(self.download_cache.clone(), PathBuf::from))
    }
}
