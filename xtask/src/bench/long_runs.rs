//! What `--keep-last` and `--live` cost beside a plain recording, and the memory of `merge` and `crop`.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::context::Bench;
use super::disk_use::{DiskUse, Kept};
use super::figure::Figure;
use super::measure::{Usage, start_measured, wait_with_usage};
use super::recorder::{EVENTS, events_in, flood, record_built_in};

/// Of the `steady` flood.
const ZONES_A_SECOND: u64 = 2_000_000;
const STEADY_ROUNDS: usize = 5;
/// A flood is brief, and in five rounds even two plain recordings differ by 7%.
const FLOOD_ROUNDS: usize = 25;
/// What still counts as the same.
const SAME: f64 = 1.1;
const MAX_MEGABYTES: f64 = 100.0;

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let mut figures = bounds(bench)?;
    figures.extend(cpu(
        bench,
        "steady",
        "10 s",
        STEADY_ROUNDS,
        &[("--keep-last=1s", 1.2), ("--live", 1.1)],
    )?);
    figures.extend(cpu(
        bench,
        "zones",
        "a flood",
        FLOOD_ROUNDS,
        &[("--keep-last=10s", 1.2), ("--live", 1.1)],
    )?);
    figures.extend(splicing(bench)?);
    Ok(figures)
}

fn tools(bench: &Bench) -> Command {
    let mut command = Command::new(bench.release.join("tracy-tools"));
    command.current_dir(bench.scratch.path());
    command
}

fn record(bench: &Bench, kind: &str, count: u64, flag: Option<&str>) -> Result<(Usage, Kept)> {
    let (mut program, port) = flood(bench, kind, count);
    let address = format!("127.0.0.1:{port}");
    let recorder = start_measured(
        tools(bench).args(["record", "--connect", &address, "-o", "long.tracy"]).args(flag),
    )?;
    let mut program = program.spawn()?;
    let mut disk = DiskUse::default();
    while program.try_wait()?.is_none() {
        disk.observe(recorder.id(), bench.scratch.path())?;
        std::thread::sleep(Duration::from_millis(20));
    }
    let usage = wait_with_usage(recorder)?;
    let least = if flag == Some("--keep-last=1s") { ZONES_A_SECOND * 9 / 10 } else { count };
    ensure!(
        events_in(&bench.scratch.path().join("long.tracy"))? >= least,
        "the trace lacks events"
    );
    Ok((usage, disk.late_mean()))
}

fn bounds(bench: &Bench) -> Result<Vec<Figure>> {
    let for_seconds =
        |seconds: u64| record(bench, "steady", seconds * ZONES_A_SECOND, Some("--keep-last=1s"));
    let (short, short_disk) = for_seconds(6)?;
    let (long, long_disk) = for_seconds(60)?;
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

/// Each flag comes with its target.
fn cpu(
    bench: &Bench,
    kind: &str,
    what: &str,
    rounds: usize,
    flags: &[(&str, f64)],
) -> Result<Vec<Figure>> {
    let mut plain = Vec::new();
    let mut flagged = vec![Vec::new(); flags.len()];
    for _ in 0..rounds {
        plain.push(record(bench, kind, EVENTS, None)?.0.cpu_seconds);
        for ((flag, _), times) in flags.iter().zip(&mut flagged) {
            times.push(record(bench, kind, EVENTS, Some(flag))?.0.cpu_seconds);
        }
    }
    // What the host takes for new pages varies by more than the targets allow, and only ever adds time.
    let least = |times: Vec<f64>| times.into_iter().fold(f64::INFINITY, f64::min);
    let plain = least(plain);
    let figure = |(&(flag, at_most), times)| {
        Figure::ratio(
            &format!("{flag}: CPU time in {what}, of plain recording"),
            least(times),
            plain,
            "s",
            at_most,
        )
    };
    Ok(flags.iter().zip(flagged).map(figure).collect())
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
