//! `cargo xtask bench`: every speed and memory target, beside its figure from this run.
//!
//! Speeds are ratios to a rival measured in the same run, so that they mean the same on any machine.

mod cuda;
mod measure;
mod recorder;
mod report;
mod shim;
mod zones;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::repo::Repo;

#[derive(clap::Args)]
pub struct Options {
    /// The benchmarks to run [default: all]
    #[arg(value_enum)]
    only: Vec<Benchmark>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Benchmark {
    Shim,
    Recorder,
    Report,
    Zones,
    Cuda,
}

/// One target, and what was measured for it.
struct Figure {
    name: String,
    /// `None` where this machine cannot measure it; `detail` then says why.
    measured: Option<f64>,
    at_most: f64,
    /// The numbers behind it.
    detail: String,
}

impl Figure {
    fn new(
        name: impl Into<String>,
        measured: f64,
        at_most: f64,
        detail: impl Into<String>,
    ) -> Self {
        Self { name: name.into(), measured: Some(measured), at_most, detail: detail.into() }
    }

    fn ratio(name: &str, ours: f64, rival: f64, unit: &str, at_most: f64) -> Self {
        Self::new(name, ours / rival, at_most, format!("{ours:.2} against {rival:.2} {unit}"))
    }

    fn not_run(name: &str, at_most: f64, why: &str) -> Self {
        Self { name: name.into(), measured: None, at_most, detail: why.into() }
    }

    fn is_missed(&self) -> bool {
        self.measured.is_some_and(|measured| measured.is_nan() || measured > self.at_most)
    }
}

/// What the benchmarks share.
struct Bench<'a> {
    repo: &'a Repo,
    /// Holds our optimised executables.
    release: PathBuf,
    /// Under `target/`, since a temporary folder may be in memory.
    scratch: tempfile::TempDir,
}

pub fn run(repo: &Repo, options: &Options) -> Result<()> {
    ensure!(
        cfg!(target_os = "linux"),
        "the benchmarks need Linux, where upstream's capture program can be had"
    );
    repo.cargo().args(["build", "--locked", "--release", "--package", "tracy-tools"]).run()?;
    let target = test_support::tools_dir().with_file_name("");
    let bench =
        Bench { repo, release: target.join("release"), scratch: tempfile::tempdir_in(target)? };
    let all = <Benchmark as clap::ValueEnum>::value_variants();
    let mut missed = 0;
    println!("{:<62} {:>9} {:>8}  {:<7}", "Figure", "Measured", "At most", "Result");
    for benchmark in if options.only.is_empty() { all } else { &options.only } {
        let figures = match benchmark {
            Benchmark::Report => report::run(&bench)?,
            Benchmark::Shim => shim::run(&bench)?,
            Benchmark::Recorder => recorder::run(&bench)?,
            Benchmark::Zones => zones::run(&bench)?,
            Benchmark::Cuda => cuda::run(&bench)?,
        };
        for figure in figures {
            let (measured, result) = match figure.measured {
                Some(value) => {
                    (format!("{value:.2}"), if figure.is_missed() { "MISSED" } else { "met" })
                }
                None => ("-".into(), "not run"),
            };
            println!(
                "{:<62} {measured:>9} {:>8.2}  {result:<7}  {}",
                figure.name, figure.at_most, figure.detail
            );
            missed += usize::from(figure.is_missed());
        }
    }
    ensure!(missed == 0, "targets missed: {missed}");
    Ok(())
}
