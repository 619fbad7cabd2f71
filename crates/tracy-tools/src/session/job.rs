//! One client being recorded, on a thread of its own.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tracy_record::{Control, Destination, Options, Samples};

use tracy_sample::Feed;

use super::destination::save_error;
use super::handshake::Handshake;
use super::outcome::Trace;
use super::plan::{Engine, Plan};
use super::{analysis, upstream};
use crate::diagnostic::{Code, Context, Diagnostic, Event, Events, Result};
use crate::fs::traces::recover_command;

/// How long a job whose capture program was killed gets to remove that program's files.
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(1);
/// A small trace is saved within this time once its program is killed, and its partial file is then gone.
const SAVE_TIMEOUT: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub struct Job {
    pub control: Arc<Control>,
    pub path: PathBuf,
    pub program: String,
    /// Its samples, if our sampler takes them.
    pub feed: Option<Feed>,
    engine: Engine,
    thread: JoinHandle<Result<Option<Trace>>>,
}

impl Job {
    pub fn start(
        plan: &Plan,
        handshake: Handshake,
        samples: Samples,
        destination: Destination,
    ) -> Result<Self> {
        let Plan { engine, mut options, summary, .. } = plan.clone();
        // One profile at most waits for the command to end.
        let summary = summary.filter(|_| destination.path() == plan.output);
        options.samples = samples;
        let program = handshake.program();
        let feed = options.feed().cloned();
        let control = Arc::new(Control::default());
        let path = destination.path().to_owned();
        let shared = control.clone();
        let work = move || match engine {
            Engine::Builtin => record(handshake, destination, &options, summary, &shared).map(Some),
            Engine::Upstream => {
                upstream::capture(handshake, destination, &options, &shared).map(Some)
            }
            Engine::Viewer => upstream::view(handshake, &options, &shared).map(|()| None),
        };
        let thread = std::thread::Builder::new().name("recorder".into()).spawn(work);
        let thread = thread.context("cannot start the recorder's thread")?;
        Ok(Self { control, engine, path, program, feed, thread })
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits for the thread. The viewer saves no trace.
    pub fn finish(self) -> Result<Option<Trace>> {
        self.thread.join().unwrap_or_else(|_| {
            Err(Diagnostic::error("the recorder panicked")
                .with_code(Code::SaveFailed)
                .hint("`tracy-tools recover` may save its partial file"))
        })
    }

    /// Gives the job up before the process exits with `error`. If it saves its trace in time after all,
    /// that is reported. Otherwise the error says how to save the partial file, if there is one.
    pub fn abandon(self, error: Diagnostic, events: &mut dyn Events) -> Diagnostic {
        self.control.stop();
        let timeout = if self.engine == Engine::Builtin { SAVE_TIMEOUT } else { CLEANUP_TIMEOUT };
        let deadline = Instant::now() + timeout;
        while !self.is_finished() && Instant::now() < deadline {
            std::thread::sleep(POLL_INTERVAL);
        }
        let partial = self.path.with_added_extension("partial");
        if self.is_finished()
            && let Ok(Some(trace)) = self.finish()
        {
            trace.remove_stale_page();
            events.emit(Event::Saved { path: &trace.path, warnings: &trace.warnings });
        }
        if partial.metadata().is_ok_and(|file| file.len() > 0) {
            return error.hint(format!("{} saves what had arrived", recover_command(&partial)));
        }
        error
    }
}

fn record(
    handshake: Handshake,
    destination: Destination,
    options: &Options,
    summary: Option<tracy_report::Options>,
    control: &Control,
) -> Result<Trace> {
    let Handshake::Supported(connection) = handshake else {
        let client = tracy_versions::describe_protocol(handshake.protocol());
        let message = format!(
            "the program was built with {client}, which the built-in recorder does not support"
        );
        return Err(Diagnostic::error(message)
            .hint("adopt that Tracy's capture program with `cargo tracy link PATH --as VERSION`")
            .hint("then start the program again, and record with `--engine upstream`"));
    };
    let recording = connection.record(destination, options, control).map_err(save_error)?;
    let (saved, analysis) = analysis::save(recording, summary).map_err(save_error)?;
    Ok(Trace { analysis, ..saved.into() })
}
