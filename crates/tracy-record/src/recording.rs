use std::path::PathBuf;

use tracy_trace::{PendingFile, Warning};

use crate::model::Model;
use crate::{Destination, Error, sampling_obstacle};

/// Why a recording ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The client said goodbye, so nothing is missing.
    ProgramExited,
    /// The connection closed or fell silent without a goodbye.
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
    fn warning(&self) -> Option<Warning> {
        let stopped = |why, fix| {
            ("stopped-early", format!("Recording stopped {why}, before the program ended. {fix}"))
        };
        let (code, message) = match self {
            Self::ProgramExited => return None,
            Self::ConnectionLost => (
                "connection-lost",
                "The program went away without a goodbye, so its last events may be missing: it was killed, aborted, \
                 crashed or skipped its exit handlers. A client with the `crash-handler` feature reports a crash in full."
                    .into(),
            ),
            Self::Stopped => stopped("on request", "Let the program end to record all of it."),
            Self::DurationReached => stopped("at the time limit", "Raise `--duration` to record more."),
            Self::SizeReached => stopped("at the size limit", "Raise `--max-size` to record more."),
            Self::Garbage(problem) => (
                "bad-stream",
                format!(
                    "Recording stopped at data that is not Tracy's protocol: {problem}. Check the program for memory \
                     corruption, and for a second or a modified Tracy client."
                ),
            ),
            Self::Recovered => (
                "recovered",
                "This trace was recovered after its recorder was killed, and ends there. Stop a recording with Ctrl-C \
                 or SIGTERM to have it saved."
                    .into(),
            ),
        };
        Some(Warning::new(code, message))
    }
}

/// All that was received, not yet saved. If it is dropped, its partial file stays.
pub struct Recording {
    model: Model,
    ending: Ending,
    destination: Destination,
    ran_here: bool,
}

/// A trace that is on disk.
#[derive(Debug)]
#[non_exhaustive]
pub struct Saved {
    /// Where it is.
    pub path: PathBuf,
    /// How many CPU zones it holds.
    pub zone_count: u64,
    /// Why the recording ended.
    pub ending: Ending,
    /// What is doubtful about it. The trace holds these too.
    pub warnings: Vec<Warning>,
}

impl Recording {
    pub(crate) fn new(
        model: Model,
        ending: Ending,
        destination: Destination,
        ran_here: bool,
    ) -> Self {
        Self { model, ending, destination, ran_here }
    }

    /// Writes the trace, replacing any older one, and removes the partial file.
    pub fn save(mut self) -> Result<Saved, Error> {
        let was_cut = !matches!(self.ending, Ending::ProgramExited | Ending::ConnectionLost);
        let mut warnings: Vec<_> =
            self.ending.warning().into_iter().chain(self.model.settle(was_cut)).collect();
        warnings.extend(self.samples_warning());
        let Self { model, ending, destination, .. } = self;
        let zone_count = model.zone_count();
        let written = PendingFile::create(destination.path())
            .and_then(|file| model.write(file, &warnings)?.commit());
        written.map_err(|cause| destination.failure(cause))?;
        Ok(Saved { path: destination.complete(), zone_count, ending, warnings })
    }

    fn samples_warning(&self) -> Option<Warning> {
        let welcome = &self.model.welcome;
        // A client that has a period did sample, and the program was just too short to be caught.
        if self.model.has_samples() || welcome.sampling_period > 0 {
            return None;
        }
        let obstacle = self.ran_here.then(|| sampling_obstacle(welcome.dialect.protocol)).flatten();
        let why = obstacle.unwrap_or_else(|| {
            "The client's sampler did not start. Run `cargo tracy doctor` on its machine; if that can sample, build \
             `tracy-client` with its `sampling` and `system-tracing` features."
                .into()
        });
        Some(Warning::new(
            "no-samples",
            format!("There are no samples, so time is known by zone but not by line. {why}"),
        ))
    }
}
