//! The command line. Each command's arguments and work are in a module of its own.
//!
//! This is the only layer that knows clap. A command turns its arguments into the plain options of the
//! layers below, calls them, and hands the results to `ui`. It returns the exit status.

mod against;
mod build;
mod bundle;
mod cargo_args;
mod check;
mod cli;
mod compared_runs;
mod comparing;
mod convert;
mod crop;
mod diff;
mod doctor;
mod examples;
mod flight;
mod format;
mod heatmap;
mod merge;
mod range;
mod record;
mod recording;
mod recover;
#[cfg(test)]
mod reference;
mod repeat;
mod report;
mod run;
mod run_set;
mod sources;
mod store;
mod subject;
mod suite;
mod summary;
mod test_runner;
mod tools;
mod units;

pub use cli::{Invocation, main};
