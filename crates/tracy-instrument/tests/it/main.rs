//! Builds programs as a downstream crate would, with the feature and without it.

mod compiling;
mod cost;
mod downstream;
#[cfg(target_os = "linux")]
mod events;
#[cfg(target_os = "linux")]
mod recorder;
#[cfg(target_os = "linux")]
mod recording;
#[cfg(target_os = "linux")]
mod released;
mod timings;
