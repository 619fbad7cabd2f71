//! Opening a trace in a viewer that no longer reads its version.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use tracy_trace::FileVersion;

use crate::diagnostic::{Context, Result};
use crate::fs::{short_path, traces};
use crate::{platform, ui};

/// Runs `viewer` with a converted copy in the place of `trace`, and returns its status.
///
/// This process stays, unlike for any other tool, so that it can remove the copy.
pub fn view_copy(
    mut viewer: Command,
    arguments: &[OsString],
    trace: &Path,
    to: FileVersion,
) -> Result<u8> {
    let folder = tempfile::Builder::new().prefix("tracy-view-").tempdir();
    let folder = folder.context("cannot create a temporary folder")?;
    // The viewer shows the file's name.
    let copy = folder.path().join(trace.file_name().unwrap_or_default());
    let replaced = |argument: &OsString| {
        if argument == trace { copy.clone().into() } else { argument.clone() }
    };
    viewer.args(arguments.iter().map(replaced));
    let remove_copy = || _ = fs::remove_dir_all(folder.path());
    platform::forward_interrupts_and(remove_copy, || {
        ui::status("Converting", format!("a temporary copy of {} to {to}", short_path(trace)));
        convert(trace, &copy, to)?;
        let program = viewer.get_program().to_owned();
        let status =
            viewer.status().with_context(|| format!("cannot start `{}`", program.display()))?;
        Ok(platform::exit_code(status))
    })
}

fn convert(trace: &Path, copy: &Path, to: FileVersion) -> Result<()> {
    let source = traces::open_for_two_passes(trace)?;
    let mut trace_fault = None;
    let result = File::create(copy).and_then(|file| {
        tracy_trace::convert(source, file, to)
            .map_err(|error| traces::split_error(trace, error, &mut trace_fault))
    });
    let result = result.map(drop).with_context(|| format!("cannot write `{}`", copy.display()));
    trace_fault.map_or(result, Err)
}
