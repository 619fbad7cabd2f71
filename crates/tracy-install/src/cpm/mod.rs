//! The libraries that Tracy's projects ask CPM, their package manager, to download.
//!
//! Left to itself, CPM accepts an absent package in silence, patches a user's copy in place, and
//! files a patched package under the path of its patches, so that a tree in a new folder downloads
//! it again. So a `hook` stands before it, which writes down each `package` that the project asks
//! for. The `supply` finds or makes a folder with it, patched, and on the next configure the hook
//! hands that folder to CPM. No list of any version's dependencies is needed.

mod fetch;
mod hook;
mod package;
mod patch;
mod supply;

pub(crate) use fetch::reach_repository;
pub(crate) use hook::{Hook, Survey};
pub(crate) use package::Package;
pub(crate) use supply::Supply;
