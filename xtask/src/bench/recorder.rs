//! The built-in recorder beside upstream's capture program, each connecting to a flood of events.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::context::Bench;
use super::figure::Figure;
use super::measure::{median, start_measured, wait_with_usage};
use super::rust_programs;

pub const EVENTS: u64 = 20_000_000;
const MAX_MEGABYTES: f64 = 100.0;
const MAX_ZONE_MEGABYTES: f64 = 64.0;

#[derive(Clone, Copy)]
pub struct Run {
    cpu_seconds: f64,
    peak_megabytes: f64,
    program_seconds: f64,
    saving_seconds: f64,
    file_megabytes: f64,
}

/// A flood, and the most of upstream's CPU time that `record` may take, with its summary and without.
struct Workload {
    kind: &'static str,
    name: &'static str,
    at_most: [f64; 2],
    rounds: usize,
}

const WORKLOADS: [Workload; 3] = [
    Workload { kind: "zones", name: "one thread", at_most: [0.55, 0.45], rounds: 9 },
    Workload { kind: "threads", name: "four threads", at_most: [0.7, 0.7], rounds: 5 },
    Workload { kind: "spans", name: "spans with fields", at_most: [0.7, 0.7], rounds: 3 },
];

/// Each recorder's run, one after the other.
struct Round {
    summarised: Run,
    upstream: Run,
    bare: Run,
}

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for workload in &WORKLOADS {
        figures.extend(compare_with_upstream(bench, workload)?);
    }
    figures.extend(peak_memory(bench)?);
    Ok(figures)
}

fn compare_with_upstream(bench: &Bench, workload: &Workload) -> Result<Vec<Figure>> {
    let Workload { kind, name, at_most, .. } = *workload;
    let mut rounds = Vec::new();
    for _ in 0..workload.rounds {
        rounds.push(Round {
            summarised: record_with_flags(bench, kind, EVENTS, &[])?.0,
            upstream: record_upstream(bench, kind, EVENTS)?.0,
            bare: record_built_in(bench, kind, EVENTS)?.0,
        });
    }
    let ratio =
        |what: &str, ours: fn(&Round) -> &Run, pick: fn(&Run) -> f64, unit: &str, at_most| {
            let pairs = || rounds.iter().map(|round| (pick(ours(round)), pick(&round.upstream)));
            let (ours, theirs) = pairs().unzip();
            let detail = format!("{:.2} against {:.2} {unit}", median(ours), median(theirs));
            let ratios = pairs().map(|(ours, theirs)| ours / theirs).collect();
            Figure::of_rounds(format!("recorder, {name}: {what}"), ratios, at_most, &detail)
        };
    let peak = rounds.iter().flat_map(|round| [round.summarised, round.bare]);
    let peak = peak.map(|run| run.peak_megabytes).fold(0.0, f64::max);
    let their_peak = median(rounds.iter().map(|round| round.upstream.peak_megabytes).collect());
    Ok(vec![
        ratio("CPU time", |round| &round.summarised, |run| run.cpu_seconds, "s", at_most[0]),
        ratio(
            "the same with --no-summary",
            |round| &round.bare,
            |run| run.cpu_seconds,
            "s",
            at_most[1],
        ),
        ratio(
            "its wait for the saved file",
            |round| &round.bare,
            |run| run.saving_seconds,
            "s",
            1.0,
        ),
        ratio("the program's run time", |round| &round.bare, |run| run.program_seconds, "s", 1.0),
        ratio("file size", |round| &round.bare, |run| run.file_megabytes, "MB", 1.2),
        Figure::new(
            format!("recorder, {name}: highest peak, MB"),
            peak,
            MAX_ZONE_MEGABYTES,
            format!("upstream {their_peak:.0} MB"),
        ),
    ])
}

