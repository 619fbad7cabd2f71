//! What this workspace's tests share: real clients, CMake, upstream's capture program, a browser,
//! and ways to run them without races.
//!
//! A tool is set up once, under a file lock in `target/test-tools/`, and nothing is installed
//! outside that folder. A tool that cannot be set up is a panic with the cause, so that no test
//! passes without it. For what only some machines have, see [`Requirement`].

mod browser;
mod cache;
mod chromium;
mod client;
mod command;
mod contents;
mod control;
mod cuda_example;
mod every_event;
mod github;
mod namespace;
mod paths;
mod port;
mod process;
mod property;
mod python;
mod requirement;
mod sampling;
mod soundness;
mod stacks;
mod stand_in;
mod wait;
mod zones;

pub use browser::{Browser, ColorScheme};
pub use cache::lock;
pub use chromium::{CHROMIUM_HINT, find_chromium};
pub use client::{
    client_source, compile_plain, compile_with_client, compile_with_remote_client, copy_folder,
};
pub use command::{Ran, cargo, is_root, run, write_executable};
pub use contents::Contents;
pub use control::{is_running, kill};
pub use cuda_example::CudaToolkit;
pub use every_event::{builder_with_every_event, records_of};
pub use github::GitHub;
pub use namespace::NetworkNamespace;
pub use paths::{symlink, tools_dir, workspace_root};
pub use port::free_port;
pub use process::Running;
pub use property::seeded;
pub use python::{cmake, cuda_package, record_with_upstream, ruff, upstream_capture};
pub use requirement::{Requirement, reference_dir};
pub use sampling::{Sampling, restrict};
pub use stacks::{SampledStack, sampled_stacks};
pub use stand_in::{write_pkg_config_file, write_stand_in_library, write_stand_in_tree};
pub use wait::{wait_for, wait_until};
pub use zones::{Zone, trace_of};
