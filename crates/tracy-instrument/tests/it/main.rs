//! Builds programs as a downstream crate would, with the feature and without it.

mod compiling;
mod downstream;
#[cfg(target_os = "linux")]
mod recording;
