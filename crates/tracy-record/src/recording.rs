//! A recording that has ended, and saving it.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tracy_builder::{Builder, Coverage, Trace};
use tracy_sample::{Feed, Timeline};
use tracy_trace::conventions::{
    BAD_STREAM_WARNING, CONNECTION_LOST_WARNING, EMPTY_WARNING, NO_SAMPLES_WARNING,
    RECOVERED_WARNING, RunLabel, STILL_RECORDING_WARNING, STOPPED_EARLY_WARNING,
};
use tracy_trace::{FileVersion, PendingFile, Tap, Warning};

use crate::control::Options;
use crate::destination::Destination;
use crate::error::Error;
use crate::flight::{Excerpt, Flight, nanoseconds};

/// Why a Rust program there may lose its last events, or its whole trace.
pub const EXIT_ON_WINDOWS: &str = "on Windows `std::process::exit`, which a failed test calls too, \
                                   does not wait for the client, while a return from `main` does";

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
    /// It has not, and this is a stretch of it.
    RanOn,
    /// The same, read from the partial file by another process.
    StillRunning,
}

/// For a run that was over before its window began.
pub fn late_delay_warning() -> Warning {
    Warning::new(
        "delay",
        "The recording ended before `--delay` did, which counts from each program's own start, so the trace is empty. Give a shorter one.",
    )
}

impl Ending {
    fn coverage(&self) -> Coverage {
        match self {
            Self::ProgramExited => Coverage::ToProgramEnd,
            Self::ConnectionLost => Coverage::CutOff,
            _ => Coverage::StoppedEarly,
        }
    }