fn peak_memory(bench: &Bench) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for (name, kind, count) in [
        ("200 million zones", "zones", 10 * EVENTS),
        ("20 million plot points", "plots", EVENTS),
        ("20 million distinct messages", "messages", EVENTS),
        ("20 million allocations, each freed at once", "allocations", EVENTS),
        ("20 million allocations, all freed at the end", "hoard", EVENTS),
    ] {
        let (run, _) = record_built_in(bench, kind, count)?;
        let detail = format!("{:.1} s of CPU time", run.cpu_seconds);
        figures.push(Figure::new(
            format!("recorder: peak MB, {name}"),
            run.peak_megabytes,
            MAX_MEGABYTES,
            detail,
        ));
    }
    Ok(figures)
}

pub fn record_built_in(bench: &Bench, kind: &str, count: u64) -> Result<(Run, PathBuf)> {
    record_with_flags(bench, kind, count, &["--no-summary"])
}

fn record_with_flags(
    bench: &Bench,
    kind: &str,
    count: u64,
    flags: &[&str],
) -> Result<(Run, PathBuf)> {
    let path = bench.scratch.path().join(format!("ours-{kind}-{count}.tracy"));
    let run = record(bench, kind, count, &path, |port| {
        let mut recorder = Command::new(bench.release.join("tracy-tools"));
        recorder.args(["record", "--connect", &format!("127.0.0.1:{port}")]).args(flags);
        recorder
    })?;
    Ok((run, path))
}

pub fn record_upstream(bench: &Bench, kind: &str, count: u64) -> Result<(Run, PathBuf)> {
    let path = bench.scratch.path().join(format!("upstream-{kind}-{count}.tracy"));
    let run = record(bench, kind, count, &path, |port| {
        let mut recorder =
            Command::new(test_support::upstream_capture(tracy_versions::pinned().protocol));
        recorder.args(["-f", "-a", "127.0.0.1", "-p", port]);
        recorder
    })?;
    Ok((run, path))
}

/// The program, and the port on which it will wait for its recorder.
pub fn flood(bench: &Bench, kind: &str, count: u64) -> Result<(Command, String)> {
    let source = bench.repo.root.join("xtask/src/bench/flood.cpp");
    let mut program = Command::new(match kind {
        "spans" => rust_programs::build(bench, "spans", "tracy")?,
        _ => test_support::compile_with_client(source, tracy_versions::pinned(), &[]),
    });
    let port = test_support::free_port().to_string();
    program
        .args([kind, &count.to_string()])
        .env("TRACY_PORT", &port)
        .env("TRACY_NO_EXIT", "1")
        .env("TRACY_NO_SYS_TRACE", "1");
    Ok((program, port))
}

fn record(
    bench: &Bench,
    kind: &str,
    count: u64,
    output: &Path,
    recorder: impl Fn(&str) -> Command,
) -> Result<Run> {
    let (mut program, port) = flood(bench, kind, count)?;
    let recorder = start_measured(recorder(&port).arg("-o").arg(output))?;
    let started = Instant::now();
    ensure!(program.status()?.success(), "the flood failed");
    let ended = Instant::now();
    let usage = wait_with_usage(recorder)?;
    let saving_seconds = ended.elapsed().as_secs_f64();
    ensure!(events_in(output)? == count, "`{}` lacks events", output.display());
    Ok(Run {
        cpu_seconds: usage.cpu_seconds,
        peak_megabytes: usage.peak_megabytes,
        program_seconds: (ended - started).as_secs_f64(),
        saving_seconds,
        file_megabytes: fs::metadata(output)?.len() as f64 / 1e6,
    })
}

/// Counts the flood's own events, so that a recorder cannot win by losing some.
pub fn events_in(trace: &Path) -> Result<u64> {
    use tracy_trace::Record;
    let mut events = 0;
    let mut is_own_plot = false;
    tracy_trace::for_each(fs::File::open(trace)?, |record| match record {
        Record::Plot(plot) => is_own_plot = plot.kind == tracy_trace::records::Plot::USER,
        Record::PlotPoint(_) => events += u64::from(is_own_plot),
        Record::ZoneEnd(end) => events += u64::from(end.time >= 0),
        Record::Message(message) => events += u64::from(message.source == 0),
        Record::Allocation(block) => events += u64::from(block.lifetime >= 0),
        _ => {}
    })?;
    Ok(events)
}
