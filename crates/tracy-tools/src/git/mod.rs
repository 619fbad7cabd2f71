//! Another revision of the user's repository, as files in a folder of ours.
//!
//! Nothing here writes to the repository. `git worktree` would, so a checkout has an index of its own and borrows
//! only the objects.

mod checkout;
mod repository;

pub use repository::Repository;
