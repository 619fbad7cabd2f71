//! The other ways: building the source archive, or a local tree.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::fetch::{Archive, Failure};
use super::unpack::unpack;
use super::{Event, Job};
use crate::error::{Error, failed_to};
use crate::{Builder, Origin, Probe, Progress, SourceTree, Tool};

impl Job<'_> {
    /// `mismatch` becomes the error unless the user's digest turns out to be this archive's.
    pub(super) fn build_archive(&mut self, mismatch: Option<Error>) -> Result<(), Error> {
        let version = self.installer.version;
        let catalogued = tracy_versions::release(version)
            .map(|release| release.source_sha256.parse().expect("the catalog holds digests"));
        let Some(sha256) = self.sha256.take().or(catalogued) else {
            self.reasons.push("source archive: the catalog has no digest for it".into());
            return Ok(());
        };
        let archive = Archive::source(version, sha256);
        let file = match archive.fetch(self.installer, &self.locked.cache()?, self.events) {
            Ok(file) => file,
            Err(Failure::Absent(reason) | Failure::Unavailable(reason)) => {
                self.reasons.push(format!("source archive: {reason}"));
                return mismatch.map_or(Ok(()), Err);
            }
            Err(Failure::Fatal(error)) => return Err(error),
        };
        let work = self.locked.new_work()?;
        (self.events)(Event::Unpacking { archive: &archive.name });
        let top = unpack(&file, &archive.name, &work.path().join("archive"))?;
        let origin = Origin::SourceArchive { archive: archive.name, sha256: archive.sha256 };
        self.build(SourceTree::open_version(&top, version)?, &origin, "source archive")
    }

    pub(super) fn build_tree(&mut self, root: &Path) -> Result<(), Error> {
        let tree = SourceTree::open_version(root, self.installer.version)?;
        let origin = Origin::SourceTree { path: tree.root().display().to_string() };
        self.build(tree, &origin, "source tree")
    }

    fn build(&mut self, tree: SourceTree, origin: &Origin, way: &str) -> Result<(), Error> {
        self.locked.protocol = Some(tree.protocol());
        let (work, cache) = (self.locked.new_work()?, self.locked.cache()?);
        let mut builder = Builder::new(tree, work.path());
        builder.download_cache = cache.join("dependencies");
        builder.offline = self.installer.is_offline();
        builder.environment = self.installer.environment.clone();
        let desktop = self.installer.window_system().filter(|_| cfg!(target_os = "linux"));
        builder.cmake_args.extend(desktop.map(|system| OsString::from(system.cmake_argument())));
        builder.cmake_args.extend(self.installer.cmake_args.iter().cloned());

        let probe = builder.probe(&self.wanted);
        for tool in self.wanted.clone() {
            match self.build_one(&builder, tool, &probe, &cache, origin) {
                Err(error @ Error::MissingRequirements { .. }) => {
                    self.reasons.push(format!("{way}: {error}"));
                    self.probe = Some(Box::new(probe.clone()));
                }
                // The log must outlive the build folder.
                Err(Error::BuildFailed { tool, first_error, log }) => {
                    let kept = cache.join(format!("{tool}.log"));
                    fs::rename(log, &kept).map_err(failed_to("write", &kept))?;
                    return Err(Error::BuildFailed { tool, first_error, log: kept });
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn build_one(
        &mut self,
        builder: &Builder,
        tool: Tool,
        probe: &Probe,
        cache: &Path,
        origin: &Origin,
    ) -> Result<(), Error> {
        // CMake takes a half-fetched dependency for a whole one, so none is kept after a kill.
        let fetching = cache.join("fetching");
        if fetching.exists() {
            let _ = fs::remove_dir_all(&builder.download_cache);
        }
        if !builder.offline {
            fs::write(&fetching, "").map_err(failed_to("write", &fetching))?;
        }
        let built = builder.build(tool, probe, &mut |step| {
            if matches!(step, Progress::Compiling { .. }) {
                let _ = fs::remove_file(&fetching);
            }
            (self.events)(Event::Building(tool, step));
        });
        let _ = fs::remove_file(&fetching);
        let built = built?;
        (self.events)(Event::Checking(tool));
        let executable = self.locked.add(tool, &built.executable, origin.clone(), built.options)?;
        self.installed(tool, &executable);
        Ok(())
    }
}
