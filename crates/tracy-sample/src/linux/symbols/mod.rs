//! The functions and lines at an address, looked up on a thread of its own.
//!
//! Loading debug information can take seconds, during which the kernel's buffers would overflow. It happens while
//! the program runs, so that little is left to do at its end.

mod debug_file;
mod dwarf;
mod heap;
mod image;
mod table;
mod worker;

pub use worker::{Lookup, Symbolizer};
