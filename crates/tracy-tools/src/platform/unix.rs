#![allow(unsafe_code, reason = "std has no signals, and waits only for children that it started")]

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use super::Interrupt;

/// From now on an interrupt shows in [`Interrupt::latest`] instead of ending the process.
pub fn catch_interrupts() {
    extern "C" fn handle(signal: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: with SA_SIGINFO the kernel passes a valid `siginfo_t`, and these signals fill in the sender.
        let is_from_terminal = unsafe { (*info).si_pid() } == 0 && signal != libc::SIGTERM;
        Interrupt::note(signal, is_from_terminal);
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: all zeros is a valid `sigaction`, and the handler is async-signal-safe.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            // `nohup` asked for that.
            if signal == libc::SIGHUP && action.sa_sigaction == libc::SIG_IGN {
                continue;
            }
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Makes descendants whose parent exits our children, so that they stay in our process tree.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    // SAFETY: this option takes one integer and touches no memory.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
    }
}

/// Collects an adopted child if it has exited.
pub fn reap(process: u32) {
    // SAFETY: a null status pointer is allowed, and the call does not block.
    unsafe { libc::waitpid(process as libc::pid_t, std::ptr::null_mut(), libc::WNOHANG) };
}

/// Sends an interrupt on to a process of our tree, unless it got it already.
pub fn pass_on(interrupt: Interrupt, process: u32) {
    if !interrupt.reached_children {
        send(interrupt.signal, process);
    }
}

/// Ends a child, and these processes below it, at once.
pub fn kill(child: &mut Child, descendants: &[u32]) {
    let _ = child.kill();
    descendants.iter().for_each(|&process| send(libc::SIGKILL, process));
}

fn send(signal: i32, process: u32) {
    // Zero and negative ids would name whole groups.
    if let Ok(process @ 1..) = libc::pid_t::try_from(process) {
        // SAFETY: takes two integers and touches no memory.
        unsafe { libc::kill(process, signal) };
    }
}

/// Replaces this process, so that streams, signals and the exit status are the program's own.
pub fn become_program(command: &mut Command) -> io::Result<u8> {
    Err(command.exec())
}

/// Starts a program that the terminal's Ctrl-C does not reach.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// The status as a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

/// The columns of the terminal that stdout is, if it is one.
pub fn terminal_width() -> Option<usize> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request writes one `winsize`, or nothing if it fails.
    unsafe { libc::ioctl(libc::STDOUT_FILENO, libc::TIOCGWINSZ, &raw mut size) };
    (size.ws_col > 0).then_some(size.ws_col.into())
}
