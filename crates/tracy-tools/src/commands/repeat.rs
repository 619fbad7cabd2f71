//! `--repeat`: a folder of runs for `diff` and `report`.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use super::recording::RecordingOptions;
use super::run_set::RunSet;
use super::subject::Subject;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::short_path;
use crate::platform::{Input, Interrupt, InterruptGuard};
use crate::session::{self, Outcome};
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
    let is_suite = subjects.iter().any(|subject| !subject.subfolder().is_empty());
    let set = RunSet::create(folder, runs, is_suite)?;
    let mut reporter = RepeatReporter::default();
    let mut printed_codes = HashSet::new();
    for run in 1..=runs {
        let started = Instant::now();
        for subject in subjects {
            input.rewind();
            let outcome = set.path(subject.subfolder(), run).and_then(|output| {
                session::launch(
                    subject.command(),
                    options.plan_for(subject, output),
                    subject.ports,
                    &mut reporter,
                )
            });
            let outcome = outcome.unwrap_or_else(|error| {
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
                let error =
                    Diagnostic::error(format!("run {run} of {runs} ended with status {status}"));
                return Err(set.abandon(error.with_status(status)));
            }
        }
        let seconds = started.elapsed().as_secs_f64();
        ui::status("Recorded", format!("run {run} of {runs} in {seconds:.2} s"));
    }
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
