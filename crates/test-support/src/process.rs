//! Running a client or a recorder beside a test.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};

use tempfile::NamedTempFile;

use crate::command::Ran;
use crate::control;
use crate::port::free_port;
use crate::wait::{wait_for, wait_until};

#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// A process that is killed when this is dropped, so that a failing test leaves nothing behind.
///
/// Its output goes to files, which a test can read at any time and which never fill as a pipe does.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// Starts a command with no input.
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let stdout = NamedTempFile::new().expect("create a file for stdout");
        let stderr = NamedTempFile::new().expect("create a file for stderr");
        command.stdin(Stdio::null());
        command.stdout(stdout.reopen().expect("open the file for stdout"));
        command.stderr(stderr.reopen().expect("open the file for stderr"));
        // A hidden console of its own, so that its Ctrl-C reaches no other test.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
        let child =
            command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        Self { child, stdout, stderr }
    }

    /// Starts a Tracy client that does not exit before it is recorded, and returns its port too.
    #[track_caller]
    pub fn start_client(command: &mut Command) -> (Self, u16) {
        let port = free_port();
        command.env("TRACY_PORT", port.to_string()).env("TRACY_NO_EXIT", "1");
        (Self::start(command), port)
    }

    /// As [`Self::start_client`], with the port as a command-line argument.
    #[track_caller]
    pub fn client(program: &str, arguments: &[&str]) -> (Self, String) {
        let (client, port) = Self::start_client(Command::new(program).args(arguments));
        (client, port.to_string())
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends the Unix signal with this name, such as `TERM`.
    #[track_caller]
    pub fn signal(&self, name: &str) {
        control::signal(name, self.id()).exits(0);
    }

    /// Sends it SIGINT. On Windows this is Ctrl-C, which the processes that it has started get too.
    #[track_caller]
    pub fn interrupt(&self) {
        control::interrupt(self.id());
    }

    /// Ends it at once, and no other process.
    #[track_caller]
    pub fn kill(&mut self) {
        self.child.kill().expect("kill a child process");
    }

    /// What it has written to its standard output so far.
    pub fn stdout(&self) -> String {
        read_text(&self.stdout)
    }

    /// What it has written to its standard error so far.
    pub fn stderr(&self) -> String {
        read_text(&self.stderr)
    }

    /// Whether it has exited.
    pub fn has_exited(&mut self) -> bool {
        self.exit_status().is_some()
    }

    /// Waits until either output stream contains `text`. Panics if the process exits first.
    #[track_caller]
    pub fn wait_for_output(&mut self, text: &str) {
        wait_until(&format!("the process prints `{text}`"), || {
            // Checked first, so that the output is complete if it has exited.
            let has_exited = self.has_exited();
            let output = self.stdout() + &self.stderr();
            let is_found = output.contains(text);
            assert!(is_found || !has_exited, "it exited without printing `{text}`:\n{output}");
            is_found
        });
    }

    /// Waits until it has a TCP socket, and returns the local address as [`Self::sockets`] does.
    #[track_caller]
    pub fn wait_for_listener(&mut self) -> String {
        wait_for("the process listens", || {
            assert!(!self.has_exited(), "it exited without listening:\n{}", self.stderr());
            self.sockets(&["tcp", "tcp6"]).pop()
        })
    }

    /// The local addresses of its sockets in these tables of Linux's `/proc/net`, in their
    /// notation: `0100007F:1F96` is `127.0.0.1:8086`.
    pub fn sockets(&self, tables: &[&str]) -> Vec<String> {
        const LOCAL_ADDRESS: usize = 1;
        const INODE: usize = 9;

        let process = PathBuf::from(format!("/proc/{}", self.id()));
        let descriptors = fs::read_dir(process.join("fd")).into_iter().flatten().flatten();
        let open_files: Vec<_> =
            descriptors.flat_map(|entry| fs::read_link(entry.path())).collect();
        let mut addresses = Vec::new();
        for table in tables {
            // A kernel without IPv6 has no tables for it.
            let rows = fs::read_to_string(process.join("net").join(table)).unwrap_or_default();
            for row in rows.lines() {
                let columns: Vec<_> = row.split_whitespace().collect();
                if open_files.contains(&format!("socket:[{}]", columns[INODE]).into()) {
                    addresses.push(columns[LOCAL_ADDRESS].to_owned());
                }
            }
        }
        addresses
    }

    /// Waits until it exits.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        wait_for("the process exits", || self.exit_status())
    }

    /// Waits until it exits, and returns what it did.
    #[track_caller]
    pub fn finish(mut self) -> Ran {
        let status = self.wait().code();
        Ran { status, stdout: self.stdout(), stderr: self.stderr() }
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("check on a child process")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            // A second panic would abort all tests.
            let output =
                [&self.stdout, &self.stderr].map(|file| fs::read(file).unwrap_or_default());
            eprintln!(
                "process {} printed:\n{}",
                self.id(),
                String::from_utf8_lossy(&output.concat())
            );
        }
    }
}

fn read_text(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).expect("read a process's output")).into_owned()
}
