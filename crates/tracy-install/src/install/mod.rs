//! Putting tools into the store.
//!
//! The methods are tried in order: upstream's `prebuilt` archive, then a build `from_source`. A
//! method installs the tools that it can and records why it failed for the others, so the final
//! error lists every reason. They share one `job`, which holds the version's lock.

mod from_source;
mod job;
mod prebuilt;

use std::ffi::OsString;
use std::path::PathBuf;

use tracy_versions::Version;

use crate::{Digest, Environment, Error, Event, Store, Tool, WindowSystem};
use job::Job;

/// A request to put tools of one version into the store.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Installer {
    /// The version.
    pub version: Version,
    /// The tools.
    pub tools: Vec<Tool>,
    /// A local tree to build, in place of any archive.
    pub source: Option<PathBuf>,
    /// Accepts the prebuilt or source archive that has this digest, in place of the catalog's.
    pub sha256: Option<Digest>,
    /// Forbids the network, as [`Environment::is_offline`] also does.
    pub offline: bool,
    /// Arguments for CMake. With any, prebuilt archives are not used.
    pub cmake_args: Vec<OsString>,
    /// Replaces tools that are in the store already.
    pub force: bool,
    /// What the GUI draws with, in place of the desktop's choice.
    pub window_system: Option<WindowSystem>,
    /// The variables that downloads, probes and builds see.
    pub environment: Environment,
}

impl Installer {
    /// A request for `tools` of `version`, by the first method that works.
    pub fn new(version: Version, tools: &[Tool]) -> Self {
        Self {
            version,
            tools: tools.to_vec(),
            source: None,
            sha256: None,
            offline: false,
            cmake_args: Vec::new(),
            force: false,
            window_system: None,
            environment: Environment::default(),
        }
    }

    /// Installs the tools one by one. Those that succeed stay, whatever happens to the others.
    ///
    /// The program must call [`crate::run_worker_if_asked`] first thing in `main`.
    pub fn run(&self, store: &Store, events: &mut dyn FnMut(Event<'_>)) -> Result<(), Error> {
        let version = self.version;
        if let Some(&tool) = self.tools.iter().find(|tool| !tool.is_in(version)) {
            return Err(Error::NotInVersion { tool, version });
        }
        let is_present = |tool: &Tool| !self.force && store.find(version, *tool).is_some();
        let requested = || Tool::ALL.iter().copied().filter(|tool| self.tools.contains(tool));
        // A store that is complete may be read-only.
        if requested().all(|tool| is_present(&tool)) {
            requested().for_each(|tool| events(Event::Present(tool)));
            store.clean_unlocked_versions();
            return Ok(());
        }
        let is_user_supplied = self.source.is_some() || self.sha256.is_some();
        if tracy_versions::release(version).is_none() && !is_user_supplied {
            return Err(Error::NotInCatalog { version });
        }

        let locked = store.lock(version, events)?;
        // Whoever held the lock may have done the work.
        let (present, remaining): (Vec<_>, _) = requested().partition(is_present);
        present.into_iter().for_each(|tool| events(Event::Present(tool)));
        let mut job = Job {
            version,
            cmake_args: &self.cmake_args,
            window_system: self.window_system.or_else(|| self.environment.window_system()),
            offline: self.offline || self.environment.is_offline(),
            environment: &self.environment,
            locked,
            remaining,
            user_digest: self.sha256.clone(),
            failures: Vec::new(),
            failed_probe: None,
            events,
        };
        self.try_each_method(&mut job).map_err(Error::naming_what_remains)?;
        job.into_result()
    }

    fn try_each_method(&self, job: &mut Job<'_>) -> Result<(), Error> {
        if job.is_done() {
            return Ok(());
        }
        if let Some(tree) = &self.source {
            return from_source::build_tree(job, tree);
        }
        let digest_mismatch = prebuilt::install(job)?;
        if job.is_done() {
            return Ok(());
        }
        from_source::build_archive(job, digest_mismatch)
    }
}
