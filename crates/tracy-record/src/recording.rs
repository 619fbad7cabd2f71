//! A recording that has ended, and saving it.

use std::io;
use std::path::{Path, PathBuf};

use tracy_builder::{Builder, Coverage, Trace};
use tracy_trace::{PendingFile, Warning};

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
                 a stack overflow. It sends them all when it ends normally.",
            ),
            Self::Stopped => stopped("on request", "Let the program end to record all of it."),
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
    lag_warning: Option<Warning>,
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
        Self { builder, ending, samples_warning, lag_warning: None, destination }
    }

    pub(crate) fn with_lag_warning(self, lag_warning: Option<Warning>) -> Self {
        Self { lag_warning, ..self }
    }

    /// Writes the trace, replacing any older one, and removes the partial file.
    pub fn save(self) -> Result<Saved, Error> {
        let Self { builder, ending, samples_warning, lag_warning, destination } = self;
        let zone_count = builder.zone_count();
        let mut trace = builder.finish(ending.coverage());
        trace.warnings.splice(..0, ending.warning());
        trace.warnings.extend(lag_warning);
        if trace.program_sample_count() == 0 {
            trace.warnings.push(samples_warning);
        }
        let warnings = trace.warnings.clone();
        write(trace, destination.path()).map_err(|cause| destination.write_error(cause))?;
        let has_replaced = destination.replaces();
        Ok(Saved { path: destination.complete(), has_replaced, zone_count, ending, warnings })
    }
}

fn write(trace: Trace, path: &Path) -> io::Result<()> {
    let mut file = PendingFile::create(path)?;
    trace.save(&mut file)?;
    file.commit()
}
