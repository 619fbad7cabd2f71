//! Obtains, checks and keeps the Tracy profiler's own executables.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! The [`Store`] holds them. An [`Installer`] fills it from archives or source, and [`Store::link`]
//! with executables that exist already. The steps of a build, in order:
//!
//! 1. [`SourceTree::open`] reads which Tracy a folder holds.
//! 2. [`Builder::probe`] finds what this machine lacks, and which system libraries can be used.
//! 3. [`Builder::build`] builds one [`Tool`] with CMake and reports [`Progress`].
//! 4. [`verify`] tries an executable, built here or not.
//!
//! A program that builds must call [`run_worker_if_asked`] first thing in `main`.

mod builder;
mod digest;
pub mod environment;
mod error;
mod install;
mod probe;
mod process;
mod source;
mod store;
mod tool;
mod verify;

pub use builder::{Builder, Built, Progress, run_worker_if_asked};
pub use digest::{Digest, ParseDigestError};
pub use environment::{Environment, HOST_TARGET, WindowSystem};
pub use error::Error;
pub use install::{Event, Installer};
pub use probe::{Finding, InstallCommand, Need, PackageManager, Probe};
pub use source::{ClientHeaders, SourceTree};
pub use store::{Entry, LinkOptions, Linked, LockedVersion, Origin, Receipt, Store};
pub use tool::{ParseToolError, Tool};
pub use verify::{Identity, identify, verify};
