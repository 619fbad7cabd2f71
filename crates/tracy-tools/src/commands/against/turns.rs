//! Records two builds in turn, for as long as their comparison needs it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};

use tracy_report::Options;
use tracy_report::diff::{Comparison, Rules};
use tracy_trace::Warning;

use super::criterion;
use crate::commands::compared_runs::{ComparedRuns, compare};
use crate::commands::recording::RecordingOptions;
use crate::commands::repeat::PIPE_HINT;
use crate::commands::run_set::RunSet;
use crate::commands::subject::Subject;
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::platform::{Input, InterruptGuard};
use crate::session;
use crate::ui::{self, RepeatReporter};

const FOLDERS: [&str; 2] = ["base", "new"];
const STATUS_INTERVAL: Duration = Duration::from_secs(10);
/// How much of a failed program's output is shown.
const MAX_OUTPUT_BYTES: u64 = 2000;

pub struct Side<'a> {
    pub subjects: Vec<Subject<'a>>,
    pub options: RecordingOptions,
}

/// The base comes first in each array.
pub struct Turns<'a> {
    pub sides: [Side<'a>; 2],
    pub names: [String; 2],
    /// No round after the first starts that would end later than this.
    pub max_time: Option<Duration>,
    pub is_quiet: bool,
}

/// What has been recorded so far.
struct Recorded {
    sets: [RunSet; 2],
    runs: [ComparedRuns; 2],
    /// Tells these turns from those of any other command.
    id: u128,
    input: Input,
    reporter: RepeatReporter,
    /// Last, so that no interrupt ends the process before the staging folders are gone.
    interrupts: InterruptGuard,
}

