//! Traces that are made of other files: of a partial one, of a range, or of several.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use tracy_report::{Extent, Options, Profile};
use tracy_splice::{Alignment, Input, Member, Run, Trace};
use tracy_trace::PendingFile;

use super::{pages, project_folders, traces, write_atomically};
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::platform;

const NO_ROOM: &str = "cannot write a temporary file";

/// What the partial file holds at this moment, as a trace that has no name.
pub fn of_partial(partial: &Path, source_roots: &[PathBuf]) -> Result<File> {
    let folder = tempfile::tempdir().context(NO_ROOM)?;
    let path = folder.path().join("partial.tracy");
    let mut options = tracy_record::Options::default();
    options.source_roots = source_roots.into();
    let remove = |_| _ = std::fs::remove_dir_all(folder.path());
    let saved = platform::clean_up_on_interrupt(remove, || {
        tracy_record::read_partial(partial, &path, &options)?.save()
    });
    saved.map_err(|error| Diagnostic::from(&error))?;
    traces::open(&path)
}

/// Reads a trace or a partial file, to be cropped or merged.
pub fn input(path: &Path) -> Result<Input> {
    Ok(input_with_sums(path, Options::default())?.0)
}

/// The same, and its sums with these options.
pub fn input_with_sums(path: &Path, mut options: Options) -> Result<(Input, Profile)> {
    let file = match traces::is_partial(path) {
        true => of_partial(path, &project_folders())?,
        false => traces::open_for_two_passes(path)?,
    };
    options.extent = Extent::Sums;
    let profile = load(path, &file, &options)?;
    Ok((input_of(path, file, &profile)?, profile))
}

/// The same for a trace whose `profile` is at hand.
pub fn input_of(path: &Path, file: File, profile: &Profile) -> Result<Input> {
    let (origin, end) = profile
        .run_times()
        .ok_or_else(|| traces::read_error(path, tracy_trace::Error::NotATrace))?;
    Input::read(file, Run { origin, end }).map_err(|error| traces::read_error(path, error))
}

/// `path` is what errors call the file.
pub fn load(path: &Path, mut file: &File, options: &Options) -> Result<Profile> {
    file.rewind()?;
    Profile::read_file(file.try_clone()?, options).map_err(|error| traces::read_error(path, error))
}

/// One trace of all `inputs`, which has no name and lies in `folder`.
pub fn merged(paths: &[PathBuf], inputs: Vec<Input>, folder: &Path) -> Result<File> {
    let members = Vec::from_iter(inputs.into_iter().map(|input| Member { input, offset_ns: 0 }));
    let merged = tracy_splice::merge(&members, Alignment::Clock, folder.into())
        .map_err(|error| splice_error(paths, error))?;
    let mut file = tempfile::tempfile_in(folder).context(NO_ROOM)?;
    let mut out = BufWriter::new(&file);
    merged.trace.save(&mut out).and_then(|_| out.flush()).context(NO_ROOM)?;
    drop(out);
    file.rewind()?;
    Ok(file)
}

pub fn splice_error(paths: &[PathBuf], error: tracy_splice::Error) -> Diagnostic {
    use tracy_splice::Error::{Read, TooFarApart};
    let hint = match error {
        Read(position, cause) => return traces::read_error(&paths[position], cause),
        TooFarApart { .. } => "bring them together with `merge --align start`, or with `--offset`",
        _ => "merge fewer, or `crop` them first",
    };
    Diagnostic::error(error).hint(hint)
}

/// Fails early for an output that cannot be written. Returns its folder, where events wait that outgrow memory.
pub fn claim(output: &Path) -> Result<PathBuf> {
    PendingFile::create(output).with_context(|| format!("cannot write `{}`", output.display()))?;
    Ok(folder_of(output))
}

pub fn folder_of(trace: &Path) -> PathBuf {
    trace.with_file_name(".")
}

pub fn save(trace: Trace, output: &Path) -> Result<()> {
    let replaces = output.exists();
    write_atomically(output, |out| trace.save(out))?;
    if replaces {
        pages::remove_stale(output);
    }
    Ok(())
}