    /// `is_window` says that only a part of the run was wanted.
    fn warning(&self, is_window: bool) -> Option<Warning> {
        let stopped = |cause, fix| {
            let message = format!("Recording stopped {cause}, before the program ended. {fix}");
            Warning::new(STOPPED_EARLY_WARNING, message)
        };
        Some(match self {
            Self::ProgramExited | Self::RanOn => return None,
            Self::StillRunning => Warning::new(
                STILL_RECORDING_WARNING,
                "The recording was still running, so this is what had arrived by then.",
            ),
            Self::Stopped if is_window => {
                stopped("on request", "The trace holds the time just before.")
            }
            Self::ConnectionLost => {
                let mut message = String::from(
                    "The program disconnected unexpectedly, so its last events may be missing: it was \
                     killed, skipped its exit handlers, or crashed in a way that Tracy did not catch, such as \
                     a stack overflow. It sends them all when it ends normally, but with `manual-lifetime` only if \
                     it shuts its client down.",
                );
                if cfg!(windows) {
                    message += &format!(" Note that {EXIT_ON_WINDOWS}.");
                }
                Warning::new(CONNECTION_LOST_WARNING, message)
            }
            Self::Stopped => stopped("on request", "Let the program end to record all of it."),
            Self::CommandEnded => stopped(
                "when the command ended",
                "Have the command wait for it, or use `record --pid`.",
            ),
            Self::DurationReached => {
                stopped("at the time limit", "Raise `--duration` to record more.")
            }
            Self::SizeReached if is_window => {
                stopped("as the trace is full", "`--keep-last` records without end.")
            }
            Self::SizeReached => stopped("at the size limit", "Raise `--max-size` to record more."),
            Self::Garbage(problem) => Warning::new(
                BAD_STREAM_WARNING,
                format!(
                    "Recording stopped at data that is not Tracy's protocol: {problem}. Check the \
                     program for memory corruption, and for a second or a modified Tracy client."
                ),
            ),
            Self::Recovered => Warning::new(
                RECOVERED_WARNING,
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
    /// Whether only a part of the run was wanted.
    is_window: bool,
    /// Further programs of a recovered command, which have no clients either.
    other_programs: Vec<Feed>,
    flight: Option<Flight>,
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
        options: &Options,
    ) -> Self {
        let keeps_last = options.flight.as_ref().is_some_and(|flight| flight.keep.is_some());
        let other_programs = Vec::new();
        Self {
            is_window: keeps_last || builder.is_part(),
            builder,
            ending,
            samples_warning,
            warnings: Vec::new(),
            has_client: true,
            other_programs,
            flight: None,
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
        let limit = limit.map(nanoseconds);
        let end = nanoseconds(feed.age()).min(limit.unwrap_or(i64::MAX));
        feed.close();
        let window = options.flight.clone().unwrap_or_default().window(0);
        let excerpt = Excerpt::last(window.start(end)..end, 0);
        let mut recording = Self::of_excerpt(feed, ending, excerpt, limit, destination, options)?;
        recording.add_warnings((end < window.earliest).then(late_delay_warning));
        Ok(recording)
    }

    /// The same for a stretch of its time, while it runs on.
    pub(crate) fn of_samples_within(
        feed: &Feed,
        times: Range<i64>,
        destination: Destination,
        options: &Options,
    ) -> Result<Self, Error> {
        feed.flush();
        let limit = Some(times.end);
        Self::of_excerpt(
            feed,
            Ending::RanOn,
            Excerpt::within(times, 0),
            limit,
            destination,
            options,
        )
    }

    fn of_excerpt(
        feed: &Feed,
        ending: Ending,
        Excerpt { skipped_ns, part }: Excerpt,
        limit: Option<i64>,
        destination: Destination,
        options: &Options,
    ) -> Result<Self, Error> {
        let builder = feed.new_builder(
            options.version.unwrap_or(FileVersion::NEWEST),
            destination.folder(),
            part,
        );
        let no_samples = Warning::new(NO_SAMPLES_WARNING, "There are no samples.");
        let mut recording = Self {
            has_client: false,
            ..Self::new(builder, ending, no_samples, destination, options)
        };
        let limit = limit.map(|limit| limit - skipped_ns);
        recording.add_samples(feed, Timeline::Own { skipped: skipped_ns, limit }, options)?;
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

    pub(crate) fn with_other_programs(
        self,
        other_programs: Vec<Feed>,
        flight: Option<Flight>,
    ) -> Self {
        Self { other_programs, flight, ..self }
    }

    /// What a recovered command's recording was to keep of each program.
    pub fn flight(&self) -> Option<&Flight> {
        self.flight.as_ref()
    }

    /// The further programs of a recovered command, for [`Self::of_samples`].
    pub fn other_programs(&self) -> &[Feed] {
        &self.other_programs
    }

    /// Writes the trace, replacing any older one, and removes the partial file.
    pub fn save(self) -> Result<Saved, Error> {
        self.save_tapped(None)
    }

    /// The same, while a reader at the other end of `tap` gets the trace too.
    pub fn save_tapped(self, tap: Option<Tap>) -> Result<Saved, Error> {
        let Self {
            builder,
            ending,
            samples_warning,
            warnings,
            has_client,
            is_window,
            destination,
            ..
        } = self;
        let mut trace = builder.finish(ending.coverage());
        let zone_count = trace.zone_count();
        trace.warnings.splice(..0, ending.warning(is_window));
        // It asks for zones.
        trace.warnings.retain(|warning| has_client || warning.code != EMPTY_WARNING);
        trace.warnings.extend(warnings);
        if trace.program_sample_count() == 0 {
            trace.warnings.push(samples_warning);
        }
        let warnings = trace.warnings.clone();
        let has_events = trace.has_events();
        let sampled = trace.sampled_time();
        write(trace, destination.path(), tap).map_err(|cause| destination.write_error(cause))?;
        let has_replaced = destination.replaces();
        let path = destination.complete();
        Ok(Saved { path, has_replaced, zone_count, has_events, sampled, ending, warnings })
    }
}

fn write(trace: Trace, path: &Path, tap: Option<Tap>) -> io::Result<()> {
    let mut file = PendingFile::create(path)?;
    trace.save_tapped(&mut file, tap)?;
    file.commit()
}
