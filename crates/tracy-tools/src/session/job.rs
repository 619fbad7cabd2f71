//! One client being recorded, on a thread of its own.

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use tracy_record::{Control, Destination, Ending, Options, Saved};

use super::{Engine, Link, Outcome, Trace, upstream};
use crate::error::{Context, Error, Result};
use crate::terminal::{self, short_path};

pub struct Job {
    pub control: Arc<Control>,
    thread: JoinHandle<Outcome>,
}

impl Job {
    pub fn start(
        engine: Engine,
        link: Link,
        destination: Destination,
        options: Options,
    ) -> Result<Self> {
        let control = Arc::new(Control::default());
        let shared = control.clone();
        let work = move || {
            let outcome = match engine {
                Engine::Builtin => record(link, destination, &options, &shared).map(Outcome::from),
                Engine::Upstream => {
                    upstream::capture(link, destination, &options, &shared).map(Outcome::from)
                }
                Engine::Viewer => {
                    upstream::view(link, &options, &shared).map(|()| Outcome::default())
                }
            };
            outcome.unwrap_or_else(|error| Outcome::failure(&error))
        };
        let thread = std::thread::Builder::new().name("recorder".into()).spawn(work);
        Ok(Self { control, thread: thread.context("cannot start the recorder's thread")? })
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn finish(self) -> Outcome {
        self.thread.join().unwrap_or_else(|_| {
            Outcome::failure(
                &Error::new("the recorder panicked")
                    .hint("`tracy-tools recover` may save its partial file"),
            )
        })
    }
}

fn record(
    link: Link,
    destination: Destination,
    options: &Options,
    control: &Control,
) -> Result<Saved> {
    match link {
        Link::Spoken(connection) => connection
            .record(destination, options, control)
            .and_then(|all| all.save())
            .map_err(explain),
        Link::Foreign { protocol, .. } => {
            let client = tracy_versions::describe_protocol(protocol);
            Err(Error::new(format!(
                "the program was built with {client}, which the built-in recorder does not speak"
            ))
            .hint("adopt that Tracy's capture program with `cargo tracy link PATH --as VERSION`")
            .hint("then start the program again, and record with `--engine upstream`"))
        }
    }
}

impl Outcome {
    /// Prints the error.
    pub fn failure(error: &Error) -> Self {
        terminal::error(error);
        Self { traces: Vec::new(), status: error.exit_status() }
    }

    pub fn add(&mut self, other: Self) {
        self.traces.extend(other.traces);
        self.status = self.status.max(other.status);
    }
}

impl From<Trace> for Outcome {
    fn from(trace: Trace) -> Self {
        Self { traces: vec![trace], status: 0 }
    }
}

impl From<Saved> for Outcome {
    fn from(Saved { path, ending, warnings, .. }: Saved) -> Self {
        let mut outcome = Self::default();
        match ending {
            Ending::Garbage(problem) => {
                let error = Error::new(format!(
                    "the client sent data that is not Tracy's protocol: {problem}"
                ));
                outcome = Self::failure(
                    &error.note(format!("what came before it is in `{}`", short_path(&path))),
                );
            }
            Ending::DurationReached | Ending::SizeReached => {
                terminal::status("Stopped", "recording at the limit")
            }
            _ => {}
        }
        outcome.traces.push(Trace { path, warnings });
        outcome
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
