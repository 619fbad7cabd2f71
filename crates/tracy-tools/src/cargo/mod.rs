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
mod dependency_features;
mod dsym;
mod flags;
mod graph;
mod home;
mod hooks;
mod invoke;
mod locate;
mod lock_path;
mod missing_client;
mod options;
mod profile;
mod project;
mod run_env;
mod runner;
mod select;
mod shared_client;
mod span_levels;
mod unstrip;
mod update;

pub use build::{Build, CRITERION_HOME, Executable, build};
pub use client_crate::find_client_crate;
pub use config::config_candidates;
pub use dependency_features::FRAMEWORKS;
pub use flags::CLIENT_FLAGS_VARIABLE;
pub use graph::{CLIENT_CRATE, Client, Origin, WRAPPER_CRATE};
pub use home::unpacked_crate_folders;
pub use hooks::RECORDER_VARIABLE;
pub use invoke::Cargo;
#[cfg(test)]
pub use invoke::stdout_of;
pub use locate::{client_folder, full_metadata, locked_client_folder};
pub use lock_path::{lock_file_of, moved_lock_file, possible_lock_files};
pub use missing_client::{ClientNeed, look_for_client};
pub use options::{CargoOptions, Purpose, Reporting, Targets};
pub use project::Project;
pub use run_env::LIBRARY_PATH;
pub use update::{UpdateError, try_update, update};

/// If Cargo has started this program in place of `rustc`, becomes that. It returns only if not, or with an error.
pub fn run_as_rustc_wrapper() -> crate::diagnostic::Result<()> {
    shared_client::run_as_wrapper().and_then(|()| unstrip::run_as_wrapper())
}
