//! Asking Cargo about a project, and building it for profiling.
//!
//! A [`Project`] is what a command line selects, with its dependency graph. It is loaded without
//! compiling anything, so `check` can judge it first. [`build()`] then adds line tables, frame pointers and
//! a private Tracy client to the user's own flags, and returns executables with the environment that
//! `cargo run` would give them. Cargo's output is parsed here and nowhere else.

mod build;
mod client_crate;
mod compile;
mod config;
mod flags;
mod graph;
mod home;
mod invoke;
mod locate;
mod missing_client;
mod options;
mod profile;
mod project;
mod run_env;
mod select;
mod unstrip;
mod update;

pub use build::{Build, Executable, build};
pub use client_crate::find_client_crate;
pub use flags::CLIENT_FLAGS_VARIABLE;
pub use graph::{CLIENT_CRATE, Client, Origin, WRAPPER_CRATE};
pub use home::unpacked_crate_folders;
pub use invoke::Cargo;
#[cfg(test)]
pub use invoke::stdout_of;
pub use locate::{client_folder, full_metadata, locked_client_folder};
pub use missing_client::{ClientNeed, look_for_client};
pub use options::{CargoOptions, Purpose, Targets};
pub use project::Project;
pub use unstrip::run_as_rustc_wrapper;
pub use update::{UpdateError, try_update, update};
