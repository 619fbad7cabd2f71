//! All that differs between operating systems: signals, process trees, sockets and the browser.
//!
//! `unix.rs` and `windows.rs` have the same interface, and one of them is compiled as `system`.

mod browser;
pub mod clients;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod end_thread;
mod guard;
mod helper;
mod input;
mod interrupt;
#[cfg(unix)]
mod job;
pub mod knock;
mod own_listeners;
mod procfs;
mod save_request;
#[cfg(unix)]
mod screen;
#[cfg(unix)]
mod sender;
pub mod sockets;
mod timer;
mod tree;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub use browser::open_in_browser;
pub use guard::{
    InterruptGuard, clean_up_on_interrupt, forward_interrupts, forward_interrupts_and,
    postpone_interrupts,
};
pub use helper::{Helper, reap_orphan};
pub use input::Input;
pub use interrupt::Interrupt;
pub use own_listeners::listeners_in;
pub use save_request::{catch_save_requests, take_save_request};
#[cfg(unix)]
pub use screen::ScreenGuard;
pub use system::{
    adopt_orphans, exec, exit_code, forward, kill_child, kill_process, link_file, link_folder,
    may_collect, survive_termination,
};
pub use timer::has_invariant_timer;
pub use tree::{descendants, descendants_to_stop};
#[cfg(windows)]
pub use windows::{ScreenGuard, is_elevated};