impl Turns<'_> {
    /// Compares the sides after each number of turns in `looks`. Only the executables whose verdict is open go on.
    pub fn record(&self, folder: &Path, looks: &[u32], rules: &Rules) -> Result<Comparison> {
        let result = self.record_in(folder, looks, rules);
        if result.is_err() {
            // Those that are empty were made for this.
            for made in
                FOLDERS.map(|side| folder.join(side)).iter().map(AsRef::as_ref).chain([folder])
            {
                let _ = fs::remove_dir(made);
            }
        }
        result
    }

    fn record_in(&self, folder: &Path, looks: &[u32], rules: &Rules) -> Result<Comparison> {
        let (mut pairs, unpaired) = self.pairs()?;
        let most = looks.last().copied().unwrap_or(1);
        let subfolders = Vec::from_iter(pairs.iter().map(|[_, new]| new.subfolder()));
        let interrupts = InterruptGuard::install();
        let [base, new] = FOLDERS.map(|side| RunSet::create(&folder.join(side), most, &subfolders));
        let mut recorded = Recorded {
            sets: [base?, new?],
            runs: Default::default(),
            id: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos(),
            input: Input::current(),
            reporter: RepeatReporter::default(),
            interrupts,
        };
        if recorded.input.is_filled_pipe() {
            ui::diagnostic(
                &Diagnostic::warning("a pipe cannot be read by every run, so none gets its input")
                    .hint(PIPE_HINT),
            );
        }
        let started = Instant::now();
        let mut spent = BTreeMap::<&str, Duration>::new();
        self.status("Recording", format!("{} and {} in turn", self.names[0], self.names[1]));
        let mut last_status = started;
        let mut turn = 0;
        let mut comparison = loop {
            turn += 1;
            for pair in &pairs {
                let began = Instant::now();
                (0..2).try_for_each(|side| self.record_one(&mut recorded, *pair, side, turn))?;
                *spent.entry(&pair[1].label.member).or_default() += began.elapsed();
            }
            let mut goals = looks.iter().copied().filter(|&turns| turns >= turn);
            let goal = goals.next().unwrap_or(most);
            if turn == goal || last_status.elapsed() >= STATUS_INTERVAL {
                self.status("Recorded", format!("run {turn} of {goal} of each side"));
                last_status = Instant::now();
            }
            if turn < goal {
                continue;
            }
            let comparison = compare(&recorded.runs, rules)?;
            let open: BTreeSet<&str> = comparison.open_members().collect();
            pairs.retain(|[_, new]| open.contains(&*new.label.member));
            let per_turn =
                pairs.iter().map(|[_, new]| spent[&*new.label.member]).sum::<Duration>() / turn;
            let is_in_time = |next: &u32| {
                self.max_time.is_none_or(|max| started.elapsed() + per_turn * (next - turn) <= max)
            };
            if pairs.is_empty() || goals.next().filter(is_in_time).is_none() {
                break comparison;
            }
            self.status(
                "Unsure",
                format!("after {turn} runs of each side; recording more, up to {most}"),
            );
        };
        comparison.name_revisions(self.names.clone());
        comparison.add_warnings(unpaired);
        let Recorded { sets, interrupts, .. } = recorded;
        for idle in
            subfolders.iter().filter(|name| !name.is_empty() && !comparison.has_member(name))
        {
            sets.iter().for_each(|set| set.discard(idle));
        }
        sets.into_iter().try_for_each(RunSet::commit)?;
        interrupts
            .release()
            .map_or(Ok(comparison), |interrupt| Err(interrupted(interrupt.exit_code())))
    }

    fn status(&self, verb: &str, text: String) {
        if !self.is_quiet {
            ui::status(verb, text);
        }
    }

    /// The executables that both sides have, and warnings about the others.
    fn pairs(&self) -> Result<(Vec<[&Subject<'_>; 2]>, Vec<Warning>)> {
        let namesake = |side: usize, of: &Subject| {
            self.sides[side].subjects.iter().find(|one| one.label.member == of.label.member)
        };
        let pairs: Vec<_> = self.sides[1]
            .subjects
            .iter()
            .filter_map(|new| Some([namesake(0, new)?, new]))
            .collect();
        let mut warnings = Vec::new();
        for (side, Side { subjects, options }) in self.sides.iter().enumerate() {
            subjects.iter().try_for_each(|subject| options.prepare_engine(subject))?;
            for subject in subjects.iter().filter(|subject| namesake(1 - side, subject).is_none()) {
                let message = format!(
                    "only {} has `{}`, so that is not compared",
                    self.names[side], subject.label.member
                );
                warnings.push(Warning::new("unpaired", message));
            }
        }
        if pairs.is_empty() {
            return Err(Diagnostic::error(format!(
                "{} and {} have no executable in common",
                self.names[0], self.names[1]
            ))
            .notes(warnings.into_iter().map(|warning| warning.message))
            .hint("choose a later revision, or other targets"));
        }
        Ok((pairs, warnings))
    }

    fn record_one(
        &self,
        recorded: &mut Recorded,
        pair: [&Subject; 2],
        side: usize,
        turn: u32,
    ) -> Result<()> {
        recorded.check_interrupts()?;
        let subject = pair[side];
        let options = &self.sides[side].options;
        let mut plan =
            options.plan_for(subject, recorded.sets[side].path(subject.subfolder(), turn)?);
        plan.options.label.turn = Some(format!("{} {turn}", recorded.id));
        // What did next to nothing on one side may be slow on the other.
        plan.min_sampled = plan.min_sampled.and(Some(Duration::ZERO));
        let label = plan.options.label.clone();

        // The comparison has stdout, and a terminal would slow the program down.
        let folder = plan.output.with_file_name("");
        let mut log = tempfile::tempfile_in(&folder)
            .context("cannot make a file for the program's output")?;
        let mut command = subject.command();
        command.stdout(log.try_clone()?).stderr(log.try_clone()?);
        if !recorded.input.rewind() {
            command.stdin(Stdio::null());
        }
        let results = criterion::Results::redirect(&mut command, &folder)?;

        let outcome = session::launch(command, plan, subject.ports, &mut recorded.reporter)?;
        recorded.check_interrupts()?;
        if outcome.status != 0 {
            let member = if label.member.is_empty() {
                String::new()
            } else {
                format!(" of `{}`", label.member)
            };
            let message = format!(
                "run {turn}{member} in {} ended with status {}",
                self.names[side], outcome.status
            );
            let hint = if label.is_bench {
                "both sides must succeed; if this is not the benchmark that you meant, choose one with `--bench NAME`"
            } else {
                "a comparison needs both sides to succeed"
            };
            let output = end_of(&mut log).map(|text| format!("its output ends with:\n{text}"));
            return Err(Diagnostic::error(message)
                .notes(output)
                .hint(hint)
                .with_status(outcome.status));
        }
        let runs = &mut recorded.runs[side];
        let measured = results.to_profile()?;
        let has_clients = pair.iter().all(|subject| subject.has_client());
        let mut reading = Options::for_comparison();
        reading.source_roots = options.source_roots().into();
        let traces = Vec::from_iter(outcome.traces.into_iter().map(|trace| trace.path));
        runs.add_traces(&traces, &reading, |run| {
            // Upstream's capture program stores none.
            *run.label_mut() = label.clone();
            run.extend_duration(outcome.lasted.unwrap_or_default());
            measured.is_none() || has_clients && run.has_zones()
        })?;
        if let Some(mut measured) = measured {
            *measured.label_mut() = label;
            runs.add_snapshot(measured);
        }
        Ok(())
    }
}

impl Recorded {
    fn check_interrupts(&self) -> Result<()> {
        self.interrupts.latest().map_or(Ok(()), |interrupt| Err(interrupted(interrupt.exit_code())))
    }
}

fn interrupted(status: u8) -> Diagnostic {
    Diagnostic::error("interrupted, so there is no comparison").with_status(status)
}

fn end_of(log: &mut File) -> Option<String> {
    let start = log.metadata().ok()?.len().saturating_sub(MAX_OUTPUT_BYTES);
    log.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    log.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned()).filter(|text| !text.is_empty())
}
