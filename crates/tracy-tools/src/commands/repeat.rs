//! `run --repeat`: a folder of runs for `diff`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::diff::traces_in;
use crate::error::{Context, Error, Result};
use crate::platform::Interrupt;
use crate::session::Outcome;
use crate::terminal::{self, short_path};

/// Calls `record` with a path for each run. The folder's earlier set stays until the new one is whole.
pub fn record_set(
    folder: &Path,
    runs: u32,
    mut record: impl FnMut(PathBuf) -> Result<Outcome>,
) -> Result<u8> {
    earlier_set(folder)?;
    let unwritable = || format!("cannot write in `{}`", folder.display());
    // Kept on failure, since it may hold the trace that explains it.
    let staging = tempfile::Builder::new()
        .prefix("unfinished-")
        .tempdir_in(folder)
        .with_context(unwritable)?
        .keep();
    let name = |run: u32| format!("run-{run:0digits$}.tracy", digits = runs.to_string().len());
    let mut warned = std::collections::HashSet::new();
    for run in 1..=runs {
        let started = Instant::now();
        let outcome =
            record(staging.join(name(run))).unwrap_or_else(|error| Outcome::failure(&error));
        let warnings = outcome.traces.iter().flat_map(|trace| &trace.warnings);
        warnings
            .filter(|warning| warned.insert(warning.code.clone()))
            .for_each(|warning| terminal::warning(&warning.message));
        let status = Interrupt::latest().map_or(outcome.status, Interrupt::exit_code);
        if status != 0 {
            let error = Error::new(format!("run {run} of {runs} ended with status {status}"));
            let mut error =
                error.note(format!("the runs in `{}` were not replaced", short_path(folder)));
            if fs::remove_dir(&staging).is_err() {
                error = error.note(format!("what was recorded is in `{}`", short_path(&staging)));
            }
            return Err(error.with_status(status));
        }
        terminal::status(
            "Recorded",
            format!("run {run} of {runs} in {:.2} s", started.elapsed().as_secs_f64()),
        );
    }
    let earlier = earlier_set(folder)?;
    let replace = || {
        earlier.iter().try_for_each(fs::remove_file)?;
        (1..=runs).try_for_each(|run| fs::rename(staging.join(name(run)), folder.join(name(run))))
    };
    replace().with_context(|| format!("cannot move the runs out of `{}`", staging.display()))?;
    let _ = fs::remove_dir(&staging);
    terminal::status(
        "Saved",
        format!("{}; compare it with `cargo tracy diff BASE NEW`", short_path(folder)),
    );
    Ok(0)
}

/// Fails if the folder has other traces, which `diff` would take for runs and which are not ours to remove.
fn earlier_set(folder: &Path) -> Result<Vec<PathBuf>> {
    let traces = traces_in(folder)?;
    let number =
        |path: &Path| path.file_stem()?.to_str()?.strip_prefix("run-")?.parse::<u32>().ok();
    match traces.iter().find(|trace| number(trace).is_none()) {
        None => Ok(traces),
        Some(other) => {
            Err(Error::new(format!("`{}` would be mixed with the runs", short_path(other)))
                .hint("give `-o` a folder of its own"))
        }
    }
}
