//! Running programs that may hang or flood their output. Every wait here has a timeout.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// How long to sleep between two checks on a child.
pub const POLL_INTERVAL: Duration = Duration::from_millis(5);
const MAX_OUTPUT_BYTES: u64 = 64 * 1024;
const MAX_SPAWN_ATTEMPTS: u32 = 100;

/// A child process whose output is collected. Dropping the guard kills it.
#[derive(Debug)]
pub struct ChildGuard {
    child: Child,
    /// A file, not a pipe: nothing blocks when it fills or when a grandchild keeps it open.
    output: File,
}

impl ChildGuard {
    /// Starts `command` with no input, and with both output streams in a temporary file.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::spawn_with_output(command, tempfile::tempfile()?)
    }

    pub(crate) fn spawn_with_output(command: &mut Command, output: File) -> io::Result<Self> {
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
        // A file that was just written stays busy while a child of another thread is starting.
        for _ in 0..MAX_SPAWN_ATTEMPTS {
            match command.spawn() {
                Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                    thread::sleep(POLL_INTERVAL);
                }
                result => return Ok(Self { child: result?, output }),
            }
        }
        Err(io::ErrorKind::ExecutableFileBusy.into())
    }

    /// The exit status, if the child has exited.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    /// Waits for the child to exit, and returns its status and the start of its output.
    ///
    /// After `timeout` the child is killed, and the error is [`io::ErrorKind::TimedOut`].
    pub fn wait(mut self, timeout: Duration) -> io::Result<(ExitStatus, String)> {
        let deadline = Instant::now() + timeout;
        while Instant::now() < deadline {
            if let Some(status) = self.try_wait()? {
                return Ok((status, self.into_output()?));
            }
            thread::sleep(POLL_INTERVAL);
        }
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("still running after {timeout:?}")))
    }

    /// Kills the child and returns the start of what it printed on both streams.
    pub(crate) fn into_output(mut self) -> io::Result<String> {
        self.kill();
        let mut bytes = Vec::new();
        self.output.rewind()?;
        (&self.output).take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
        Ok(plain_text(&bytes))
    }

    fn kill(&mut self) {
        // Both fail only when the child has exited already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for ChildGuard {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Runs `command` until it exits, and returns its status and output.
pub(crate) fn run(command: &mut Command, timeout: Duration) -> io::Result<(ExitStatus, String)> {
    ChildGuard::spawn(command)?.wait(timeout)
}

/// Decodes a program's output and drops colour codes and other terminal controls.
pub(crate) fn plain_text(bytes: &[u8]) -> String {
    let mut text = PlainText(String::with_capacity(bytes.len()));
    for line in String::from_utf8_lossy(bytes).split_inclusive('\n') {
        // One for each line, so that an escape that never ends hides no more than that.
        let mut parser = anstyle_parse::Parser::<anstyle_parse::DefaultCharAccumulator>::new();
        line.bytes().for_each(|byte| parser.advance(&mut text, byte));
    }
    text.0
}

struct PlainText(String);

impl anstyle_parse::Perform for PlainText {
    fn print(&mut self, character: char) {
        if !character.is_control() {
            self.0.push(character);
        }
    }

    fn execute(&mut self, byte: u8) {
        if matches!(byte, b'\n' | b'\t') {
            self.0.push(byte.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_keeps_only_text_newlines_and_tabs() {
        let output = "\x1b[1;31m\té\x1b[m\r\n\x1b]8;;file:x\x07link\x1b]8;;\x07\u{9b}\x7f\0!";
        assert_eq!(plain_text(output.as_bytes()), "\té\nlink!");
        assert_eq!(plain_text(b"a\xffb"), "a\u{fffd}b");
    }
}
