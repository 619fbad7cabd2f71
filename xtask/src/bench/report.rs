//! Reports on a large trace, beside only decompressing it on one thread.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::measure::{median, wait_with_usage};
use super::recorder::{EVENTS, with_ours, with_upstream};
use super::{Bench, Figure};

const ROUNDS: usize = 9;
const MAX_MEGABYTES: f64 = 64.0;

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let mut figures = Vec::new();
    for (whose, (_, trace)) in [
        ("our", with_ours(bench, "zones", EVENTS)?),
        ("upstream's", with_upstream(bench, "zones", EVENTS)?),
    ] {
        let (mut rival, mut text, mut html, mut peak) = (Vec::new(), Vec::new(), Vec::new(), 0f64);
        for _ in 0..ROUNDS {
            rival.push(seconds_to_decompress(&trace)?);
            for (format, times) in [("text", &mut text), ("html", &mut html)] {
                let (seconds, megabytes) = report(bench, &trace, format)?;
                times.push(seconds);
                peak = peak.max(megabytes);
            }
        }
        let rival = median(rival);
        figures.extend([
            Figure::ratio(
                &format!("report: text of {whose} trace, of decompressing it"),
                median(text),
                rival,
                "s",
                1.0,
            ),
            Figure::ratio(
                &format!("report: HTML of {whose} trace, of decompressing it"),
                median(html),
                rival,
                "s",
                1.5,
            ),
            Figure::new(
                format!("report: peak MB, {whose} 20 million zones"),
                peak,
                MAX_MEGABYTES,
                "",
            ),
        ]);
    }
    let (seconds, peak) = report(bench, &with_ours(bench, "zones", 10 * EVENTS)?.1, "html")?;
    figures.push(Figure::new(
        "report: peak MB, 200 million zones",
        peak,
        MAX_MEGABYTES,
        format!("{seconds:.1} s"),
    ));

    let trace = bench.scratch.path().join("example.tracy");
    let mut example = Command::new(bench.release.join("tracy-tools"));
    let ran = example
        .args(["run", "--package", "raytracer", "-o"])
        .arg(&trace)
        .current_dir(&bench.repo.root)
        .output()?;
    ensure!(ran.status.success(), "the example failed:\n{}", String::from_utf8_lossy(&ran.stderr));
    figures.push(Figure::new(
        "report: MB of the example's heatmap",
        fs::metadata(trace.with_extension("html"))?.len() as f64 / 1e6,
        1.0,
        "",
    ));
    Ok(figures)
}

/// Wall seconds and peak megabytes.
fn report(bench: &Bench, trace: &Path, format: &str) -> Result<(f64, f64)> {
    let mut command = Command::new(bench.release.join("tracy-tools"));
    command
        .arg("report")
        .arg(trace)
        .args(["--format", format])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let started = Instant::now();
    let usage = wait_with_usage(command.spawn()?)?;
    Ok((started.elapsed().as_secs_f64(), usage.peak_megabytes))
}

/// With the same zstd as the reader's, into one reused buffer.
fn seconds_to_decompress(trace: &Path) -> Result<f64> {
    let started = Instant::now();
    let file = fs::read(trace)?;
    let mut streams = (0..file[5]).map(|_| Decoder::new()).collect::<Result<Vec<_>, _>>()?;
    let (mut rest, mut plain, mut turn) = (&file[6..], vec![0; 1 << 16], 0);
    while let Some((size, after)) = rest.split_first_chunk() {
        let block;
        (block, rest) = after
            .split_at_checked(u32::from_le_bytes(*size) as usize)
            .context("the trace is cut short")?;
        streams[turn].run(&mut InBuffer::around(block), &mut OutBuffer::around(&mut plain[..]))?;
        turn = (turn + 1) % streams.len();
    }
    Ok(started.elapsed().as_secs_f64())
}
