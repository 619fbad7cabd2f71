//! Which Tracy a project uses, and why.
//!
//! The first of these decides: `--tracy`, `TRACY_TOOLS_VERSION`, the nearest `.tracy-version` or lock
//! file with a client, and the version that tracy-tools was released with. The answer carries its
//! [`Reason`] and any warnings, and the caller prints them.
//!
//! This runs each time a shim starts. With a catalogued client it only reads two files, and starts no Cargo.

mod client;
mod lock_file;
mod resolved;
mod search;
#[cfg(test)]
mod tests;
mod version_file;

pub use client::identify;
pub use lock_file::LockFile;
pub use resolved::{Reason, Resolved};
pub use search::{default_version, resolve, resolve_in, version_override};
pub use version_file::VersionFile;
