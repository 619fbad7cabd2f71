//! Gives the terminal back whole where no destructor runs: on Ctrl-Z, and when this process is killed.

use std::ffi::c_int;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use rustix::stdio::stderr;

use super::helper::Helper;
use super::unix::{is_ignored, set_handler};
use super::{job, tree};

/// Prints its argument if its input ends without a line, as it does when we die.
const JANITOR: &str = r#"trap '' INT QUIT TERM HUP TTOU; read -r line || printf %s "$1" >&2"#;

static RESET: OnceLock<&str> = OnceLock::new();
static WAS_RESET: AtomicBool = AtomicBool::new(false);

pub struct ScreenGuard {
    janitor: Option<Helper>,
}

impl ScreenGuard {
    /// `reset` undoes what is done to the terminal on stderr. `None` where that cannot be drawn on.
    pub fn install(reset: &'static str) -> Option<Self> {
        RESET.get_or_init(|| reset);
        if !is_ignored(libc::SIGTSTP) {
            set_handler(libc::SIGTSTP, Some(suspend));
        }
        let mut command = Command::new("/bin/sh");
        command.args(["-c", JANITOR, "sh", reset]).stdin(Stdio::piped()).stdout(Stdio::null());
        let janitor = Helper::spawn(&mut command).ok();
        tree::leave_out(janitor.as_ref().map(|janitor| janitor.id()));
        Some(Self { janitor })
    }

    /// A job in the background must leave the screen to the shell.
    pub fn is_in_foreground(&self) -> bool {
        // A terminal that does not control us has no jobs.
        job::is_in_foreground(stderr()).unwrap_or(true)
    }

    /// Whether the terminal has been reset since the last call.
    pub fn was_reset(&self) -> bool {
        WAS_RESET.swap(false, SeqCst)
    }
}

impl Drop for ScreenGuard {
    fn drop(&mut self) {
        if !is_ignored(libc::SIGTSTP) {
            set_handler(libc::SIGTSTP, None);
        }
        if let Some(janitor) = &mut self.janitor {
            let _ = janitor.stdin.take().map(|mut input| input.write_all(b"\n"));
            let _ = janitor.wait();
        }
        tree::leave_out(None);
    }
}

/// Makes only system calls, as a signal handler must.
extern "C" fn suspend(_: c_int) {
    let _ = rustix::io::write(stderr(), RESET.get().map_or(&[], |reset| reset.as_bytes()));
    WAS_RESET.store(true, SeqCst);
    // Unlike SIGSTOP, this does nothing where no shell could continue us.
    set_handler(libc::SIGTSTP, None);
    super::unix::raise(libc::SIGTSTP);
    set_handler(libc::SIGTSTP, Some(suspend));
}
