//! The built-in recorder beside upstream's capture program, each connecting to a flood of events.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::context::Bench;
use super::figure::Figure;
use super::measure::{median, start_measured, wait_with_usage};

pub const EVENTS: u64 = 20_000_000;
const MAX_MEGABYTES: f64 = 100.0;
const ROUNDS: usize = 3;

#[derive(Clone, Copy)]
pub struct Run {
    cpu_seconds: f64,
    peak_megabytes: f64,
    program_seconds: f64,
    saving_seconds: f64,
    file_megabytes: f64,
}

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let mut figures = compare_with_upstream(bench)?;
    figures.extend(peak_memory(bench)?);
    Ok(figures)
}

fn compare_with_upstream(bench: &Bench) -> Result<Vec<Figure>> {
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for _ in 0..ROUNDS {
        theirs.push(record_upstream(bench, "zones", EVENTS)?.0);
        ours.push(record_built_in(bench, "zones", EVENTS)?.0);
    }
    let median_of = |runs: &[Run], pick: fn(&Run) -> f64| median(runs.iter().map(pick).collect());
    let ratio = |name, pick, unit, at_most| {
        Figure::ratio(name, median_of(&ours, pick), median_of(&theirs, pick), unit, at_most)
    };
    let mut figures = vec![
        ratio("recorder: CPU time, of upstream's", |run| run.cpu_seconds, "s", 0.5),
        ratio(
            "recorder: program's end to saved file, of upstream's",
            |run| run.saving_seconds,
            "s",
            1.0,
        ),
        ratio(
            "recorder: program's run time, of that with upstream",
            |run| run.program_seconds,
            "s",
            1.0,
        ),
        ratio("recorder: file size, of upstream's", |run| run.file_megabytes, "MB", 1.2),
    ];
    let [peak, their_peak] = [&ours, &theirs].map(|runs| median_of(runs, |run| run.peak_megabytes));
    figures.push(Figure::new(
        "recorder: peak MB, 20 million zones",
        peak,
        MAX_MEGABYTES,
        format!("upstream {their_peak:.0} MB"),
    ));
    Ok(figures)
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
    let path = bench.scratch.path().join(format!("ours-{kind}-{count}.tracy"));
    let run = record(bench, kind, count, &path, |port| {
        let mut recorder = Command::new(bench.release.join("tracy-tools"));
        recorder.args(["record", "--no-summary", "--connect", &format!("127.0.0.1:{port}")]);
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
pub fn flood(bench: &Bench, kind: &str, count: u64) -> (Command, String) {
    let source = bench.repo.root.join("xtask/src/bench/flood.cpp");
    let mut program =
        Command::new(test_support::compile_with_client(source, tracy_versions::pinned(), &[]));
    let port = test_support::free_port().to_string();
    program
        .args([kind, &count.to_string()])
        .env("TRACY_PORT", &port)
        .env("TRACY_NO_EXIT", "1")
        .env("TRACY_NO_SYS_TRACE", "1");
    (program, port)
}

fn record(
    bench: &Bench,
    kind: &str,
    count: u64,
    output: &Path,
    recorder: impl Fn(&str) -> Command,
) -> Result<Run> {
    let (mut program, port) = flood(bench, kind, count);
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
