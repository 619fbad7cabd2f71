//! `run --repeat`: a folder of runs for `diff`.
//!
//! The runs go to a staging folder, and replace the folder's earlier ones only once all have succeeded.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::diagnostic::{Context, Diagnostic, Result};
use crate::fs::{short_path, traces};
use crate::platform::{Interrupt, InterruptGuard};
use crate::session::Outcome;
use crate::ui;

/// Calls `record` with a path for each run.
pub fn record_runs(
    folder: &Path,
    runs: u32,
    mut record: impl FnMut(PathBuf) -> Result<Outcome>,
) -> Result<u8> {
    earlier_runs(folder)?;
    // Held between the runs too, so that an interrupt never leaves the staging folder unexplained or the
    // earlier runs half replaced.
    let interrupts = InterruptGuard::install();
    let set = RunSet::create(folder, runs)?;
    let mut printed_codes = HashSet::new();
    for run in 1..=runs {
        let started = Instant::now();
        let outcome = record(set.staging.join(set.file_name(run))).unwrap_or_else(|error| {
            ui::diagnostic(&error);
            Outcome { status: error.exit_status, ..Outcome::default() }
        });
        for warning in outcome.traces.iter().flat_map(|trace| &trace.warnings) {
            if printed_codes.insert(warning.code.clone()) {
                ui::warning(&warning.message);
            }
        }
        let status = interrupts.latest().map_or(outcome.status, Interrupt::exit_code);
        if status != 0 {
            return Err(set.abandon(run, status));
        }
        let seconds = started.elapsed().as_secs_f64();
        ui::status("Recorded", format!("run {run} of {runs} in {seconds:.2} s"));
    }
    set.commit()?;
    let folder = short_path(folder);
    ui::status("Saved", format!("{folder}; compare it with `cargo tracy diff BASE NEW`"));
    Ok(interrupts.release().map_or(0, Interrupt::exit_code))
}

struct RunSet<'a> {
    folder: &'a Path,
    staging: PathBuf,
    runs: u32,
}

impl<'a> RunSet<'a> {
    fn create(folder: &'a Path, runs: u32) -> Result<Self> {
        let staging = tempfile::Builder::new().prefix("unfinished-").tempdir_in(folder);
        let staging = staging.with_context(|| format!("cannot write in `{}`", folder.display()))?;
        Ok(Self { folder, staging: staging.keep(), runs })
    }

    fn file_name(&self, run: u32) -> String {
        format!("run-{run:0digits$}.tracy", digits = self.runs.to_string().len())
    }

    fn commit(self) -> Result<()> {
        let failure = || format!("cannot move the runs out of `{}`", self.staging.display());
        for earlier in earlier_runs(self.folder)? {
            fs::remove_file(earlier).with_context(failure)?;
        }
        for name in (1..=self.runs).map(|run| self.file_name(run)) {
            fs::rename(self.staging.join(&name), self.folder.join(&name)).with_context(failure)?;
        }
        let _ = fs::remove_dir(&self.staging);
        Ok(())
    }

    /// Keeps what was recorded, since one of the traces may explain the failure.
    fn abandon(self, run: u32, status: u8) -> Diagnostic {
        let error =
            Diagnostic::error(format!("run {run} of {} ended with status {status}", self.runs))
                .note(format!("the runs in `{}` were not replaced", short_path(self.folder)))
                .with_status(status);
        match fs::remove_dir(&self.staging) {
            Ok(()) => error,
            Err(_) => {
                error.note(format!("what was recorded is in `{}`", short_path(&self.staging)))
            }
        }
    }
}

/// Fails if the folder has other traces, which `diff` would take for runs and which are not ours to remove.
fn earlier_runs(folder: &Path) -> Result<Vec<PathBuf>> {
    let traces = traces::list(folder)?;
    let number =
        |path: &Path| path.file_stem()?.to_str()?.strip_prefix("run-")?.parse::<u32>().ok();
    if let Some(other) = traces.iter().find(|trace| number(trace).is_none()) {
        let message = format!("`{}` would be mixed with the runs", short_path(other));
        return Err(Diagnostic::error(message).hint("give `-o` a folder of its own"));
    }
    Ok(traces)
}
