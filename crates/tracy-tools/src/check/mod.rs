//! Whether a project is in lockstep: the work of `check`, and the first step of a build.
//!
//! `inspect` finds the project's clients and collects findings, which are diagnostics with a code. How
//! severe each is depends on who asks, and one table in `severity` decides that. `repair` looks for a
//! change of the lock file that resolves a conflict, and `fix` applies it. `native` stands in for `inspect` in
//! a C or C++ project.

mod findings;
mod fix;
mod follow;
mod inspect;
mod inspection;
mod native;
mod repair;
mod severity;

pub use fix::fix;
pub use follow::load_for_build;
pub use inspect::{check, check_for_build};
pub use inspection::Inspection;
