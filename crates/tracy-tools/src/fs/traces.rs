//! Traces as files.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use tracy_record::PARTIAL_MAGIC;
use tracy_report::{Options, Profile};
use tracy_trace::FileVersion;
use tracy_versions::Version;

use super::paths::{has_extension, shell_word, short_path};
use crate::diagnostic::{Context, Diagnostic, Result};

/// Starts the name of a trace from `--repeat`.
pub const RUN_PREFIX: &str = "run-";
/// Starts the name of a folder whose runs are being recorded, or were given up.
pub const UNFINISHED_PREFIX: &str = "unfinished-";

/// Whether both lead to one file, which exists.
pub fn is_same(one: &Path, other: &Path) -> bool {
    fs::canonicalize(one).is_ok_and(|one| fs::canonicalize(other).ok() == Some(one))
}

/// Fails if writing `output` would replace the trace, by whatever name or link.
pub fn check_not_overwritten(trace: &Path, output: &Path) -> Result<()> {
    if is_same(trace, output) {
        return Err(Diagnostic::usage(format!("`{}` is the trace itself", output.display()))
            .hint("give the output another name with `-o`"));
    }
    Ok(())
}

/// A trace by itself, or the runs in a folder.
pub fn runs_of(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let traces = list_runs(path)?;
    if traces.is_empty() {
        let error = Diagnostic::error(format!(
            "cannot read `{}`: the folder holds no `.tracy` file",
            path.display()
        ));
        let command = format!("cargo tracy run --repeat 10 -o {}", shell_word(path));
        return Err(error.hint(format!("record some with `{command}`")));
    }
    Ok(traces)
}

/// A folder's own traces, or else those of the suite's executables in its subfolders.
pub fn list_runs(folder: &Path) -> Result<Vec<PathBuf>> {
    let own = list(folder)?;
    if own.is_empty() { list_in_subfolders(folder) } else { Ok(own) }
}

/// The traces in a folder, by name.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = visible_entries(folder)?;
    paths.retain(|path| has_extension(path, "tracy"));
    Ok(paths)
}

/// Only those that `--repeat` has named, since other subfolders may hold anything.
pub fn list_in_subfolders(folder: &Path) -> Result<Vec<PathBuf>> {
    let has_prefix = |path: &Path, prefix| {
        path.file_name().unwrap_or_default().to_string_lossy().starts_with(prefix)
    };
    let mut traces = Vec::new();
    for subfolder in visible_entries(folder)?
        .iter()
        .filter(|path| path.is_dir() && !has_prefix(path, UNFINISHED_PREFIX))
    {
        traces.extend(list(subfolder)?.into_iter().filter(|trace| has_prefix(trace, RUN_PREFIX)));
    }
    Ok(traces)
}

fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: io::Result<Vec<_>> = fs::read_dir(folder).and_then(Iterator::collect);
    let entries = entries.with_context(|| format!("cannot list `{}`", folder.display()))?;
    let mut paths: Vec<PathBuf> = (entries.iter())
        // Archives made on macOS put a hidden `._NAME` beside each file.
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    Ok(paths)
}

/// Opens a trace for two passes. It is tried first, so that its errors are not blamed on an output.
pub fn open_for_two_passes(path: &Path) -> Result<File> {
    let mut file = open(path)?;
    if file.rewind().is_err() {
        return Err(Diagnostic::error(format!("cannot read `{}` twice", path.display()))
            .note("this needs two passes, which a pipe does not allow")
            .hint("save the trace to a file first"));
    }
    tracy_trace::read_version(&file).map_err(|error| read_error(path, error))?;
    file.rewind()?;
    Ok(file)
}

pub fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| read_error(path, error.into()))
}

pub fn load(path: &Path, options: &Options) -> Result<Profile> {
    Profile::read_file(open(path)?, options).map_err(|error| read_error(path, error))
}

/// The command that makes a trace of a partial file, in backticks for a hint.
pub fn recover_command(partial: &Path) -> String {
    format!("`tracy-tools recover {} -o FILE`", shell_word(partial))
}

/// Whether this is the partial file of a recording, whatever it is called.
pub fn is_partial(path: &Path) -> bool {
    let mut start = [0; PARTIAL_MAGIC.len()];
    // Opening a pipe would take bytes from it.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *PARTIAL_MAGIC
}

/// Adds the path and the fix to a reader's error.
pub fn read_error(path: &Path, cause: tracy_trace::Error) -> Diagnostic {
    use tracy_trace::Error::{Damaged, NotATrace, UnsupportedVersion};
    let error = Diagnostic::error(format!("cannot read `{}`: {cause}", path.display()));
    let partial = path.with_added_extension("partial");
    let hint = match cause {
        _ if is_partial(path) => &format!("make a trace of it with {}", recover_command(path)),
        _ if !path.exists() && is_partial(&partial) => &format!(
            "its recording is not saved; `report` reads `{}`, and if the recorder is gone, {} saves it",
            short_path(&partial),
            recover_command(&partial)
        ),
        NotATrace | Damaged { .. } if has_extension(path, "partial") => {
            "`recover` makes a trace of a partial file, but this one holds no recording"
        }
        NotATrace if has_extension(path, "json") => {
            "give a `.tracy` file: a snapshot of timings has no timeline"
        }
        NotATrace => "give a `.tracy` file",
        UnsupportedVersion(version) if version > FileVersion::NEWEST => {
            "update with `cargo install tracy-tools`, or open it in the Tracy that wrote it"
        }
        UnsupportedVersion(version) => &upgrade_hint(path, version),
        Damaged { .. } => {
            "copy or download it again; if its recorder left a `.partial` file, `recover` that"
        }
        _ => return error,
    };
    error.hint(hint)
}

/// How to make a trace that we read of one that is too old. Each `update` writes its own version.
pub fn upgrade_hint(path: &Path, FileVersion(major, minor, patch): FileVersion) -> String {
    let is_too_old =
        |file: &Version| FileVersion(file.major, file.minor, file.patch) < FileVersion::OLDEST;
    let next = |file: &Version| tracy_versions::last_reader_of(*file).filter(|_| is_too_old(file));
    let first = next(&Version::new(major, minor, patch));
    let steps: Vec<Version> = std::iter::successors(first, next).collect();
    let step = |(position, &release): (usize, &Version)| {
        let input = if position == 0 { shell_word(path) } else { "THAT".into() };
        if tracy_versions::has_installable_tools(release) {
            format!(
                "run `cargo tracy install {release} --tools update` and `cargo tracy exec --tracy {release} update {input} NEW`"
            )
        } else {
            format!(
                "build or unpack Tracy {release}'s tools yourself, and run its `update {input} NEW`"
            )
        }
    };
    if steps.is_empty() {
        return "open it in the Tracy that wrote it".into();
    }
    let steps: Vec<String> = steps.iter().enumerate().map(step).collect();
    format!("to upgrade it, {}", steps.join(";\nthen "))
}

/// For code that writes while it reads a trace. The write gets an I/O error to fail with, and a fault of
/// the trace itself goes to `trace_fault`, to be reported in its place.
pub fn split_error(
    path: &Path,
    cause: tracy_trace::Error,
    trace_fault: &mut Option<Diagnostic>,
) -> io::Error {
    if let tracy_trace::Error::Io(error) = cause {
        return error;
    }
    *trace_fault = Some(read_error(path, cause));
    io::ErrorKind::InvalidData.into()
}
