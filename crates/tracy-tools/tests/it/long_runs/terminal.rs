//! A shell in a real pseudo-terminal, and the screen that a terminal would make of its output.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize};

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";

pub struct Terminal {
    master: File,
    shell: Child,
    output: Receiver<Vec<u8>>,
    /// The start of a drawing or a character whose end is still to come.
    pending: Vec<u8>,
    screen: avt::Vt,
}

impl Terminal {
    /// `$TOOLS` is `tracy-tools`.
    pub fn open(folder: &Path, columns: u16, rows: u16) -> Self {
        let master = File::from(
            openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap(),
        );
        unlockpt(&master).unwrap();
        // Or Ctrl-C and Ctrl-Z would drop the output that is still on its way, which is a matter of chance.
        let mut modes = tcgetattr(&master).unwrap();
        modes.local_modes |= LocalModes::NOFLSH;
        tcsetattr(&master, OptionalActions::Now, &modes).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let mut options = File::options();
        let options = std::os::unix::fs::OpenOptionsExt::custom_flags(
            options.read(true).write(true),
            libc::O_NOCTTY,
        );
        let slave = || options.open(OsStr::from_bytes(name.as_bytes())).unwrap();
        let mut command = Command::new("setsid");
        command
            .args(["--ctty", "bash", "--norc", "--noediting", "+o", "history", "-i"])
            .current_dir(folder);
        command
            .env("TERM", "xterm")
            .env("PS1", "$ ")
            .env("TOOLS", env!("CARGO_BIN_EXE_tracy-tools"))
            .env_remove("COLUMNS");
        let shell = command.stdin(slave()).stdout(slave()).stderr(slave()).spawn().unwrap();
        let (sender, output) = channel();
        let mut reader = master.try_clone().unwrap();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..count].to_vec());
            }
        });
        let mut terminal =
            Self { master, shell, output, pending: Vec::new(), screen: avt::Vt::new(80, 24) };
        terminal.resize(columns, rows);
        terminal.wait_until("the shell prompts", |rows| rows[0].starts_with('$'));
        terminal
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.screen.resize(columns.into(), rows.into());
        tcsetwinsize(
            &self.master,
            Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 },
        )
        .unwrap();
    }

    pub fn press(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    /// As a drawing does whose end is lost.
    pub fn leave_cursor_in_last_row(&mut self) {
        self.screen.feed_str("\x1b[999;1H");
    }

    /// The rows on the screen.
    pub fn rows(&self) -> Vec<String> {
        self.screen.view().map(|line| line.text().trim_end().into()).collect()
    }

    /// With those that have scrolled off.
    pub fn history(&self) -> Vec<String> {
        self.screen.lines().map(|line| line.text().trim_end().into()).collect()
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, holds: impl Fn(&[String]) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !holds(&self.rows()) {
            let bytes =
                self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            let Some(bytes) = bytes.ok().filter(|_| Instant::now() < deadline) else {
                panic!("it never came that {what}:\n{}", self.rows().join("\n"));
            };
            self.show(bytes);
        }
    }

    /// A read may end anywhere, and no test should see half a drawing.
    fn show(&mut self, bytes: Vec<u8>) {
        self.pending.extend(bytes);
        let text = match std::str::from_utf8(&self.pending) {
            Err(error) if error.error_len().is_none() => return,
            text => text.unwrap(),
        };
        if text.rfind(SAVE_CURSOR) <= text.rfind(RESTORE_CURSOR) && !text.ends_with('\x1b') {
            self.screen.feed_str(text);
            self.pending.clear();
        }
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, text: &str) {
        self.wait_until(&format!("it shows `{text}`"), |rows| {
            rows.iter().any(|row| row.contains(text))
        });
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // The shell passes it on to its jobs.
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_child(&self.shell),
            rustix::process::Signal::HUP,
        );
        let _ = self.shell.wait();
    }
}
