//! Building upstream's CMake projects.
//!
//! Each tool gets its own build folder and log. Every tool is configured, with all of its downloads,
//! before any is compiled. CMake runs in a `worker` process whose output is the log, and this process
//! reads the `log` for progress and errors.

mod configure;
mod file_downloads;
mod log;
mod options;
mod setup;
mod steps;
mod worker;

pub use configure::Configured;
pub use setup::Builder;
pub use steps::{Built, Prepared};
pub use worker::run_worker_if_asked;
