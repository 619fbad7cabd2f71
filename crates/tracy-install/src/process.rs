//! Running programs that may misbehave: every wait has a bound.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(5);
const OUTPUT_LIMIT: u64 = 64 * 1024;

/// A child whose output is collected. Dropping it ends it.
pub(crate) struct Running {
    child: Child,
    /// A file, not a pipe: nothing blocks when it fills or when a grandchild keeps it open.
    output: File,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> io::Result<Self> {
        Self::start_writing_to(tempfile::tempfile()?, command)
    }

    pub(crate) fn start_writing_to(output: File, command: &mut Command) -> io::Result<Self> {
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
        // A file that was just written stays busy while a child of another thread is starting.
        for _ in 0..100 {
            match command.spawn() {
                Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                    thread::sleep(POLL_INTERVAL);
                }
                result => return Ok(Self { child: result?, output }),
            }
        }
        Err(io::ErrorKind::ExecutableFileBusy.into())
    }

    pub(crate) fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    /// Ends the child and returns the start of what it printed on both streams.
    pub(crate) fn into_output(mut self) -> io::Result<String> {
        self.end();
        let mut bytes = Vec::new();
        self.output.rewind()?;
        (&self.output).take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
        Ok(plain_text(&bytes))
    }

    fn end(&mut self) {
        // Both fail only when the child is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end();
    }
}

/// Runs `command` to its end and returns its status and output.
pub(crate) fn run(command: &mut Command, limit: Duration) -> io::Result<(ExitStatus, String)> {
    let deadline = Instant::now() + limit;
    let mut running = Running::start(command)?;
    while Instant::now() < deadline {
        if let Some(status) = running.status()? {
            return Ok((status, running.into_output()?));
        }
        thread::sleep(POLL_INTERVAL);
    }
    Err(io::Error::new(io::ErrorKind::TimedOut, format!("still running after {limit:?}")))
}

/// Decodes a program's output and drops colour codes and other terminal controls.
pub(crate) fn plain_text(bytes: &[u8]) -> String {
    let decoded = String::from_utf8_lossy(bytes);
    let mut chars = decoded.chars().peekable();
    let mut text = String::with_capacity(decoded.len());
    while let Some(c) = chars.next() {
        if c == '\x1b' && chars.next_if_eq(&'[').is_some() {
            chars.find(|c| ('@'..='~').contains(c));
        } else if !c.is_control() || c == '\n' || c == '\t' {
            text.push(c);
        }
    }
    text
}
