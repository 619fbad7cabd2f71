//! The ways to obtain a tool, in order. Each says why it did not serve.

mod fetch;
mod from_source;
mod http;
mod prebuilt;
mod unpack;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tracy_versions::Version;

use crate::{
    Digest, Environment, Error, LockedVersion, Probe, Progress, Store, Tool, WindowSystem,
};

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
    /// Admits the prebuilt or source archive that has this digest, in place of the catalog's.
    pub sha256: Option<Digest>,
    /// Forbids the network, as [`Environment::is_offline`] also does.
    pub offline: bool,
    /// Arguments for CMake. With any, prebuilt archives do not serve.
    pub cmake_args: Vec<OsString>,
    /// Replaces tools that are in the store already.
    pub force: bool,
    /// What the GUI draws with, in place of the desktop's choice.
    pub window_system: Option<WindowSystem>,
    /// The variables that downloads, probes and builds see.
    pub environment: Environment,
}

/// A step of a change to the store.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Another process is changing this version.
    Waiting,
    /// The tool is in the store already.
    Present(Tool),
    /// A download starts.
    Downloading {
        /// From where, without any password.
        url: &'a str,
    },
    /// The download advanced.
    Received {
        /// How much of the file is here.
        bytes: u64,
        /// The file's size, if the server told it.
        total: Option<u64>,
    },
    /// The download is tried again.
    Retrying {
        /// What went wrong.
        reason: &'a str,
    },
    /// The prebuilt archive did not serve, so the source archive is next.
    NoPrebuilt {
        /// Why.
        reason: &'a str,
    },
    /// An archive is being unpacked.
    Unpacking {
        /// Its file name.
        archive: &'a str,
    },
    /// The build of a tool advanced.
    Building(Tool, Progress<'a>),
    /// A tool is being tried.
    Checking(Tool),
    /// A tool is now in the store, at this path.
    Installed(Tool, &'a Path),
}

impl Installer {
    /// A request for `tools` of `version`, by the first way that serves.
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
        let asked = || Tool::ALL.iter().copied().filter(|tool| self.tools.contains(tool));
        // A store that is complete may be read-only.
        if asked().all(|tool| is_present(&tool)) {
            asked().for_each(|tool| events(Event::Present(tool)));
            store.tidy();
            return Ok(());
        }
        let is_vouched_for = self.source.is_some() || self.sha256.is_some();
        if tracy_versions::release(version).is_none() && !is_vouched_for {
            return Err(Error::NotInCatalog { version });
        }

        let locked = store.lock(version, events)?;
        // Whoever held the lock may have done the work.
        let (present, wanted): (Vec<_>, _) = asked().partition(is_present);
        present.into_iter().for_each(|tool| events(Event::Present(tool)));
        let sha256 = self.sha256.clone();
        let mut job = Job {
            installer: self,
            locked,
            wanted,
            sha256,
            reasons: Vec::new(),
            probe: None,
            events,
        };
        if self.source.is_none() && !job.wanted.is_empty() {
            let mismatch = job.take_prebuilt()?;
            if !job.wanted.is_empty() {
                job.build_archive(mismatch)?;
            }
        } else if let (Some(tree), false) = (&self.source, job.wanted.is_empty()) {
            job.build_tree(tree)?;
        }
        let Job { wanted: tools, reasons, probe, .. } = job;
        if tools.is_empty() {
            Ok(())
        } else {
            Err(Error::Unavailable { version, tools, reasons, probe })
        }
    }

    fn is_offline(&self) -> bool {
        self.offline || self.environment.is_offline()
    }

    fn window_system(&self) -> Option<WindowSystem> {
        self.window_system.or_else(|| self.environment.window_system())
    }
}

/// An installation under way.
struct Job<'a> {
    installer: &'a Installer,
    locked: LockedVersion<'a>,
    /// The tools that are not installed yet.
    wanted: Vec<Tool>,
    /// The user's digest, until an archive has matched it.
    sha256: Option<Digest>,
    /// Why each way did not serve.
    reasons: Vec<String>,
    /// The probe, if it found that something required is missing.
    probe: Option<Box<Probe>>,
    events: &'a mut dyn FnMut(Event<'_>),
}

impl Job<'_> {
    fn installed(&mut self, tool: Tool, executable: &Path) {
        self.wanted.retain(|&wanted| wanted != tool);
        (self.events)(Event::Installed(tool, executable));
    }
}
