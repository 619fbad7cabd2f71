//! Everything that is printed. Data goes to stdout, and all else to stderr. A program that we start has
//! stdout to itself.
//!
//! No other module touches those streams, which the crate's `clippy.toml` enforces. Text from a trace,
//! a path or another program is escaped on its way to stderr, and a closed pipe is never a panic.
#![allow(clippy::disallowed_methods, reason = "this is the module that prints")]

mod install;
mod live;
mod panel;
mod session;
mod stderr;
mod stdout;
mod text_options;

pub use install::{InstallReporter, with_shortfall};
pub use session::{RepeatReporter, SessionReporter, saved_trace};
pub use stderr::{diagnostic, note, status, to_stderr, usage_error, warning};
pub use stdout::{print_line, to_output, to_stdout};
pub use text_options::{stderr_options, stdout_options};
