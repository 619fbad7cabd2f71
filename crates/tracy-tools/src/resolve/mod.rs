//! Which Tracy a project uses, and why.
//!
//! The first of these decides: `--tracy`, `TRACY_TOOLS_VERSION`, the nearest `.tracy-version` or client,
//! and the version that tracy-tools was released with. A client is in the lock file, comes with a dependency's
//! feature (`unlocked`), or is a copy of Tracy (`vendored`). The answer carries its [`Reason`] and any warnings,
//! and the caller prints them.
//!
//! This runs each time a shim starts. It reads a few files, and starts Cargo only for what it cannot
//! find there or remember.

mod client;
mod lock_file;
mod remembered;
mod resolved;
mod search;
#[cfg(test)]
mod tests;
mod unlocked;
mod vendored;
mod version_file;

pub use client::identify;
pub use lock_file::LockFile;
pub use resolved::{Reason, Resolved};
pub use search::{default_version, resolve, resolve_without_cargo, version_override};
pub use unlocked::forget_if_outdated;
pub use vendored::{Copies, Effort, MAX_FOLDERS};
pub use version_file::VersionFile;
