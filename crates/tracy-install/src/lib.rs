//! Obtains, checks and keeps the Tracy profiler's own executables.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! The [`Store`] holds them. An [`Installer`] fills it from archives or source, and [`Store::link`]
//! with executables that exist already. The steps of a build, in order:
//!
//! 1. [`SourceTree::open`] reads which Tracy a folder holds.
//! 2. [`Builder::probe`] finds what is missing on this machine, and which system libraries can be used.
//! 3. [`Builder::build`] builds one [`Tool`] with CMake and reports [`Progress`].
//! 4. [`verify`] runs an executable, built here or not, to check that it is that tool and version.
//!
//! The crate prints nothing: long operations report [`Event`]s to a callback.
//!
//! A program that builds must call [`run_worker_if_asked`] first thing in `main`.

mod builder;
mod digest;
mod discover;
mod download;
pub mod environment;
mod error;
mod event;
mod install;
mod probe;
pub mod process;
mod source;
mod store;
mod tool;
mod unpack;
mod verify;

pub use builder::{Builder, Built, run_worker_if_asked};
pub use digest::{Digest, ParseDigestError};
pub use environment::{Environment, HOST_TARGET, WindowSystem};
pub use error::{Action, Error};
pub use event::{Event, Progress};
pub use install::Installer;
pub use probe::{
    DependencyStatus, InstallCommand, Need, PackageManager, Probe, try_client_compiler,
};
pub use source::{ClientHeaders, SourceTree};
pub use store::{Entry, LinkOptions, Linked, LockedVersion, Origin, Receipt, Store};
pub use tool::{ParseToolError, Tool};
pub use verify::{Identity, identify, verify};
