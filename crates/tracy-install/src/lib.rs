//! Obtains, checks and keeps the Tracy profiler's own executables.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! The [`Store`] holds them, and the [`ClientLibrary`]. An [`Installer`] fills it from archives, a
//! [`Pack`] or source, and [`Store::link`] with executables that exist already. The steps of a build:
//!
//! 1. [`SourceTree::open`] reads which Tracy a folder holds.
//! 2. [`Builder::probe`] finds what is missing on this machine, and which system libraries can be used.
//! 3. [`Builder::prepare`] downloads and configures, or finds the [`Shortfall`]. It compiles nothing.
//! 4. [`Builder::compile`] builds one [`Tool`] and reports [`Progress`].
//! 5. [`verify`] runs an executable, built here or not, to check that it is that tool and version.
//!
//! The crate prints nothing: long operations report [`Event`]s to a callback.
//!
//! A program that builds must call [`run_worker_if_asked`] first thing in `main`.

mod builder;
mod client;
mod cmake_args;
mod cpm;
mod digest;
mod discover;
mod download;
pub mod environment;
mod error;
mod event;
mod files;
mod first_error;
mod install;
mod pack;
mod probe;
pub mod process;
mod shortfall;
mod source;
mod store;
mod tool;
mod unpack;
mod verify;
mod voucher;
mod watchdog;

pub use builder::{Builder, Built, Configured, Prepared, run_worker_if_asked};
pub use client::{ClientLibrary, command_line, defines, run_compiler};
pub use digest::{Digest, ParseDigestError};
pub use download::{mirror_name_of_pack, published_digests};
pub use environment::{Environment, HOST_TARGET, WindowSystem};
pub use error::{Action, Error, NoSource};
pub use event::{Event, Progress};
pub use files::write_if_changed;
pub use install::{CrateSearch, FindCrate, Installer, Packed};
pub use pack::Pack;
pub use probe::{
    DependencyStatus, InstallCommand, Need, PackageManager, Probe, try_client_compiler,
};
pub use shortfall::{Shortfall, UNVOUCHED_PACK};
pub use source::{ClientHeaders, SourceTree};
pub use store::{Entry, LinkOptions, Linked, LockedVersion, Origin, Receipt, Store};
pub use tool::{ParseToolError, Tool};
pub use verify::{Identity, identify, verify};
pub use voucher::Voucher;
