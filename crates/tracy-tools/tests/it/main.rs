//! The executables, run as a user would run them.
#![cfg(target_os = "linux")]

mod bundle;
mod cargo_run;
mod check;
mod clients;
mod csvexport;
mod diff;
mod doctor;
mod heatmap;
mod mishaps;
mod report;
mod shims;
mod snapshots;
mod store;
mod support;
