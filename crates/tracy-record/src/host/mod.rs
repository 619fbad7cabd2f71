//! What this machine knows about a client that runs on it, and the client does not say.
//!
//! Only Linux shows these things. Elsewhere there is no `/proc`, so nothing is found.

mod exit_watch;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other;
mod process;

pub use exit_watch::{Exit, ExitWatch};
#[cfg(target_os = "linux")]
pub use linux::read_clocks;
#[cfg(not(target_os = "linux"))]
pub use other::read_clocks;
pub use process::{CLIENT_THREAD, Process, WORKER_THREADS};
