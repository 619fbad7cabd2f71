//! Another revision of the user's repository, as files in a folder of ours.
//!
//! Nothing here writes to the repository. `git worktree` would, so a checkout is a repository of its own, which
//! borrows only the objects.

mod checkout;
mod repository;

pub use repository::{INHERITED_VARIABLES, Repository};
