//! The state that the methods of installing share.

use std::path::{Path, PathBuf};

use super::request::Installer;
use crate::download::{Archive, FetchError, Fetcher};
use crate::{Digest, Error, Event, LockedVersion, NoSource, Shortfall, Store, Tool};

/// An installation in progress.
pub(super) struct Job<'a> {
    pub(super) request: &'a Installer,
    pub(super) locked: LockedVersion<'a>,
    /// The tools that are not installed yet.
    pub(super) remaining: Vec<Tool>,
    /// The digest that the user gave, until a prebuilt archive has matched it.
    pub(super) user_digest: Option<Digest>,
    /// An archive's mismatch with that digest. It is the error if no other archive turns up.
    pub(super) digest_mismatch: Option<Error>,
    /// Why each method failed.
    pub(super) failures: Vec<String>,
    no_source: Option<NoSource>,
    /// What a build lacks.
    pub(super) shortfall: Option<Box<Shortfall>>,
    pub(super) events: &'a mut dyn FnMut(Event<'_>),
}

impl<'a> Job<'a> {
    pub(super) fn start(
        request: &'a Installer,
        store: &'a Store,
        events: &'a mut dyn FnMut(Event<'_>),
    ) -> Result<Self, Error> {
        let version = request.version;
        if tracy_versions::release(version).is_none() && !request.is_user_supplied() {
            return Err(Error::NotInCatalog { version });
        }
        Ok(Self {
            request,
            locked: store.lock(version, events)?,
            remaining: request.requested().collect(),
            user_digest: request.sha256.clone(),
            digest_mismatch: None,
            failures: Vec::new(),
            no_source: None,
            shortfall: None,
            events,
        })
    }

    /// The remaining tools without the client.
    pub(super) fn executables(&self) -> Vec<Tool> {
        self.remaining.iter().copied().filter(|&tool| tool != Tool::Client).collect()
    }

    pub(super) fn fetch(&mut self, archive: &Archive) -> Result<PathBuf, FetchError> {
        let mut fetcher = Fetcher {
            cache: self.locked.cache()?,
            offline: self.request.is_offline(),
            environment: &self.request.environment,
            events: self.events,
        };
        fetcher.fetch(archive)
    }

    pub(super) fn mark_installed(&mut self, tool: Tool, path: &Path) {
        self.remaining.retain(|&other| other != tool);
        self.locked.remove_builds_of(tool);
        (self.events)(Event::Installed(tool, path));
    }

    /// Adds what a build would lack besides the source, so that one message has it all.
    pub(super) fn add_shortfall_without_source(&mut self) {
        let is_unvouched = self.request.sha256.is_none() && self.request.mirror_has_pack();
        self.no_source =
            Some(if is_unvouched { NoSource::UnvouchedPack } else { NoSource::Nowhere });
        let tools = self.executables();
        let shortfall = Shortfall::new(self.request.version, self.request.probe(&tools), &tools);
        self.shortfall = Some(Box::new(shortfall));
    }

    pub(super) fn into_error(self, verb: &'static str) -> Error {
        Error::Unavailable {
            verb,
            no_source: self.no_source,
            version: self.request.version,
            tools: self.remaining,
            reasons: self.failures,
            shortfall: self.shortfall.filter(|shortfall| !shortfall.blocked().is_empty()),
        }
    }
}
