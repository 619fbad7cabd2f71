#![allow(unsafe_code, reason = "std cannot catch Ctrl-C")]

use std::io;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use super::Interrupt;

const SIGINT: i32 = 2;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn SetConsoleCtrlHandler(handler: extern "system" fn(u32) -> i32, add: i32) -> i32;
    fn GetConsoleScreenBufferInfo(console: RawHandle, info: *mut [i16; 11]) -> i32;
}

/// From now on Ctrl-C and Ctrl-Break show in [`Interrupt::latest`] instead of ending the process.
pub fn catch_interrupts() {
    extern "system" fn handle(event: u32) -> i32 {
        let is_keyboard = event <= 1;
        if is_keyboard {
            Interrupt::note(SIGINT, true);
        }
        is_keyboard.into()
    }
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: the handler is a plain function that lives as long as the process.
    ONCE.call_once(|| _ = unsafe { SetConsoleCtrlHandler(handle, 1) });
}

/// Only the process that we started is followed here.
pub fn adopt_orphans() {}

pub fn reap(_process: u32) {}

/// The console sends Ctrl-C to every process on it.
pub fn pass_on(interrupt: Interrupt, _process: u32) {
    debug_assert!(interrupt.reached_children);
}

/// Ends a child, and all processes below it, at once.
pub fn kill(child: &mut Child, _descendants: &[u32]) {
    // By its full path, since a bare name is also looked for beside this executable.
    let windows = std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into());
    let mut taskkill = Command::new(Path::new(&windows).join(r"System32\taskkill.exe"));
    let _ = taskkill.args(["/T", "/F", "/PID", &child.id().to_string()]).output();
    let _ = child.kill();
}

/// A process cannot be replaced here, so this one waits, leaves Ctrl-C to the program, and exits as it does.
pub fn become_program(command: &mut Command) -> io::Result<u8> {
    catch_interrupts();
    std::process::exit(command.status()?.code().unwrap_or(1))
}

/// Starts a program that the console's Ctrl-C does not reach.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()
}

/// The low byte of the status, which is never 0 for a failure.
pub fn exit_code(status: ExitStatus) -> u8 {
    (status.code().unwrap_or(1) as u8).max(u8::from(!status.success()))
}

/// The columns of the console that stdout is, if it is one.
pub fn terminal_width() -> Option<usize> {
    let mut info = [0; 11];
    // SAFETY: `CONSOLE_SCREEN_BUFFER_INFO` is eleven 16-bit numbers, and a bad handle only fails.
    let is_console = unsafe { GetConsoleScreenBufferInfo(io::stdout().as_raw_handle(), &mut info) };
    let [_, _, _, _, _, left, _, right, ..] = info;
    usize::try_from(right - left + 1).ok().filter(|_| is_console != 0)
}
