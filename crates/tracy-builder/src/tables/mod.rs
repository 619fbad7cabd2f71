//! The things that events refer to. Each is stored once, and events hold its id.

pub mod files;
mod frames;
pub mod labels;
pub mod locations;
pub mod stacks;
pub mod strings;
pub mod symbols;
pub mod threads;
