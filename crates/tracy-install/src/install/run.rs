//! Trying each method in turn.

use super::job::Job;
use super::request::{CrateSearch, Installer};
use super::sources::Sources;
use super::{client, from_source, prebuilt};
use crate::{ClientLibrary, Entry, Error, Event, Store, Tool, try_client_compiler};

impl Installer {
    /// Installs the tools one by one. Those that succeed stay, whatever happens to the others.
    ///
    /// The program must call [`crate::run_worker_if_asked`] first thing in `main`.
    pub fn run(&self, store: &Store, events: &mut dyn FnMut(Event<'_>)) -> Result<(), Error> {
        self.check_tools()?;
        // A store that is complete may be read-only.
        if self.requested().all(|tool| self.is_present(store, tool)) {
            self.requested().for_each(|tool| events(Event::Present(tool)));
            store.clean_unlocked_versions();
            return Ok(());
        }
        // With a digest, a mirror may have the user's own prebuilt archive.
        if self.sha256.is_none() {
            self.check_buildable(self.requested().filter(|&tool| !self.is_present(store, tool)))?;
        }
        let mut job = Job::start(self, store, events)?;
        // Whoever held the lock may have done the work.
        for tool in self.requested().filter(|&tool| self.is_present(store, tool)) {
            job.remaining.retain(|&other| other != tool);
            (job.events)(Event::Present(tool));
        }
        self.try_each_method(&mut job).map_err(Error::naming_what_remains)?;
        if job.remaining.is_empty() { Ok(()) } else { Err(job.into_error("install")) }
    }

    fn is_present(&self, store: &Store, tool: Tool) -> bool {
        let Some(Entry { executable: Ok(path), receipt: Some(receipt), .. }) =
            store.entry(self.version, tool)
        else {
            return false;
        };
        // A client with other defines would not link with the user's program.
        let fits = || receipt.build_options == self.defines && ClientLibrary::was_built_in(&path);
        !self.force && (tool != Tool::Client || fits())
    }

    fn try_each_method(&self, job: &mut Job<'_>) -> Result<(), Error> {
        let wants_client = |job: &Job<'_>| job.remaining.contains(&Tool::Client);
        if wants_client(job) {
            try_client_compiler(&self.environment)
                .map_err(|reason| Error::NoCompiler { reason })?;
        }
        if self.source.is_none() && self.pack.is_none() && !job.executables().is_empty() {
            prebuilt::install(job)?;
        }
        self.check_buildable(job.remaining.iter().copied())
            .map_err(|error| job.digest_mismatch.take().unwrap_or(error))?;
        // A crate that is here already saves a download.
        if job.remaining == [Tool::Client] && !self.is_user_supplied() {
            client::install_from_crate(job, CrateSearch::Unpacked)?;
        }
        if job.remaining.is_empty() {
            return Ok(());
        }
        let Some(sources) = Sources::obtain(job)? else {
            job.add_shortfall_without_source();
            let last = if self.is_offline() { CrateSearch::Offline } else { CrateSearch::Online };
            for search in [CrateSearch::Unpacked, last] {
                if wants_client(job) {
                    client::install_from_crate(job, search)?;
                }
            }
            return Ok(());
        };
        from_source::install(job, &sources)?;
        if wants_client(job) {
            client::install_from_sources(job, &sources)?;
        }
        Ok(())
    }
}
