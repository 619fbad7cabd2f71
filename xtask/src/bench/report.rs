//! Reports on a large trace, beside only decompressing it on one thread.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::context::Bench;
use super::figure::Figure;
use super::measure::{median, start_measured, wait_with_usage};
use super::recorder::{EVENTS, record_built_in, record_upstream};

const ROUNDS: usize = 9;
const MAX_MEGABYTES: f64 = 64.0;

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let (_, our_trace) = record_built_in(bench, "zones", EVENTS)?;
    let (_, upstream_trace) = record_upstream(bench, "zones", EVENTS)?;
    let mut figures = Vec::new();
    figures.extend(compare_with_decompressing(bench, "our", &our_trace)?);
    figures.extend(compare_with_decompressing(bench, "upstream's", &upstream_trace)?);
    figures.push(peak_memory_on_a_huge_trace(bench)?);
    figures.push(size_of_the_example(bench)?);
    Ok(figures)
}

fn compare_with_decompressing(bench: &Bench, whose: &str, trace: &Path) -> Result<[Figure; 3]> {
    let mut baseline = Vec::new();
    let mut text = Vec::new();
    let mut html = Vec::new();
    let mut peak = 0f64;
    for _ in 0..ROUNDS {
        baseline.push(seconds_to_decompress(trace)?);
        for (format, times) in [("text", &mut text), ("html", &mut html)] {
            let (seconds, megabytes) = report(bench, trace, format)?;
            times.push(seconds);
            peak = peak.max(megabytes);
        }
    }
    let baseline = median(baseline);
    let ratio = |format, times, at_most| {
        let name = format!("report: {format} of {whose} trace, of decompressing it");
        Figure::ratio(&name, median(times), baseline, "s", at_most)
    };
    Ok([
        ratio("text", text, 1.0),
        ratio("HTML", html, 1.5),
        Figure::new(format!("report: peak MB, {whose} 20 million zones"), peak, MAX_MEGABYTES, ""),
    ])
}

fn peak_memory_on_a_huge_trace(bench: &Bench) -> Result<Figure> {
    let (_, trace) = record_built_in(bench, "zones", 10 * EVENTS)?;
    let (seconds, peak) = report(bench, &trace, "html")?;
    let detail = format!("{seconds:.1} s");
    Ok(Figure::new("report: peak MB, 200 million zones", peak, MAX_MEGABYTES, detail))
}

fn size_of_the_example(bench: &Bench) -> Result<Figure> {
    let trace = bench.scratch.path().join("example.tracy");
    let mut example = Command::new(bench.release.join("tracy-tools"));
    let ran = example
        .args(["run", "--package", "raytracer", "-o"])
        .arg(&trace)
        .current_dir(&bench.repo.root)
        .output()?;
    ensure!(ran.status.success(), "the example failed:\n{}", String::from_utf8_lossy(&ran.stderr));
    let megabytes = fs::metadata(trace.with_extension("html"))?.len() as f64 / 1e6;
    Ok(Figure::new("report: MB of the example's heatmap", megabytes, 1.0, ""))
}

/// Wall seconds and peak megabytes.
fn report(bench: &Bench, trace: &Path, format: &str) -> Result<(f64, f64)> {
    let mut command = Command::new(bench.release.join("tracy-tools"));
    command.arg("report").arg(trace).args(["--format", format]);
    let started = Instant::now();
    let usage = wait_with_usage(start_measured(&mut command)?)?;
    Ok((started.elapsed().as_secs_f64(), usage.peak_megabytes))
}

/// With the same zstd as the reader's, into one reused buffer.
fn seconds_to_decompress(trace: &Path) -> Result<f64> {
    let started = Instant::now();
    let file = fs::read(trace)?;
    let mut streams = (0..file[5]).map(|_| Decoder::new()).collect::<Result<Vec<_>, _>>()?;
    let mut rest = &file[6..];
    let mut plain = vec![0; 1 << 16];
    let mut turn = 0;
    while let Some((size, after_size)) = rest.split_first_chunk() {
        let size = u32::from_le_bytes(*size) as usize;
        let (block, after_block) =
            after_size.split_at_checked(size).context("the trace is truncated")?;
        rest = after_block;
        streams[turn].run(&mut InBuffer::around(block), &mut OutBuffer::around(&mut plain[..]))?;
        turn = (turn + 1) % streams.len();
    }
    Ok(started.elapsed().as_secs_f64())
}
