//! One client being recorded, on a thread of its own.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use tracy_record::{ConnectError, Connection, Control, Destination, Ending, Options, Saved};

use super::{Outcome, Trace};
use crate::error::{Context, Error, Result};
use crate::terminal::{self, short_path};

pub struct Job {
    pub control: Arc<Control>,
    thread: JoinHandle<Result<Saved, tracy_record::Error>>,
}

impl Job {
    pub fn start(
        connection: Connection,
        destination: Destination,
        options: Options,
    ) -> Result<Self> {
        let control = Arc::new(Control::default());
        let shared = control.clone();
        let record = move || connection.record(destination, &options, &shared)?.save();
        let thread = std::thread::Builder::new().name("recorder".into()).spawn(record);
        Ok(Self { control, thread: thread.context("cannot start the recorder's thread")? })
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits for the trace and adds it to `outcome`, or prints why there is none.
    pub fn finish(self, outcome: &mut Outcome) {
        match self.thread.join() {
            Ok(Ok(saved)) => outcome.add(saved),
            Ok(Err(error)) => outcome.fail(&explain(error)),
            Err(_) => outcome.fail(
                &Error::new("the recorder panicked")
                    .hint("`tracy-tools recover` may save its partial file"),
            ),
        }
    }
}

impl Outcome {
    pub fn add(&mut self, saved: Saved) {
        match &saved.ending {
            Ending::Garbage(problem) => {
                let error = Error::new(format!(
                    "the client sent data that is not Tracy's protocol: {problem}"
                ));
                self.fail(
                    &error.note(format!("what came before it is in `{}`", short_path(&saved.path))),
                );
            }
            Ending::DurationReached | Ending::SizeReached => {
                terminal::status("Stopped", "recording at the limit")
            }
            _ => {}
        }
        self.traces.push(Trace { path: saved.path, warnings: saved.warnings });
    }

    pub fn fail(&mut self, error: &Error) {
        terminal::error(error);
        self.status = error.exit_status();
    }
}

/// Claims a trace's path, and tells of an earlier recording there that was never saved.
pub fn claim(path: &Path) -> Result<Destination> {
    let destination = Destination::create(path).map_err(explain)?;
    if let Some(partial) = destination.set_aside().map(short_path) {
        terminal::note(format!(
            "an earlier recording was never saved; `tracy-tools recover {partial} -o FILE` saves it"
        ));
    }
    Ok(destination)
}

/// Adds the fix to a recorder's error.
pub fn explain(error: tracy_record::Error) -> Error {
    use tracy_record::Error::{InUse, Write};
    let hint = match &error {
        Write { partial: Some(partial), .. } => {
            format!(
                "make room, then run `tracy-tools recover {} -o FILE` to save what arrived",
                short_path(partial)
            )
        }
        Write { .. } => {
            "choose a file in a folder that exists, is writable and has room, with `-o`".into()
        }
        InUse(_) => "wait for that recorder to end, or choose another file".into(),
        _ => "give the `FILE.partial` that an interrupted recording left".into(),
    };
    Error::from(error).hint(hint)
}

/// Adds the fix to a failed handshake.
pub fn explain_refusal(error: ConnectError, address: SocketAddr) -> Error {
    let hint = match error {
        ConnectError::UsedUp => {
            "restart the program, or build it with the `ondemand` feature to record it more than once"
        }
        ConnectError::UnsupportedProtocol(_) => {
            "add that Tracy's own capture program with `tracy-tools link PATH`, start the program again, and pass \
             `--engine upstream`"
        }
        _ => {
            "check that a Tracy client listens there, and that no other profiler is connected to it"
        }
    };
    Error::new(format!("cannot record {address}: {error}")).hint(hint)
}
