//! A pack: Tracy's source and all that its build downloads, in one file.
//!
//! It is a `.tar.gz` with one top folder:
//!
//! ```text
//! manifest.json    the format's version, what is inside, and the digest of every other file
//! source/          Tracy's tree
//! packages/NAME/   each library, patched
//! files/           single downloads, laid out as in the download cache
//! ```

mod manifest;
mod read;
mod write;

pub use read::Pack;
pub(crate) use write::Contents;
