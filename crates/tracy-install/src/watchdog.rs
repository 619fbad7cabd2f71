//! Running compilers so that they end when this process does, however it ends.
//!
//! A build folder is used again by the next try, so nothing may go on writing to it. On Unix the
//! build joins the process group of a small shell, which ends that group when its input closes.
//! On Windows the console ends them all.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

use crate::error::{Action, Error, failed_to};
use crate::files;
use crate::process::ChildGuard;

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Runs `command` with its output in `log`, and calls `poll` now and then, also after it has exited.
///
/// The file `lock` stays locked until the last of its processes is gone. There is no timeout: a
/// real build takes minutes.
pub(crate) fn run(
    command: &mut Command,
    log: File,
    lock: &Path,
    poll: &mut dyn FnMut() -> Result<(), Error>,
) -> Result<ExitStatus, Error> {
    let program = PathBuf::from(command.get_program());
    let watchdog = Watchdog::start(command, files::lock(lock)?)?;
    let mut child =
        ChildGuard::spawn_with_output(command, log).map_err(failed_to(Action::Run, &program))?;
    loop {
        let status = child.try_wait().map_err(failed_to(Action::WaitFor, &program))?;
        poll()?;
        let Some(status) = status else {
            thread::sleep(POLL_INTERVAL);
            continue;
        };
        // One that was killed has left its own children behind.
        if status.code().is_some() {
            watchdog.dismiss();
        }
        return Ok(status);
    }
}

#[cfg(unix)]
use unix::Watchdog;

#[cfg(unix)]
mod unix {
    use std::io::{Read, Write};
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Stdio};

    use super::*;

    const SHELL: &str = "/bin/sh";
    /// SIGTERM comes first, since on it make and the compilers remove their half-written files.
    const SCRIPT: &str = "trap '' HUP INT TERM; echo >&2; \
        read -r line || { kill -s TERM 0; kill -s CONT 0; sleep 1; kill -s KILL 0; }";

    /// Dropping it ends the group.
    pub(super) struct Watchdog(Child);

    impl Watchdog {
        pub(super) fn start(command: &mut Command, lock: File) -> Result<Self, Error> {
            let mut shell = Command::new(SHELL);
            shell.args(["-c", SCRIPT]).process_group(0);
            shell.stdin(Stdio::piped()).stdout(lock).stderr(Stdio::piped());
            let mut child = shell.spawn().map_err(failed_to(Action::Run, Path::new(SHELL)))?;
            // Until it has answered, a signal could still end it.
            if let Some(answer) = &mut child.stderr {
                let _ = answer.read_exact(&mut [0]);
            }
            command.process_group(child.id().cast_signed());
            Ok(Self(child))
        }

        pub(super) fn dismiss(mut self) {
            if let Some(input) = &mut self.0.stdin {
                let _ = input.write_all(b"\n");
            }
        }
    }

    impl Drop for Watchdog {
        fn drop(&mut self) {
            // This closes its input first.
            let _ = self.0.wait();
        }
    }
}

#[cfg(not(unix))]
struct Watchdog {
    _lock: File,
}

#[cfg(not(unix))]
impl Watchdog {
    fn start(_: &mut Command, lock: File) -> Result<Self, Error> {
        Ok(Self { _lock: lock })
    }

    fn dismiss(self) {}
}
