//! A command that we started, and the interrupts that go on to it.

use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use tracy_sample::Sampler;

use super::outcome::Outcome;
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::platform::{self, Interrupt, InterruptGuard};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct ChildProcess {
    pub name: String,
    /// As of the latest [`Self::poll`].
    pub exit: Option<Exit>,
    child: Child,
    /// An interrupt came before it existed, so not even the terminal's has reached it.
    missed_interrupt: bool,
    forwarded_signal: Option<i32>,
}

#[derive(Clone, Copy)]
pub struct Exit {
    pub status: ExitStatus,
    pub time: Instant,
}

impl ChildProcess {
    /// Takes the guard because without one, a signal would end us and orphan the child.
    pub fn spawn(
        mut command: Command,
        sampler: Option<&Sampler>,
        interrupts: &InterruptGuard,
    ) -> Result<Self> {
        let name = command.get_program().to_string_lossy().into_owned();
        let child = match sampler {
            Some(sampler) => sampler.spawn(command),
            None => command.spawn(),
        };
        let child = child.map_err(|error| {
            Diagnostic::error(format!("cannot start `{name}`: {error}"))
                .hint("check the path, and that the file is executable")
        })?;
        let missed_interrupt = interrupts.latest().is_some();
        Ok(Self { name, exit: None, child, missed_interrupt, forwarded_signal: None })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Looks whether it has exited.
    pub fn poll(&mut self) -> Result<()> {
        if self.exit.is_none() && platform::may_collect(self.id()) {
            let status = self.child.try_wait().context("cannot wait for the program")?;
            self.exit = status.map(|status| Exit { status, time: Instant::now() });
        }
        Ok(())
    }

    /// Collects the processes of `tree` that we adopted and that have exited, so that no zombie stays.
    pub fn reap_orphans(&self, tree: &[u32]) {
        for &process in tree.iter().filter(|&&process| process != self.id()) {
            platform::reap_orphan(process);
        }
    }

    /// Sends the interrupt to it and to all below it. Later calls do nothing, until the signal is another.
    pub fn forward_once(&mut self, mut interrupt: Interrupt) {
        if self.forwarded_signal.replace(interrupt.signal) == Some(interrupt.signal) {
            return;
        }
        interrupt.reached_children &= !self.missed_interrupt;
        // Listed first, while they are still below it.
        let mut processes = platform::descendants_to_stop();
        processes.retain(|&process| process != self.id());
        if self.exit.is_none() {
            processes.insert(0, self.id());
        }
        for process in processes {
            platform::forward(interrupt, process);
        }
    }

    /// Ends it and all below it at once.
    pub fn kill(&mut self) {
        let descendants = platform::descendants_to_stop();
        platform::kill_child(&mut self.child);
        descendants.into_iter().for_each(platform::kill_process);
    }
}

/// Runs `command` to its end without recording it. Interrupts reach it as they would a recorded one.
pub fn run_unrecorded(mut command: Command) -> Result<Outcome> {
    // A client in it would wait at its exit for a recorder.
    command.env_remove("TRACY_NO_EXIT").env_remove(crate::cargo::RECORDER_VARIABLE);
    let interrupts = InterruptGuard::install();
    let mut child = ChildProcess::spawn(command, None, &interrupts)?;
    loop {
        child.poll()?;
        // After any recording, orphans come to us.
        child.reap_orphans(&platform::descendants());
        if let Some(interrupt) = interrupts.latest() {
            if interrupt.is_repeated {
                child.kill();
                return Err(interrupted_twice(interrupt));
            }
            child.forward_once(interrupt);
        }
        if let Some(exit) = child.exit {
            let status = platform::exit_code(exit.status);
            return Ok(Outcome { status, interrupt: interrupts.release(), ..Outcome::default() });
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

pub fn interrupted_twice(interrupt: Interrupt) -> Diagnostic {
    Diagnostic::error("interrupted twice").with_status(interrupt.exit_code())
}
