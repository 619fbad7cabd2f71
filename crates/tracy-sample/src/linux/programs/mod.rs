//! What is known of each running program, whichever source has seen it.

mod all;
mod modules;
mod program;
mod space;

pub use all::{Programs, Settings};
pub use program::Running;
