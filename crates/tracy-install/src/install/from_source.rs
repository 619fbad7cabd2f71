//! Installing by a CMake build of the source archive or of a local tree.

use std::fs;
use std::path::Path;

use super::job::Job;
use crate::download::{Archive, FetchError};
use crate::error::{Action, Error, failed_to};
use crate::{Builder, Built, Event, Origin, Probe, Progress, SourceTree, Tool};

/// Builds the source archive.
///
/// `digest_mismatch` is the prebuilt archive's mismatch with the user's digest. It becomes the
/// error if there is no source archive that the digest could have been meant for.
pub(super) fn build_archive(
    job: &mut Job<'_>,
    digest_mismatch: Option<Error>,
) -> Result<(), Error> {
    let catalog_digest = tracy_versions::release(job.version)
        .map(|release| release.source_sha256.parse().expect("the catalog holds digests"));
    let Some(sha256) = job.user_digest.take().or(catalog_digest) else {
        job.failures.push("source archive: the catalog has no digest for it".into());
        return Ok(());
    };
    let archive = Archive::source(job.version, sha256);
    let unpacked = match job.fetch_and_unpack(&archive) {
        Ok(unpacked) => unpacked,
        Err(FetchError::NotFound(reason) | FetchError::Unavailable(reason)) => {
            job.failures.push(format!("source archive: {reason}"));
            return digest_mismatch.map_or(Ok(()), Err);
        }
        Err(FetchError::Abort(error)) => return Err(error),
    };
    let name = archive.name.clone();
    let origin = Origin::SourceArchive { archive: archive.name, sha256: archive.sha256 };
    SourceTree::open_version(&unpacked.top, job.version)
        .and_then(|tree| build_all(job, tree, &origin, "source archive"))
        .map_err(|error| error.renaming(&unpacked.top, name.as_ref()))
}

pub(super) fn build_tree(job: &mut Job<'_>, root: &Path) -> Result<(), Error> {
    let tree = SourceTree::open_version(root, job.version)?;
    let origin = Origin::SourceTree { path: tree.root().display().to_string() };
    build_all(job, tree, &origin, "source tree")
}

fn build_all(
    job: &mut Job<'_>,
    tree: SourceTree,
    origin: &Origin,
    method: &str,
) -> Result<(), Error> {
    job.locked.protocol = Some(tree.protocol());
    let work = job.locked.create_work_dir()?;
    let cache = job.locked.cache()?;
    let mut builder = Builder::new(tree, work.path());
    builder.download_cache = cache.join("dependencies");
    // The messages name the log, so it must outlive the build folder.
    builder.log_dir = cache.clone();
    builder.offline = job.offline;
    builder.environment = job.environment.clone();
    let window_system = job.window_system.filter(|_| cfg!(target_os = "linux"));
    builder.cmake_args.extend(window_system.map(|system| system.cmake_argument().into()));
    builder.cmake_args.extend(job.cmake_args.iter().cloned());

    let probe = builder.probe(&job.remaining);
    for tool in job.remaining.clone() {
        match build_one(job, &builder, tool, &probe, &cache) {
            Ok(built) => {
                (job.events)(Event::Checking(tool));
                let executable =
                    job.locked.add(tool, &built.executable, origin.clone(), built.options)?;
                job.mark_installed(tool, &executable);
            }
            Err(error @ Error::MissingRequirements { .. }) => {
                job.failures.push(format!("{method}: {error}"));
                job.failed_probe = Some(Box::new(probe.clone()));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn build_one(
    job: &mut Job<'_>,
    builder: &Builder,
    tool: Tool,
    probe: &Probe,
    cache: &Path,
) -> Result<Built, Error> {
    // CMake treats a half-fetched dependency as complete. The marker exists while it fetches, so
    // finding it means that a run was killed then, and that no dependency can be kept.
    let marker = cache.join("fetching");
    if marker.exists() {
        let _ = fs::remove_dir_all(&builder.download_cache);
    }
    if !builder.offline {
        fs::write(&marker, "").map_err(failed_to(Action::Write, &marker))?;
    }
    let built = builder.build(tool, probe, &mut |step| {
        if matches!(step, Progress::Compiling { .. }) {
            let _ = fs::remove_file(&marker);
        }
        (job.events)(Event::Building(tool, step));
    });
    // Ctrl-C can end the build a moment before it ends us.
    if !matches!(built, Err(Error::BuildFailed { was_killed: true, .. })) {
        let _ = fs::remove_file(&marker);
    }
    built
}
