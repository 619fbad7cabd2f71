//! `--repeat`: a folder of runs for `diff` and `report`.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use super::recording::RecordingOptions;
use super::run_set::RunSet;
use super::subject::Subject;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::short_path;
use crate::platform::{Input, Interrupt, InterruptGuard};
use crate::session::{self, Outcome, Trace};
use crate::ui::{self, RepeatReporter};

pub const PIPE_HINT: &str = "put the input in a file, and pass that with `< FILE`";

/// Each run records every subject, so that a busy moment does not fall on one of them alone.
pub fn record_runs(
    folder: &Path,
    runs: u32,
    subjects: &[Subject],
    options: &RecordingOptions,
) -> Result<u8> {
    subjects.iter().try_for_each(|subject| options.prepare_engine(subject))?;
    let input = Input::current();
    if runs > 1 && input.is_filled_pipe() {
        ui::diagnostic(
            &Diagnostic::warning("what one run reads from the pipe, the others miss")
                .hint(PIPE_HINT),
        );
    }
    // Held between the runs too, so that an interrupt never leaves the staging folder unexplained or the
    // earlier runs half replaced.
    let interrupts = InterruptGuard::install();
    let subfolders = Vec::from_iter(subjects.iter().map(Subject::subfolder));
    let set = RunSet::create(folder, runs, &subfolders)?;
    let mut idle: HashSet<&str> = subfolders.into_iter().filter(|name| !name.is_empty()).collect();
    let is_suite = !idle.is_empty();
    let mut reporter = RepeatReporter::default();
    let mut printed_codes = HashSet::new();
    for run in 1..=runs {
        let started = Instant::now();
        for subject in subjects {
            input.rewind();
            let outcome = set.path(subject.subfolder(), run).and_then(|output| {
                let mut plan = options.plan_for(subject, output);
                if is_suite {
                    // To keep only the slower runs of a short executable would bias its figures.
                    plan.min_sampled = Some(Duration::ZERO);
                }
                session::launch(subject.command(), plan, subject.ports, &mut reporter)
            });
            let outcome = outcome.unwrap_or_else(|error| {
                ui::diagnostic(&error);
                Outcome { status: error.exit_status, ..Outcome::default() }
            });
            let is_shown = |trace: &&Trace| !is_suite || !trace.is_idle();
            if outcome.traces.iter().any(|trace| !trace.is_idle()) {
                idle.remove(subject.subfolder());
            }
            for warning in outcome.traces.iter().filter(is_shown).flat_map(|trace| &trace.warnings)
            {
                if printed_codes.insert(warning.code.clone()) {
                    ui::warning(&warning.message);
                }
            }
            let status = interrupts.latest().map_or(outcome.status, Interrupt::exit_code);
            if status != 0 {
                let error =
                    Diagnostic::error(format!("run {run} of {runs} ended with status {status}"));
                return Err(set.abandon(error.with_status(status)));
            }
        }
        let seconds = started.elapsed().as_secs_f64();
        ui::status("Recorded", format!("run {run} of {runs} in {seconds:.2} s"));
    }
    idle.into_iter().for_each(|subfolder| set.discard(subfolder));
    if set.is_empty() && is_suite {
        let hint =
            "check that a test or a benchmark matches, and that it has zones or runs for 10 ms";
        return Err(set.abandon(Diagnostic::error("no run recorded anything").hint(hint)));
    }
    set.commit()?;
    let folder = short_path(folder);
    ui::status("Saved", format!("{folder}; compare it with `cargo tracy diff BASE NEW`"));
    Ok(interrupts.release().map_or(0, Interrupt::exit_code))
}
