//! The executables, run as a user would run them.
//!
//! A test that cannot run on some system is ignored there, with the reason. One that does not compile there has a
//! `cfg`, with the reason in a comment. `cargo xtask wine` runs the rest of them for Windows, and sets `cfg(wine)`.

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
// Hangups, pseudo-terminals and GNU `env`.
#[cfg(target_os = "linux")]
mod one_event;
mod own_files;
mod paths;
mod recorder;
mod released;
mod remote;
mod report;
// Only Linux has the built-in sampler.
#[cfg(target_os = "linux")]
mod sampler;
mod sharing;
mod shims;
// Unix signals, at stages that `/proc` shows. `mishaps` has Ctrl-C for every system.
#[cfg(target_os = "linux")]
mod signals;
mod silence;
mod snapshots;
mod store;
mod support;
mod test_runner;
mod tutorial;
// Only on Linux is a client looked for, through `/proc`.
#[cfg(target_os = "linux")]
mod unreachable;
mod wrong_inputs;
