//! Installing from upstream's archive of executables.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::choose::{NO_X11, choose_archive, remember};
use super::job::Job;
use crate::discover::find_tool;
use crate::download::{Archive, FetchError};
use crate::error::{Action, Error, failed_to};
use crate::unpack::{Format, unpack};
use crate::{Event, Origin, Tool, Voucher};

/// Installs the tools that the archive has and that run here.
pub(super) fn install(job: &mut Job<'_>) -> Result<(), Error> {
    let choice = if !job.request.cmake_args.is_empty() {
        Err("CMake arguments require a source build".into())
    } else if job.executables().iter().all(|&tool| job.request.needs_x11(tool)) {
        Err(NO_X11.into())
    } else {
        choose_archive(job)
    };
    let (archive, voucher) = match choice {
        Ok(choice) => choice,
        Err(reason) => {
            report_failure(job, &reason);
            return Ok(());
        }
    };
    let Some(file) = fetch(job, &archive)? else { return Ok(()) };
    (job.events)(Event::Vouched { archive: &archive.name, voucher });
    if voucher == Voucher::GitHub {
        remember(job, &archive)?;
    }
    job.user_digest = None;
    let work = job.locked.create_work_dir()?;
    (job.events)(Event::Unpacking { archive: &archive.name });
    let top = unpack(&file, &archive.name, Format::Zip, &work.path().join("archive"))?;
    job.executables()
        .into_iter()
        .try_for_each(|tool| install_one(job, tool, &archive, voucher, &top))
}

fn fetch(job: &mut Job<'_>, archive: &Archive) -> Result<Option<PathBuf>, Error> {
    match job.fetch(archive) {
        Ok(file) => return Ok(Some(file)),
        // The user's digest may be meant for a pack or for the source archive.
        Err(FetchError::Abort(error @ Error::WrongDigest { .. })) if job.user_digest.is_some() => {
            report_failure(job, &format!("`{}` does not have the digest given", archive.name));
            job.digest_mismatch = Some(error);
        }
        Err(FetchError::Abort(error)) => return Err(error),
        Err(error) => report_failure(job, &error.into_reason()),
    }
    Ok(None)
}

fn install_one(
    job: &mut Job<'_>,
    tool: Tool,
    archive: &Archive,
    voucher: Voucher,
    top: &Path,
) -> Result<(), Error> {
    let Some(found) = find_tool(top, tool) else {
        report_failure(job, &format!("`{}` has no `{tool}`", archive.name));
        return Ok(());
    };
    if job.request.needs_x11(tool) {
        report_failure(job, NO_X11);
        return Ok(());
    }
    let dir = job.locked.create_entry_dir(tool)?;
    let folder = dir.path().to_owned();
    let executable = move_with_libraries(top, &found, dir.path())
        .map_err(failed_to(Action::WriteTo, dir.path()))?;
    let origin = Origin::Prebuilt {
        archive: archive.name.clone(),
        sha256: archive.sha256.clone(),
        vouched_by: Some(voucher),
    };
    (job.events)(Event::Checking(tool));
    let cause = match job.locked.add_dir(tool, dir, &executable, origin, Vec::new()) {
        Ok(executable) => {
            job.mark_installed(tool, &executable);
            return Ok(());
        }
        Err(Error::Io { action: Action::Run, source, .. }) => source.to_string(),
        Err(Error::NotTheTool { reason, .. }) => reason,
        Err(error) => return Err(error.renaming(&folder, archive.name.as_ref())),
    };
    report_failure(job, &format!("its `{tool}` does not run here: {cause}"));
    Ok(())
}

fn report_failure(job: &mut Job<'_>, reason: &str) {
    (job.events)(Event::NoPrebuilt { reason });
    job.failures.push(format!("prebuilt archive: {reason}"));
}

/// Moves an executable or its app bundle to `into`, with copies of the libraries beside it.
fn move_with_libraries(top: &Path, executable: &Path, into: &Path) -> io::Result<PathBuf> {
    let is_bundle = |folder: &&Path| folder.extension().is_some_and(|suffix| suffix == "app");
    let in_archive = executable.ancestors().take_while(|&folder| folder != top);
    let item = in_archive.filter(is_bundle).last().unwrap_or(executable);
    let folder = item.parent().unwrap_or(top);
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if is_shared_library(&name.to_string_lossy()) && entry.path().is_file() {
            fs::copy(entry.path(), into.join(&name))?;
        }
    }
    let moved = |path: &Path| path.strip_prefix(folder).map(|rest| into.join(rest));
    fs::rename(item, moved(item).map_err(io::Error::other)?)?;
    moved(executable).map_err(io::Error::other)
}

/// Also accepts a version after the extension, as in `libx.so.1`.
fn is_shared_library(file_name: &str) -> bool {
    file_name.split('.').skip(1).any(|piece| ["dll", "dylib", "so"].contains(&piece))
}
