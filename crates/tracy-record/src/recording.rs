//! A recording that has ended, and saving it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tracy_builder::{Builder, Coverage, Trace};
use tracy_sample::{Feed, Timeline};
use tracy_trace::conventions::{EMPTY_WARNING, NO_SAMPLES_WARNING, RunLabel};
use tracy_trace::{FileVersion, PendingFile, Warning};

use crate::control::Options;
use crate::destination::Destination;
use crate::error::Error;

/// Why a recording ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The client ended normally, so nothing is missing.
    ProgramExited,
    /// The connection closed or fell silent before that.
    ConnectionLost,
    /// [`Control::stop`](crate::Control::stop) was called.
    Stopped,
    /// [`Options::duration`](crate::Options::duration) was reached.
    DurationReached,
    /// [`Options::max_bytes`](crate::Options::max_bytes) was reached, or the most zones that a file holds.
    SizeReached,
    /// The client sent something that is not its protocol. The text says what and where.
    Garbage(String),
    /// The command ended, and this program, which it had started, ran on.
    CommandEnded,
    /// It was replayed from a partial file.
    Recovered,
}

impl Ending {
    fn coverage(&self) -> Coverage {
        match self {
            Self::ProgramExited => Coverage::ToProgramEnd,
            Self::ConnectionLost => Coverage::CutOff,
            _ => Coverage::StoppedEarly,
        }
    }

    fn warning(&self) -> Option<Warning> {
        let stopped = |cause, fix| {
            let message = format!("Recording stopped {cause}, before the program ended. {fix}");
            Warning::new("stopped-early", message)
        };
        Some(match self {
            Self::ProgramExited => return None,
            Self::ConnectionLost => Warning::new(
                "connection-lost",
                "The program disconnected unexpectedly, so its last events may be missing: it was \
                 killed, skipped its exit handlers, or crashed in a way that Tracy did not catch, such as \
                 a stack overflow. It sends them all when it ends normally, but with `manual-lifetime` only if \
                 it shuts its client down.",
            ),
            Self::Stopped => stopped("on request", "Let the program end to record all of it."),
            Self::CommandEnded => stopped(
                "when the command ended",
                "Have the command wait for it, or use `record --pid`.",
            ),
            Self::DurationReached => {
                stopped("at the time limit", "Raise `--duration` to record more.")
            }
            Self::SizeReached => stopped("at the size limit", "Raise `--max-size` to record more."),
            Self::Garbage(problem) => Warning::new(
                "bad-stream",
                format!(
                    "Recording stopped at data that is not Tracy's protocol: {problem}. Check the \
                     program for memory corruption, and for a second or a modified Tracy client."
                ),
            ),
            Self::Recovered => Warning::new(
                "recovered",
                "This trace was recovered after its recorder was killed, and ends there. Stop a \
                 recording with Ctrl-C or SIGTERM to have it saved.",
            ),
        })
    }
}

/// All that was received, not yet saved. If it is dropped, its partial file stays.
pub struct Recording {
    builder: Builder,
    ending: Ending,
    /// Given only if no sample turns out to show the program at work.
    samples_warning: Warning,
    warnings: Vec<Warning>,
    has_client: bool,
    /// Further programs of a recovered command, which have no clients either.
    other_programs: Vec<Feed>,
    destination: Destination,
}

/// A trace that is on disk.
#[derive(Debug)]
#[non_exhaustive]
pub struct Saved {
    /// Where it is.
    pub path: PathBuf,
    /// Whether an older file was there.
    pub has_replaced: bool,
    /// How many CPU zones it holds.
    pub zone_count: u64,
    /// Whether it holds any event of the program's own, or a crash. Samples are no events.
    pub has_events: bool,
    /// The running time that the program's samples stand for.
    pub sampled: Duration,
    /// Why the recording ended.
    pub ending: Ending,
    /// What is doubtful about it. The trace holds these too.
    pub warnings: Vec<Warning>,
}

impl Recording {
    pub(crate) fn new(
        builder: Builder,
        ending: Ending,
        samples_warning: Warning,
        destination: Destination,
    ) -> Self {
        let other_programs = Vec::new();
        Self {
            builder,
            ending,
            samples_warning,
            warnings: Vec::new(),
            has_client: true,
            other_programs,
            destination,
        }
    }

    /// Of a program that has no client. This closes its feed. `limit` ends the trace that long after the
    /// program's start.
    pub fn of_samples(
        feed: &Feed,
        ending: Ending,
        limit: Option<Duration>,
        destination: Destination,
        options: &Options,
    ) -> Result<Self, Error> {
        let builder =
            feed.new_builder(options.version.unwrap_or(FileVersion::NEWEST), destination.folder());
        let no_samples = Warning::new(NO_SAMPLES_WARNING, "There are no samples.");
        let mut recording =
            Self { has_client: false, ..Self::new(builder, ending, no_samples, destination) };
        let limit = limit.map(|limit| limit.as_nanos().try_into().unwrap_or(i64::MAX));
        recording.add_samples(feed, Timeline::Own { limit }, options)?;
        recording.add_label(&options.label);
        Ok(recording)
    }

    pub(crate) fn add_label(&mut self, label: &RunLabel) {
        for entry in label.to_app_info() {
            let text = self.builder.text(entry.as_bytes());
            self.builder.app_info(text);
        }
    }

    pub(crate) fn builder(&self) -> &Builder {
        &self.builder
    }

    pub(crate) fn add_samples(
        &mut self,
        feed: &Feed,
        timeline: Timeline,
        options: &Options,
    ) -> Result<(), Error> {
        feed.close();
        self.destination.keep_feed(feed)?;
        let found = feed.add_to(&mut self.builder, timeline, &options.source_roots);
        self.add_warnings(found.map_err(|cause| self.destination.write_error(cause))?);
        Ok(())
    }

    pub(crate) fn add_warnings(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        for warning in warnings {
            if warning.code == NO_SAMPLES_WARNING {
                self.samples_warning = warning;
            } else {
                self.warnings.push(warning);
            }
        }
    }

    pub(crate) fn with_other_programs(self, other_programs: Vec<Feed>) -> Self {
        Self { other_programs, ..self }
    }

    /// The further programs of a recovered command, for [`Self::of_samples`].
    pub fn other_programs(&self) -> &[Feed] {
        &self.other_programs
    }

    /// Writes the trace, replacing any older one, and removes the partial file.
    pub fn save(self) -> Result<Saved, Error> {
        let Self { builder, ending, samples_warning, warnings, has_client, destination, .. } = self;
        let zone_count = builder.zone_count();
        let mut trace = builder.finish(ending.coverage());
        trace.warnings.splice(..0, ending.warning());
        // It asks for zones.
        trace.warnings.retain(|warning| has_client || warning.code != EMPTY_WARNING);
        trace.warnings.extend(warnings);
        if trace.program_sample_count() == 0 {
            trace.warnings.push(samples_warning);
        }
        let warnings = trace.warnings.clone();
        let has_events = trace.has_events();
        let sampled = trace.sampled_time();
        write(trace, destination.path()).map_err(|cause| destination.write_error(cause))?;
        let has_replaced = destination.replaces();
        let path = destination.complete();
        Ok(Saved { path, has_replaced, zone_count, has_events, sampled, ending, warnings })
    }
}

fn write(trace: Trace, path: &Path) -> io::Result<()> {
    let mut file = PendingFile::create(path)?;
    trace.save(&mut file)?;
    file.commit()
}
