//! The error for a command of which no client was recorded.

use std::process::ExitStatus;

use super::sampler::Started;
use super::unreached::Cause;
use crate::diagnostic::Diagnostic;
use crate::fs::executables::{self, CLIENT_MARKER};

/// The warning for a command that holds a client which never showed itself.
pub fn silent_client(command: &str) -> Option<Diagnostic> {
    executables::contains(&which::which(command).ok()?, CLIENT_MARKER).ok()?.then(|| {
        let warning = Diagnostic::warning(format!("`{command}` holds a Tracy client, but that did not connect"))
            .note("with `manual-lifetime` or `TRACY_MANUAL_LIFETIME`, it runs only once the program starts it,\nand the program does not wait for it at the exit")
            .hint("start the client early, and call `___tracy_shutdown_profiler` at the end");
        with_exit_note(warning)
    })
}

fn with_exit_note(diagnostic: Diagnostic) -> Diagnostic {
    if cfg!(windows) { diagnostic.note(tracy_record::EXIT_ON_WINDOWS) } else { diagnostic }
}

pub struct NoClient<'a> {
    pub command: &'a str,
    pub status: ExitStatus,
    /// Whether a trace of samples alone was saved.
    pub has_samples: bool,
    /// Whether there was a client, which could not be reached.
    pub was_seen: bool,
    pub port_problem: Option<Cause>,
}

impl NoClient<'_> {
    pub fn error(self, sampler: &Started) -> Diagnostic {
        let Self { command, status, .. } = self;
        let result = if self.has_samples { "there are only samples" } else { "there is no trace" };
        if self.was_seen {
            return Diagnostic::error(format!(
                "`{command}` ended ({status}) and its Tracy client could not be recorded, so {result}"
            ));
        }
        let error = sampler.explain(Diagnostic::error(format!(
            "`{command}` ended ({status}) and no Tracy client had connected, so {result}"
        )));
        if let Some(cause) = self.port_problem {
            return error.note(&cause).hint(cause.hint());
        }
        match (sampler.sampler().is_some(), status.success()) {
            (true, true) => error
                .note("the sampler cannot see a program that is setuid, or that may not be read")
                .hint("run the command as root, or build the program with a Tracy client"),
            (true, false) => error
                .note("it failed within milliseconds of CPU time, too soon for samples")
                .hint("check that it runs by itself"),
            (false, true) => error
                .hint("build it with its Tracy client on, as `cargo build --features tracy` does"),
            (false, false) => with_exit_note(error)
                .note("a program that dies in its first milliseconds leaves nothing to record")
                .hint(
                    "check that it runs by itself, and that it is built with its Tracy client on",
                ),
        }
    }
}
