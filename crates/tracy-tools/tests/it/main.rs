//! The executables, run as a user would run them.
#![cfg(target_os = "linux")]

mod against;
mod bundle;
mod cargo_habits;
mod cargo_run;
mod check;
mod children;
mod client_features;
mod clients;
mod csvexport;
mod diff;
mod doctor;
mod fail_fast;
mod figures;
mod frameworks;
mod heatmap;
mod long_runs;
mod mishaps;
mod native;
mod one_event;
mod own_files;
mod recorder;
mod released;
mod remote;
mod report;
mod sampler;
mod sharing;
mod shims;
mod signals;
mod silence;
mod snapshots;
mod store;
mod support;
mod test_runner;
mod unreachable;
mod wrong_inputs;
