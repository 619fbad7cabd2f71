//! This repository's own tasks: `cargo xtask --help`.
//!
//! Each task is a module with a `run` function. They share `repo`, which reads the checkout and
//! runs commands in it. Tracy's tools are built by `tracy-install`, as for `cargo tracy install`.

#[macro_use]
mod printing;

mod bench;
mod build_tracy;
mod bump_tracy;
mod catalog;
mod check_versions;
mod client_range;
mod dist;
mod repo;
mod test;
mod wine;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracy_versions::Version;

use crate::repo::Repo;

/// Builds, checks and tests this repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Arguments {
    #[command(subcommand)]
    task: Task,
    /// Work on another checkout than the one that xtask was built from
    #[arg(long, global = true, hide = true, value_name = "DIR")]
    root: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Task {
    /// Build the pinned Tracy's client and tools, and check them against each other
    BuildTracy(build_tracy::Options),
    /// Fail if any file disagrees with versions.toml
    CheckVersions,
    /// Move the pin to a catalogued release, and update every file that follows from versions.toml
    BumpTracy {
        /// The release to pin [default: the current pin]
        version: Option<Version>,
    },
    /// Set up what the tests need, then run format, lint, check-versions and every test
    Test,
    /// Build the command tests for Windows, and run them under Wine
    Wine(wine::Options),
    /// Measure every speed and memory target, and fail if one is missed
    Bench(bench::Options),
    /// Pack our executables and what `build-tracy` made into reproducible archives
    Dist(dist::Options),
}

fn main() -> ExitCode {
    tracy_install::run_worker_if_asked();
    let Arguments { task, root } = Arguments::parse();
    let outcome = Repo::open(root).and_then(|repo| match task {
        Task::BuildTracy(options) => build_tracy::run(&repo, &options),
        Task::CheckVersions => check_versions::run(&repo),
        Task::BumpTracy { version } => bump_tracy::run(&repo, version),
        Task::Dist(options) => dist::run(&repo, &options),
        Task::Test => test::run(&repo),
        Task::Wine(options) => wine::run(&repo, &options),
        Task::Bench(options) => bench::run(&repo, &options),
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
