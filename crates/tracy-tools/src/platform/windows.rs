//! Ctrl-C and processes on Windows.
#![allow(unsafe_code, reason = "std cannot catch Ctrl-C")]

use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use windows_sys::Win32::Foundation::{FALSE, STATUS_CONTROL_C_EXIT, TRUE};
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT, SetConsoleCtrlHandler,
};
use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;
use windows_sys::Win32::UI::Shell::IsUserAnAdmin;
use windows_sys::core::BOOL;

use super::interrupt::{self, IfIgnored, Interrupt, SIGHUP, SIGINT, Sender};

/// Longer than the five seconds after which Windows ends a process whose console was closed.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(30);

/// Our handler for Ctrl-C, Ctrl-Break and a closed console. Dropping this removes it, which leaves the previous ones.
pub struct Handlers(());

impl Handlers {
    /// A process that was started with Ctrl-C ignored never has its handlers called for it.
    pub fn install(_: IfIgnored) -> Self {
        // SAFETY: the handler is a plain function that lives as long as the process.
        unsafe { SetConsoleCtrlHandler(Some(HANDLER), TRUE) };
        Self(())
    }
}

impl Drop for Handlers {
    fn drop(&mut self) {
        // SAFETY: this removes the handler that `install` added.
        unsafe { SetConsoleCtrlHandler(Some(HANDLER), FALSE) };
    }
}

/// A handler is removed by its address, and a function may have several.
static HANDLER: unsafe extern "system" fn(u32) -> BOOL = handle;

extern "system" fn handle(event: u32) -> BOOL {
    match event {
        CTRL_C_EVENT | CTRL_BREAK_EVENT => interrupt::store(SIGINT, Sender::Terminal),
        CTRL_CLOSE_EVENT => {
            interrupt::store(SIGHUP, Sender::Other);
            // The process ends as soon as this thread returns, and the others have a trace to save.
            std::thread::sleep(CLOSE_TIMEOUT);
        }
        _ => return FALSE,
    }
    TRUE
}

/// Ends this process as Ctrl-C does by default.
pub fn exit_by(_: Interrupt) -> ! {
    std::process::exit(STATUS_CONTROL_C_EXIT)
}

/// Only the process that we started is followed here.
pub fn adopt_orphans() {}

pub fn reap(_process: u32) {}

/// Nothing but the exit is reported here.
pub fn may_collect(_child: u32) -> bool {
    true
}

/// Only asked of the processes that `/proc` lists.
pub fn exists(_process: u32) -> bool {
    false
}

/// There is no such signal here.
pub fn survive_termination(_: &mut Command) {}

/// The console sends Ctrl-C to every process on it, and there is no other interrupt.
pub fn forward(_: Interrupt, _process: u32) {}

/// Ends a child and all processes below it.
pub fn kill_child(child: &mut Child) {
    kill_process(child.id());
    let _ = child.kill();
}

/// Ends a process and all processes below it.
pub fn kill_process(process: u32) {
    // By its full path, since a bare name is also looked for beside this executable.
    let windows = std::env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into());
    let mut taskkill = Command::new(Path::new(&windows).join(r"System32\taskkill.exe"));
    let _ = taskkill.args(["/T", "/F", "/PID", &process.to_string()]).output();
}

/// A process cannot be replaced here, so this one waits, leaves Ctrl-C to the program, and exits as it
/// does. Returns only if the program cannot be started.
pub fn exec(command: &mut Command) -> io::Error {
    let _handlers = Handlers::install(IfIgnored::Ignore);
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Starts a program that the console's Ctrl-C does not reach.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()
}

/// The low byte of the status, which is never 0 for a failure. An end by Ctrl-C is 130, as on Unix.
pub fn exit_code(status: ExitStatus) -> u8 {
    match status.code() {
        Some(STATUS_CONTROL_C_EXIT) => 128 + SIGINT as u8,
        code => (code.unwrap_or(1) as u8).max(u8::from(!status.success())),
    }
}

/// Whether this process has an administrator's rights, which its children inherit.
pub fn is_elevated() -> bool {
    // SAFETY: the call takes nothing and only reads this process's token.
    unsafe { IsUserAnAdmin() != FALSE }
}

/// Needs developer mode, or an administrator's rights.
pub fn link_folder(folder: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_dir(folder, link)
}

/// Needs the same as [`link_folder`].
pub fn link_file(file: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(file, link)
}

/// A console need not know scrolling regions, so there is never one.
pub enum ScreenGuard {}

impl ScreenGuard {
    pub fn install(_reset: &'static str) -> Option<Self> {
        None
    }

    pub fn is_in_foreground(&self) -> bool {
        match *self {}
    }

    pub fn was_reset(&self) -> bool {
        match *self {}
    }
}
