//! Everything that is printed. Data goes to stdout, and all else to stderr.
//!
//! No other module touches those streams, which the crate's `clippy.toml` enforces. Text from a trace,
//! a path or another program is escaped on its way to stderr, and a closed pipe is never a panic.
#![allow(clippy::disallowed_methods, reason = "this is the module that prints")]

mod install;
mod session;
mod stderr;
mod stdout;

pub use install::InstallReporter;
pub use session::{SessionReporter, saved_trace};
pub use stderr::{diagnostic, note, status, usage_error, warning};
pub use stdout::{print_line, stdout_options, to_output, to_stdout};
