//! Tracy's own executables in the store: which one to run, how to start it, and installing one.
//!
//! `resolve` says which version a project needs. This module turns that into an executable, which may be
//! of another version: one with the same protocol, or one that can read a given trace. Only the store is
//! looked in, never `PATH`.

mod advice;
mod choose;
mod command;
mod install;
mod protocol;
mod viewer;

pub use advice::{fallback_note, project_version_if_too_old, reinstall_hint, with_alternatives};
pub use choose::{Choice, choose, choose_to_run};
pub use command::command;
pub use install::{catalogued_versions, install, install_on_first_use, store_error, write_pack};
pub use protocol::{find_by_protocol, newest_release_with, require_by_protocol};
pub use viewer::view_copy;
