//! `run --repeat`: a folder of runs for `diff`.
//!
//! The runs go to a staging folder, and replace the folder's earlier ones only once all have succeeded.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::diagnostic::{Context, Diagnostic, Result};
use crate::fs::{pages, short_path, traces};
use crate::platform::{Interrupt, InterruptGuard};
use crate::session::Outcome;
use crate::ui;

/// Calls `record` with a path for each run.
pub fn record_runs(
    folder: &Path,
    runs: u32,
    mut record: impl FnMut(PathBuf) -> Result<Outcome>,
) -> Result<u8> {
    earlier_runs(folder, runs)?;
    // Held between the runs too, so that an interrupt never leaves the staging folder unexplained or the
    // earlier runs half replaced.
    let interrupts = InterruptGuard::install();
    let set = RunSet::create(folder, runs)?;
    let mut printed_codes = HashSet::new();
    for run in 1..=runs {
        let started = Instant::now();
        let outcome = record(set.staging.join(file_name(run, runs))).unwrap_or_else(|error| {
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

    fn commit(self) -> Result<()> {
        let failure = || format!("cannot move the runs out of `{}`", self.staging.display());
        let earlier = earlier_runs(self.folder, self.runs)?;
        let mut new = HashSet::new();
        for name in (1..=self.runs).map(|run| file_name(run, self.runs)) {
            let path = self.folder.join(&name);
            fs::rename(self.staging.join(&name), &path).with_context(failure)?;
            if earlier.contains(&path) {
                pages::remove_stale(&path);
            }
            new.insert(path);
        }
        for stale in earlier.iter().filter(|path| !new.contains(*path)) {
            fs::remove_file(stale)
                .with_context(|| format!("cannot remove `{}`", stale.display()))?;
            pages::remove_stale(stale);
        }
        if fs::remove_dir(&self.staging).is_err() {
            ui::note(format!("what other clients sent is in `{}`", short_path(&self.staging)));
        }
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

fn file_name(run: u32, runs: u32) -> String {
    format!("run-{run:0digits$}.tracy", digits = runs.to_string().len())
}

/// Fails if the folder has other traces, which `diff` would take for runs and which are not ours to remove.
fn earlier_runs(folder: &Path, runs: u32) -> Result<Vec<PathBuf>> {
    let traces = traces::list(folder)?;
    let number =
        |path: &Path| path.file_stem()?.to_str()?.strip_prefix("run-")?.parse::<u32>().ok();
    let is_run = |path: &Path| {
        let Some(run) = number(path) else { return false };
        let is_replaced = (1..=runs).contains(&run) && path.ends_with(file_name(run, runs));
        is_replaced || path.is_file() && traces::open_for_two_passes(path).is_ok()
    };
    if let Some(other) = traces.iter().find(|trace| !is_run(trace)) {
        let message = format!("`{}` would be mixed with the runs", short_path(other));
        return Err(Diagnostic::error(message).hint("give `-o` a folder of its own"));
    }
    Ok(traces)
}
