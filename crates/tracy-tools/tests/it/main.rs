//! The executables, run as a user would run them.
#![cfg(target_os = "linux")]

mod bundle;
mod cargo_run;
mod check;
mod children;
mod clients;
mod csvexport;
mod diff;
mod doctor;
mod fail_fast;
mod figures;
mod heatmap;
mod mishaps;
mod one_event;
mod own_files;
mod recorder;
mod released;
mod remote;
mod report;
mod sampler;
mod shims;
mod signals;
mod silence;
mod snapshots;
mod store;
mod support;
mod unreachable;
mod wrong_inputs;
