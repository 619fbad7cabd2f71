//! Getting Tracy's source: the user's tree or pack, a mirror's pack, or the source archive.

use std::path::{Path, PathBuf};

use super::job::Job;
use crate::download::{Archive, FetchError};
use crate::environment::TRACY_TOOLS_MIRROR;
use crate::error::Error;
use crate::unpack::unpack_once;
use crate::{Builder, Digest, Event, Origin, Pack, SourceTree, files};

/// Tracy's source, at a place that is the same on the next try.
pub(super) struct Sources {
    pub(super) tree: SourceTree,
    pub(super) origin: Origin,
    pack: Option<Pack>,
    dir: PathBuf,
}

impl Sources {
    /// `None` if there is none to be had. The job then has the reasons.
    pub(super) fn obtain(job: &mut Job<'_>) -> Result<Option<Self>, Error> {
        let request = job.request;
        if let Some(root) = &request.source {
            let tree = SourceTree::open_version(root, request.version)?;
            let dir = job.locked.build_dir(&Digest::of(tree.root().as_os_str().as_encoded_bytes()));
            let origin = Origin::SourceTree { path: tree.root().display().to_string() };
            return Ok(Some(Self { tree, origin, pack: None, dir }));
        }
        if let Some(file) = &request.pack {
            if let Some(sha256) = job.user_digest.clone() {
                Archive::pack(request.version, sha256).check(file, &file.display().to_string())?;
            }
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            return Self::from_pack(job, file, &name).map(Some);
        }
        match Self::from_mirrored_pack(job)? {
            Some(sources) => Ok(Some(sources)),
            None => Self::from_archive(job),
        }
    }

    /// A builder that keeps its build folders beside the source.
    pub(super) fn builder(&self, job: &Job<'_>) -> Result<Builder, Error> {
        let builder =
            job.request.builder(self.tree.clone(), &self.dir, job.locked.dependencies_dir());
        // The messages name the log, so it must outlive the build folder.
        Ok(Builder { pack: self.pack.clone(), log_dir: job.locked.cache()?, ..builder })
    }

    fn from_pack(job: &mut Job<'_>, file: &Path, name: &str) -> Result<Self, Error> {
        (job.events)(Event::Unpacking { archive: name });
        let sha256 = files::digest(file)?;
        let dir = job.locked.build_dir(&sha256);
        let pack = Pack::open(file, name, &dir)?;
        let origin = Origin::Pack { archive: name.into(), sha256 };
        Ok(Self { tree: pack.tree(job.request.version)?, origin, pack: Some(pack), dir })
    }

    /// A pack's manifest is the mirror's own word, so only the user's digest admits one.
    fn from_mirrored_pack(job: &mut Job<'_>) -> Result<Option<Self>, Error> {
        let request = job.request;
        if request.environment.var(TRACY_TOOLS_MIRROR).is_none() {
            return Ok(None);
        }
        let Some(sha256) = job.user_digest.clone() else { return Ok(None) };
        let archive = Archive::pack(request.version, sha256);
        match job.fetch(&archive) {
            Ok(file) => return Self::from_pack(job, &file, &archive.name).map(Some),
            Err(FetchError::Abort(error @ Error::WrongDigest { .. })) => {
                job.digest_mismatch = Some(error)
            }
            Err(FetchError::Abort(error)) => return Err(error),
            Err(error) => job.failures.push(format!("pack: {}", error.into_reason())),
        }
        Ok(None)
    }

    fn from_archive(job: &mut Job<'_>) -> Result<Option<Self>, Error> {
        let version = job.request.version;
        let Some(sha256) = job.user_digest.clone().or_else(|| Archive::source_digest(version))
        else {
            job.failures.push("source archive: the catalog has no digest for it".into());
            return Ok(None);
        };
        let archive = Archive::source(version, sha256);
        let file = match job.fetch(&archive) {
            Ok(file) => file,
            Err(FetchError::Abort(error)) => return Err(error),
            Err(error) => {
                job.failures.push(format!("source archive: {}", error.into_reason()));
                return job.digest_mismatch.take().map_or(Ok(None), Err);
            }
        };
        (job.events)(Event::Unpacking { archive: &archive.name });
        let dir = job.locked.build_dir(&archive.sha256);
        let root = dir.join("source");
        unpack_once(&file, &archive.name, &root, |_| Ok(()))?;
        let tree = SourceTree::open_version(&root, version)
            .map_err(|error| error.renaming(&root, archive.name.as_ref()))?;
        let origin = Origin::SourceArchive { archive: archive.name, sha256: archive.sha256 };
        Ok(Some(Self { tree, origin, pack: None, dir }))
    }
}
