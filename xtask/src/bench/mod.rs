//! `cargo xtask bench`: every speed and memory target, beside its figure from this run.
//!
//! Speeds are ratios to a baseline measured in the same run, so that they depend less on the machine.

mod context;
mod cuda;
mod disk_use;
mod figure;
mod gate;
mod long_runs;
mod measure;
mod pages;
mod recorder;
mod report;
mod rust_programs;
mod sampler;
mod shapes;
mod shim;
mod zones;

use anyhow::{Result, ensure};

use crate::repo::Repo;
use context::Bench;
use figure::Figure;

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
    LongRuns,
    Sampler,
    Shapes,
    Zones,
    Cuda,
    Gate,
}

pub fn run(repo: &Repo, options: &Options) -> Result<()> {
    ensure!(
        cfg!(target_os = "linux"),
        "the benchmarks need Linux, where upstream's capture program is available"
    );
    repo.cargo().args(["build", "--locked", "--release", "--package", "tracy-tools"]).run()?;
    let target = test_support::tools_dir().with_file_name("");
    let bench =
        Bench { repo, release: target.join("release"), scratch: tempfile::tempdir_in(target)? };
    let all = <Benchmark as clap::ValueEnum>::value_variants();
    let mut missed = 0;
    Figure::print_heading();
    for benchmark in if options.only.is_empty() { all } else { &options.only } {
        let figures = match benchmark {
            Benchmark::Report => report::run(&bench)?,
            Benchmark::LongRuns => long_runs::run(&bench)?,
            Benchmark::Shim => shim::run(&bench)?,
            Benchmark::Recorder => recorder::run(&bench)?,
            Benchmark::Sampler => sampler::run(&bench)?,
            Benchmark::Shapes => shapes::run(&bench)?,
            Benchmark::Zones => zones::run(&bench)?,
            Benchmark::Gate => gate::run(&bench)?,
            Benchmark::Cuda => cuda::run(&bench)?,
        };
        for figure in figures {
            figure.print();
            missed += usize::from(figure.is_missed());
        }
    }
    ensure!(missed == 0, "targets missed: {missed}");
    Ok(())
}
