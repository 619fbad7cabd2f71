//! How each command's cost grows with one property of a program: each shape at one and at ten times its size.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Result, bail};

use super::context::Bench;
use super::figure::Figure;
use super::measure::{Usage, start_measured, wait_with_usage};
use super::pages;

/// Ten, and room for noise and for a sort's logarithm.
const LINEAR: f64 = 15.0;
/// Fixed buffers may still be filling at the smaller size.
const BOUNDED: f64 = 2.0;
const PROPORTIONAL: f64 = 10.0;
const COMMANDS: [&str; 4] = ["record", "report", "chrome", "convert"];

struct Shape {
    /// As `shapes.cpp` knows it.
    name: &'static str,
    size: u64,
    /// The most by which ten times the size may multiply the memory of each of [`COMMANDS`].
    memory: [f64; 4],
}

const SHAPES: [Shape; 7] = [
    Shape { name: "repeated-texts", size: 500_000, memory: [BOUNDED; 4] },
    Shape {
        name: "distinct-texts",
        size: 200_000,
        memory: [PROPORTIONAL, BOUNDED, BOUNDED, BOUNDED],
    },
    Shape { name: "names", size: 200_000, memory: [PROPORTIONAL, BOUNDED, BOUNDED, BOUNDED] },
    Shape { name: "stacks", size: 30_000, memory: [PROPORTIONAL, PROPORTIONAL, BOUNDED, BOUNDED] },
    Shape { name: "messages", size: 500_000, memory: [BOUNDED; 4] },
    Shape { name: "lock-threads", size: 3_000, memory: [PROPORTIONAL; 4] },
    Shape { name: "lock-events", size: 1_000_000, memory: [BOUNDED; 4] },
];

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for Shape { name, size, memory } in SHAPES {
        let small = measure_commands(bench, name, size)?;
        let large = measure_commands(bench, name, 10 * size)?;
        for (index, command) in COMMANDS.into_iter().enumerate() {
            let subject = format!("{name}, {command}");
            figures.extend(growth(&subject, &small[index], &large[index], memory[index]));
        }
    }

    let small = report_on(bench, &pages::paths(bench, 12_000)?)?;
    let large = report_on(bench, &pages::paths(bench, 120_000)?)?;
    figures.extend(growth("paths, report", &small, &large, BOUNDED));
    figures.push(page_size(bench, "zone names", pages::names, 3_000, 5.0)?);
    figures.push(page_size(bench, "cost centres", pages::cost_centres, 500, 20.0)?);
    Ok(figures)
}

fn growth(subject: &str, small: &Usage, large: &Usage, memory: f64) -> [Figure; 2] {
    let name = |what| format!("shapes: {subject}: {what}, 10x of 1x");
    [
        Figure::ratio(&name("CPU time"), large.cpu_seconds, small.cpu_seconds, "s", LINEAR),
        Figure::ratio(&name("memory"), large.peak_megabytes, small.peak_megabytes, "MB", memory),
    ]
}

fn page_size(
    bench: &Bench,
    what: &str,
    build: fn(&Bench, u32) -> Result<PathBuf>,
    size: u32,
    at_most: f64,
) -> Result<Figure> {
    let megabytes = |size| -> Result<f64> {
        let trace = build(bench, size)?;
        let page = trace.with_extension("html");
        wait_with_usage(start(bench, &["report", "--format", "html", "-o"], &[&page, &trace])?)?;
        Ok(page.metadata()?.len() as f64 / 1e6)
    };
    let name = format!("shapes: MB of the page for {} {what}", 10 * size);
    let detail = format!("{:.2} MB for {size}", megabytes(size)?);
    Ok(Figure::new(name, megabytes(10 * size)?, at_most, detail))
}

/// In the order of [`COMMANDS`].
fn measure_commands(bench: &Bench, shape: &str, size: u64) -> Result<[Usage; 4]> {
    let trace = bench.scratch.path().join(format!("{shape}-{size}.tracy"));
    let older = trace.with_extension("older.tracy");
    Ok([
        record(bench, shape, size, &trace)?,
        report_on(bench, &trace)?,
        wait_with_usage(start(bench, &["report", "--format", "chrome"], &[&trace])?)?,
        // Locks are laid out differently there, so their events are sorted again.
        wait_with_usage(start(bench, &["convert", "--to", "0.14.0", "-o"], &[&older, &trace])?)?,
    ])
}

/// The recorder connects, since the figures for a process include those of the programs that it starts.
fn record(bench: &Bench, shape: &str, size: u64, trace: &Path) -> Result<Usage> {
    let source = bench.repo.root.join("xtask/src/bench/shapes.cpp");
    let program = test_support::compile_with_client(source, tracy_versions::pinned(), &[]);
    let port = test_support::free_port().to_string();
    let address = format!("127.0.0.1:{port}");
    let mut recorder = start(bench, &["record", "--connect", &address, "-o"], &[trace])?;
    let status = Command::new(program)
        .args([shape, &size.to_string()])
        .envs([("TRACY_PORT", &*port), ("TRACY_NO_EXIT", "1"), ("TRACY_NO_SYS_TRACE", "1")])
        .status();
    if !status.is_ok_and(|status| status.success()) {
        recorder.kill()?;
        bail!("the program of the shape `{shape}` failed");
    }
    wait_with_usage(recorder)
}

fn report_on(bench: &Bench, trace: &Path) -> Result<Usage> {
    wait_with_usage(start(bench, &["report"], &[trace])?)
}

fn start(bench: &Bench, arguments: &[&str], paths: &[&Path]) -> Result<Child> {
    let mut command = Command::new(bench.release.join("tracy-tools"));
    command.args(arguments).args(paths).current_dir(bench.scratch.path());
    start_measured(&mut command)
}
