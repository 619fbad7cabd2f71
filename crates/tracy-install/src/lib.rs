//! Builds and checks the Tracy profiler's own executables.
//!
//! The steps, in order:
//!
//! 1. [`SourceTree::open`] reads which Tracy a folder holds.
//! 2. [`Builder::probe`] finds what this machine lacks, and which system libraries can be used.
//! 3. [`Builder::build`] builds one [`Tool`] with CMake and reports [`Progress`].
//! 4. [`verify`] tries an executable, built here or not.
//!
//! A program that builds must call [`run_worker_if_asked`] first thing in `main`.

mod builder;
mod environment;
mod error;
mod probe;
mod process;
mod source;
mod tool;
mod verify;

pub use builder::{Builder, Built, Progress, run_worker_if_asked};
pub use environment::{Environment, HOST_TARGET};
pub use error::Error;
pub use probe::{Finding, InstallCommand, Need, PackageManager, Probe};
pub use source::{ClientHeaders, SourceTree};
pub use tool::Tool;
pub use verify::{Identity, identify, verify};
