//! Whether a SIGINT is the terminal's Ctrl-C, which our children get too, or was sent to us alone.
//!
//! This runs in a signal handler, so it makes only plain system calls.

use std::os::fd::AsFd;

use rustix::fs::{Mode, OFlags};

use super::job;

/// What `siginfo_t` says.
#[derive(Clone, Copy)]
pub struct Origin {
    pub process: i32,
    pub code: i32,
}

/// Where a signal's sender is.
#[derive(Clone, Copy)]
enum Place {
    Kernel,
    OurSession,
    OtherSession,
    Gone,
}

pub fn is_terminal(origin: Origin) -> bool {
    if cfg!(target_os = "linux") {
        // A sender outside our container has the id 0 too, but not the kernel's code.
        return origin.process == 0 && origin.code > 0;
    }
    // The code that was interrupted may be about to read it.
    let error_number = errno::errno();
    let is_terminal = is_terminal_on_macos(is_in_foreground(), place_of(origin.process));
    errno::set_errno(error_number);
    is_terminal
}

/// There the sender of a Ctrl-C is the program that draws the terminal, and the code is that of any `kill`. But such a
/// program lives on, outside the terminal's session. A wrapper or a script is inside it, and `/bin/kill` soon exits.
///
/// A shell in another window looks the same as the terminal. Its `kill -INT` stops the recording but not the program.
fn is_terminal_on_macos(is_in_foreground: bool, sender: Place) -> bool {
    is_in_foreground && matches!(sender, Place::Kernel | Place::OtherSession)
}

/// Whether we have a terminal, and its Ctrl-C goes to our group.
fn is_in_foreground() -> bool {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(c"/dev/tty", flags, Mode::empty());
    terminal.is_ok_and(|terminal| job::is_in_foreground(terminal.as_fd()) == Some(true))
}

fn place_of(process: i32) -> Place {
    if process <= 0 {
        return Place::Kernel;
    }
    match job::is_in_our_session(process) {
        Some(true) => Place::OurSession,
        Some(false) => Place::OtherSession,
        None => Place::Gone,
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use test_support::Running;

    use super::*;

    #[test]
    fn on_macos_only_a_live_sender_outside_the_session_is_the_terminal() {
        let own_session =
            "import os, time; os.setsid(); print('ready', flush=True); time.sleep(600)";
        let mut emulator = Running::start(Command::new("python3").args(["-c", own_session]));
        emulator.wait_for_output("ready");
        let wrapper = Running::start(Command::new("sleep").arg("600"));
        let mut kill = Running::start(&mut Command::new("true"));
        kill.wait();
        for (sender, expected) in
            [(emulator.id(), true), (0, true), (wrapper.id(), false), (kill.id(), false)]
        {
            let place = place_of(sender.cast_signed());
            assert_eq!(is_terminal_on_macos(true, place), expected, "{sender}");
            assert!(!is_terminal_on_macos(false, place), "a background job gets no Ctrl-C");
        }
    }
}
