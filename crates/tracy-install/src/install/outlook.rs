//! Finding out what a build would lack, without downloading or changing anything.

use std::path::Path;

use super::request::Installer;
use crate::cpm::reach_repository;
use crate::download::{Archive, PROBE_TIMEOUT, UPSTREAM};
use crate::error::{Action, Error, failed_to};
use crate::shortfall::{MissingDownload, Substitute};
use crate::unpack::{Format, unpack};
use crate::{Probe, Shortfall, SourceTree, Store};

impl Installer {
    /// What a build of the source archive would lack.
    ///
    /// With the archive on this machine, its projects say what they download. Otherwise it is only
    /// known whether the archive and Git's host can be reached.
    pub fn outlook(&self, store: &Store) -> Result<Shortfall, Error> {
        self.check_buildable(self.requested())?;
        let version = self.version;
        let probe = self.probe(&self.tools);
        let mut shortfall = Shortfall::new(version, probe.clone(), &self.tools);
        // For a version that the catalog lacks, the user brings the source.
        let Some(sha256) = self.sha256.clone().or_else(|| Archive::source_digest(version)) else {
            return Ok(shortfall);
        };
        let archive = Archive::source(version, sha256);
        let cached = archive.path_in(&store.cache_dir(version));
        if archive.matches(&cached) {
            self.check_downloads(&cached, &archive.name, store, &probe, &mut shortfall)?;
            return Ok(shortfall);
        }
        let missing = match archive.reach(self.is_offline(), &self.environment) {
            Ok(Some(file)) => {
                archive.check(&file, &file.display().to_string())?;
                self.check_downloads(&file, &archive.name, store, &probe, &mut shortfall)?;
                return Ok(shortfall);
            }
            Ok(None) => self.try_git(),
            Err((url, reason)) => {
                let title = "Tracy's source".into();
                let substitute =
                    if self.mirror_has_pack() { Substitute::Digest } else { Substitute::Source };
                Some(MissingDownload { title, url, reason, substitute })
            }
        };
        for &tool in &self.tools {
            let is_source = |one: &MissingDownload| !matches!(one.substitute, Substitute::None);
            let needed =
                missing.clone().filter(|one| is_source(one) || probe.may_download(version, tool));
            shortfall.add_downloads(tool, Vec::from_iter(needed));
        }
        Ok(shortfall)
    }

    /// The libraries are on the same host as Tracy, and no mirror serves them.
    fn try_git(&self) -> Option<MissingDownload> {
        let reason = reach_repository(UPSTREAM, PROBE_TIMEOUT, &self.environment).err()?;
        let title = "the libraries that Tracy's build downloads".into();
        Some(MissingDownload { title, url: UPSTREAM.into(), reason, substitute: Substitute::None })
    }

    fn check_downloads(
        &self,
        file: &Path,
        name: &str,
        store: &Store,
        probe: &Probe,
        shortfall: &mut Shortfall,
    ) -> Result<(), Error> {
        let scratch =
            tempfile::tempdir().map_err(failed_to(Action::WriteTo, &std::env::temp_dir()))?;
        let root = unpack(file, name, Format::TarGz, &scratch.path().join("source"))?;
        let tree = SourceTree::open_version(&root, self.version)?;
        let builder = self.builder(tree, scratch.path(), store.dependencies_dir(self.version));
        let mut supply = builder.supply()?;
        self.tools
            .iter()
            .try_for_each(|&tool| builder.check_downloads(tool, probe, &mut supply, shortfall))
    }
}
