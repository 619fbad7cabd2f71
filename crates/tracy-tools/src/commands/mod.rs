//! The command line. Each command's arguments and work are in a module of its own.
//!
//! This is the only layer that knows clap. A command turns its arguments into the plain options of the
//! layers below, calls them, and hands the results to `ui`. It returns the exit status.

mod build;
mod bundle;
mod cargo_args;
mod check;
mod cli;
mod convert;
mod diff;
mod doctor;
mod examples;
mod format;
mod heatmap;
mod record;
mod recording;
mod recover;
#[cfg(test)]
mod reference;
mod repeat;
mod report;
mod run;
mod sources;
mod store;
mod suite;
mod tools;
mod units;

pub use cli::{Invocation, main};
