//! The CUDA example on a real GPU: is every kernel in the trace, and what does profiling cost?

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use test_support::CudaToolkit;

use super::context::Bench;
use super::figure::Figure;
use super::measure::median;

const GRAPH_PHASE: &str = "graph launches";
const PHASES: [&str; 2] = ["stream launches", GRAPH_PHASE];
const KERNELS_PER_PHASE: u64 = 64_000;
const SLOWDOWN: &str = "cuda: graph phase's slowdown, of TracyCUDA.hpp's";
const ROUNDS: usize = 7;

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    if let Some(why) = why_no_gpu() {
        let counts = PHASES.map(|phase| Figure::not_run(&count_name(phase), 0.0, why));
        return Ok(counts.into_iter().chain([Figure::not_run(SLOWDOWN, 1.0, why)]).collect());
    }
    let toolkit = CudaToolkit::cuda_12();
    let libraries = library_path(&toolkit)?;
    let trace = bench.scratch.path().join("cuda.tracy");
    let tools = |verb: &str| {
        let mut command = Command::new(bench.release.join("tracy-tools"));
        command.arg(verb).current_dir(&bench.repo.root).env("LD_LIBRARY_PATH", &libraries);
        command
    };

    bench.repo.cargo().args(["build", "--locked", "--release", "--package", "cuda-graph"]).run()?;
    let mut rust = Command::new(bench.release.join("cuda-graph"));
    let mut rust_profiled = tools("run");
    rust_profiled.args(["--locked", "--package", "cuda-graph", "--no-summary", "-o"]).arg(&trace);

    let [plain, profiled] = build_cpp(bench, &toolkit)?;
    let ptx = bench.repo.root.join("examples/cuda-graph/saxpy.ptx");
    let mut cpp = Command::new(plain);
    cpp.arg(&ptx);
    let mut cpp_profiled = tools("record");
    cpp_profiled.args(["--no-summary", "-o"]).arg(bench.scratch.path().join("cuda-cpp.tracy"));
    cpp_profiled.arg("--").arg(profiled).arg(&ptx);

    let mut times = [const { Vec::new() }; 4];
    let mut counts = [const { Vec::new() }; 2];
    for _ in 0..ROUNDS {
        let commands = [&mut rust, &mut rust_profiled, &mut cpp, &mut cpp_profiled];
        for (command, times) in commands.into_iter().zip(&mut times) {
            times.push(graph_milliseconds(&stdout(command)?)?);
        }
        let report = stdout(tools("report").arg(&trace).args(["--format", "json"]))?;
        let report = serde_json::from_str(&report)?;
        for (phase, counts) in PHASES.into_iter().zip(&mut counts) {
            counts.push(kernel_count(&report, phase));
        }
    }

    let [rust, rust_profiled, cpp, cpp_profiled] = times.map(median);
    let slowdown = Figure::new(
        SLOWDOWN,
        (rust_profiled / rust) / (cpp_profiled / cpp),
        1.0,
        format!("{rust:.1} to {rust_profiled:.1} ms against {cpp:.1} to {cpp_profiled:.1} ms"),
    );
    let counts = PHASES.into_iter().zip(counts).map(|(phase, counts)| count_figure(phase, &counts));
    Ok(counts.chain([slowdown]).collect())
}

fn why_no_gpu() -> Option<&'static str> {
    match Command::new("nvidia-smi").arg("--list-gpus").output() {
        Err(_) => Some("no NVIDIA driver: `nvidia-smi` does not run"),
        Ok(output) if output.status.success() && output.stdout.starts_with(b"GPU ") => None,
        Ok(_) => Some("`nvidia-smi` lists no GPU"),
    }
}

/// Leads the Rust program to the CUPTI that the C++ one links.
fn library_path(toolkit: &CudaToolkit) -> Result<OsString> {
    let inherited = env::var_os("LD_LIBRARY_PATH");
    let folders = inherited.iter().flat_map(env::split_paths);
    Ok(env::join_paths([toolkit.cupti_folder()].into_iter().chain(folders))?)
}

/// The C++ example without Tracy, and with it.
fn build_cpp(bench: &Bench, toolkit: &CudaToolkit) -> Result<[PathBuf; 2]> {
    let tracy = test_support::tools_dir().join("cuda-bench");
    // Given a capture program, this builds only the client.
    let capture = test_support::upstream_capture(tracy_versions::pinned().protocol);
    let mut build = Command::new(env::current_exe()?);
    build.arg("--root").arg(&bench.repo.root);
    build.args(["build-tracy", "--offline", "--tools", "capture", "--capture"]).arg(capture);
    stdout(build.arg("--out-dir").arg(&tracy))?;

    Ok([("plain", "-UTRACY_ENABLE"), ("profiled", "-DTRACY_ENABLE")].map(|(name, flag)| {
        let program = bench.scratch.path().join(format!("cuda-graph-{name}"));
        let object = program.with_extension("o");
        toolkit.compile_example(&tracy, &["-O2", flag], &object);
        toolkit.link_example(&tracy, &object, Path::new("-l:libcuda.so.1"), &program);
        program
    }))
}

fn stdout(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

fn graph_milliseconds(printed: &str) -> Result<f64> {
    let time = |line: &str| {
        line.strip_prefix(GRAPH_PHASE)?.strip_prefix(": ")?.strip_suffix(" ms")?.parse().ok()
    };
    printed.lines().find_map(time).with_context(|| format!("no graph time in {printed:?}"))
}

fn kernel_count(report: &Value, phase: &str) -> u64 {
    let phases = report["gpu_phases"].as_array().into_iter().flatten();
    phases
        .filter(|found| found["name"] == phase)
        .flat_map(|found| found["gpu_zones"].as_array().into_iter().flatten())
        .filter(|zone| zone["name"].as_str().is_some_and(|name| name.starts_with("saxpy")))
        .filter_map(|zone| zone["count"].as_u64())
        .sum()
}

fn count_name(phase: &str) -> String {
    format!("cuda: kernel zones missing or extra in `{phase}`")
}

/// Judges the worst of the runs.
fn count_figure(phase: &str, counts: &[u64]) -> Figure {
    let error = |count: &u64| count.abs_diff(KERNELS_PER_PHASE);
    let worst = counts.iter().copied().max_by_key(error).unwrap_or(0);
    let detail = format!("{worst} of {KERNELS_PER_PHASE}");
    Figure::new(count_name(phase), error(&worst) as f64, 0.0, detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_exactly_64000_kernels_in_every_run_meet_the_target() {
        let report = serde_json::json!({"gpu_phases": [
            {"name": "stream launches", "gpu_zones": [{"name": "saxpy(float)", "count": 64_000}]},
            {"name": "graph launches", "gpu_zones": [
                {"name": "saxpy(float)", "count": 63_999}, {"name": "memset", "count": 1}]},
        ]});
        assert_eq!(PHASES.map(|phase| kernel_count(&report, phase)), [64_000, 63_999]);
        assert_eq!(kernel_count(&Value::Null, GRAPH_PHASE), 0);
        for (count, is_missed) in [(64_000, false), (63_999, true), (64_032, true), (0, true)] {
            assert_eq!(count_figure(GRAPH_PHASE, &[64_000, count]).is_missed(), is_missed);
        }
    }
}
