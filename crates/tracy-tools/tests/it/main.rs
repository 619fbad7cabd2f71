//! The executables, run as a user would run them.
#![cfg(target_os = "linux")]

mod cargo_run;
mod check;
mod clients;
mod csvexport;
mod diff;
mod report;
mod heatmap;
mod mishaps;
mod shims;
mod store;
mod support;
