//! Tracy's client as a library for C, C++ and CUDA programs.
//!
//! The `library` is compiled with a set of `defines`, and programs must have the same ones. So the
//! `cmake` package and the pkg-config files, which describe its `layout`, carry them.

mod cmake;
mod compiler;
pub mod defines;
mod layout;
mod library;

pub use compiler::{command_line, run_compiler};
pub use library::ClientLibrary;
