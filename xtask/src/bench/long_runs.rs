//! What `--keep-last` and `--live` cost beside a plain recording, and the memory of `merge` and `crop`.

use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::context::Bench;
use super::disk_use::{DiskUse, Kept};
use super::figure::Figure;
use super::measure::{Usage, median, start_measured, wait_with_usage};
use super::recorder::{EVENTS, events_in, flood, record_built_in};

/// Of the `steady` flood.
const ZONES_A_SECOND: u64 = 2_000_000;
/// Each round has two pairs of recordings.
const STEADY_ROUNDS: usize = 3;
const FLOOD_ROUNDS: usize = 11;
const MAX_ERROR: f64 = 1.03;
/// What still counts as the same.
const SAME: f64 = 1.1;
const MAX_MEGABYTES: f64 = 100.0;

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let mut figures = bounds(bench)?;
    for (kind, flag, at_most) in [
        ("steady", "--keep-last=1s", 1.2),
        ("zones", "--keep-last=10s", 1.2),
        ("steady", "--live", 1.1),
        ("zones", "--live", 1.1),
    ] {
        let (ratio, detail) = cpu(bench, kind, Some(flag))?;
        let name = format!("{flag}: CPU time, of plain recording, {kind}");
        figures.push(Figure::new(name, ratio, at_most, detail));
    }
    let (ratio, detail) = cpu(bench, "zones", None)?;
    let name = "the method's error: two plain recordings' CPU times";
    figures.push(Figure::new(name, ratio.max(1.0 / ratio), MAX_ERROR, detail));
    figures.extend(splicing(bench)?);
    Ok(figures)
}

fn tools(bench: &Bench) -> Command {
    let mut command = Command::new(bench.release.join("tracy-tools"));
    command.current_dir(bench.scratch.path());
    command
}

/// A flood that is being recorded.
struct Recording {
    program: Child,
    recorder: Child,
    trace: PathBuf,
    least_events: u64,
}

impl Recording {
    fn start(
        bench: &Bench,
        name: &str,
        kind: &str,
        count: u64,
        flag: Option<&str>,
    ) -> Result<Self> {
        let (mut program, port) = flood(bench, kind, count)?;
        let address = format!("127.0.0.1:{port}");
        let recorder = start_measured(
            tools(bench).args(["record", "--connect", &address, "-o", name]).args(flag),
        )?;
        let least_events =
            if flag == Some("--keep-last=1s") { ZONES_A_SECOND * 9 / 10 } else { count };
        Ok(Self {
            program: program.spawn()?,
            recorder,
            trace: bench.scratch.path().join(name),
            least_events,
        })
    }
}

/// Checks the traces only once all have ended, so that the reading disturbs none.
fn finish<const N: usize>(recordings: [Recording; N]) -> Result<Vec<Usage>> {
    let mut usages = Vec::new();
    let mut traces = Vec::new();
    for Recording { mut program, recorder, trace, least_events } in recordings {
        program.wait()?;
        usages.push(wait_with_usage(recorder)?);
        traces.push((trace, least_events));
    }
    for (trace, least_events) in traces {
        ensure!(events_in(&trace)? >= least_events, "the trace lacks events");
    }
    Ok(usages)
}

fn keep_last_second(bench: &Bench, seconds: u64) -> Result<(Usage, Kept)> {
    let count = seconds * ZONES_A_SECOND;
    let mut recording =
        Recording::start(bench, "long.tracy", "steady", count, Some("--keep-last=1s"))?;
    let mut disk = DiskUse::default();
    while recording.program.try_wait()?.is_none() {
        disk.observe(recording.recorder.id(), bench.scratch.path())?;
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok((finish([recording])?.remove(0), disk.late_mean()))
}

fn bounds(bench: &Bench) -> Result<Vec<Figure>> {
    let (short, short_disk) = keep_last_second(bench, 6)?;
    let (long, long_disk) = keep_last_second(bench, 60)?;
    let describe =
        |kept: Kept| format!("{:.2} s of the stream ({:.1} MB)", kept.seconds, kept.megabytes);
    Ok(vec![
        Figure::ratio(
            "--keep-last=1s: peak memory in 60 s, of that in 6 s",
            long.peak_megabytes,
            short.peak_megabytes,
            "MB",
            SAME,
        ),
        Figure::new(
            "--keep-last=1s: disk in 60 s, of that in 6 s",
            long_disk.seconds / short_disk.seconds,
            SAME,
            format!("{} against {}", describe(long_disk), describe(short_disk)),
        ),
    ])
}

/// The CPU time with `flag`, of that of a plain recording. A shared host's speed changes from one second to the next
/// by more than the targets allow, so the two run side by side.
fn cpu(bench: &Bench, kind: &str, flag: Option<&str>) -> Result<(f64, String)> {
    let second_of_first = |first, second| -> Result<f64> {
        let start = |name, flag| Recording::start(bench, name, kind, EVENTS, flag);
        let usages = finish([start("first.tracy", first)?, start("second.tracy", second)?])?;
        Ok(usages[1].cpu_seconds / usages[0].cpu_seconds)
    };
    let rounds = if kind == "steady" { STEADY_ROUNDS } else { FLOOD_ROUNDS };
    let mut ratios = Vec::new();
    for _ in 0..rounds {
        // Each starts first once.
        ratios.push((second_of_first(None, flag)? / second_of_first(flag, None)?).sqrt());
    }
    ratios.sort_by(f64::total_cmp);
    let detail = format!("{rounds} rounds, from {:.2} to {:.2}", ratios[0], ratios[rounds - 1]);
    Ok((median(ratios), detail))
}

fn splicing(bench: &Bench) -> Result<Vec<Figure>> {
    let (_, trace) = record_built_in(bench, "zones", EVENTS)?;
    let output = bench.scratch.path().join("spliced.tracy");
    let measure = |name: &str, command: &mut Command, zones: u64| {
        let usage = wait_with_usage(start_measured(command.arg("-o").arg(&output))?)?;
        ensure!(events_in(&output)? == zones, "{name}: the trace lacks events");
        let detail = format!("{:.1} s of CPU time", usage.cpu_seconds);
        Ok(Figure::new(name, usage.peak_megabytes, MAX_MEGABYTES, detail))
    };
    Ok(vec![
        measure(
            "crop: peak MB, 20 million zones",
            tools(bench).arg("crop").arg(&trace).arg("--to=1h"),
            EVENTS,
        )?,
        measure(
            "merge: peak MB, twice 20 million zones",
            tools(bench).arg("merge").args([&trace, &trace]),
            2 * EVENTS,
        )?,
    ])
}
