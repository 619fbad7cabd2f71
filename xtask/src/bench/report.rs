//! Reports on a large trace, beside only decompressing it on one thread.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use test_support::Browser;
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::context::Bench;
use super::figure::Figure;
use super::measure::{median, start_measured, wait_with_usage};
use super::pages;
use super::recorder::{EVENTS, record_built_in, record_upstream};

const ROUNDS: usize = 9;
const MAX_MEGABYTES: f64 = 64.0;
const MAX_PAGE_MEGABYTES: f64 = 5.0;
/// What browsers call a long task.
const MAX_DRAWING_MS: f64 = 50.0;
/// Zooms in on the middle of the run and out again. Reading a pixel makes the browser finish each drawing.
const ZOOM: &str = "route('#timeline'), Math.max(...Array.from({length: 120}, (_, step) => {
    const start = performance.now();
    timeline.zoom(step < 60 ? 0.8 : 1.25);
    timeline.draw();
    timeline.tracks[0].canvas.getContext('2d').getImageData(0, 0, 1, 1);
    return performance.now() - start;
}))";

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let (_, our_trace) = record_built_in(bench, "zones", EVENTS)?;
    let (_, upstream_trace) = record_upstream(bench, "zones", EVENTS)?;
    let mut figures = Vec::new();
    figures.extend(compare_with_decompressing(bench, "our", &our_trace)?);
    figures.extend(compare_with_decompressing(bench, "upstream's", &upstream_trace)?);
    figures.extend(page_figures("20 million zones", &our_trace)?);
    figures.extend(huge_trace(bench)?);
    // The most that a timeline has whole.
    let whole = pages::paths(bench, 3_333)?;
    report(bench, &whole, "html")?;
    figures.extend(page_figures("100,000 nested zones", &whole)?);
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
        ratio("text", text, 0.8),
        ratio("HTML", html, 1.5),
        Figure::new(format!("report: peak MB, {whose} 20 million zones"), peak, MAX_MEGABYTES, ""),
    ])
}

fn huge_trace(bench: &Bench) -> Result<[Figure; 3]> {
    let (_, trace) = record_built_in(bench, "zones", 10 * EVENTS)?;
    let (seconds, peak) = report(bench, &trace, "html")?;
    let detail = format!("{seconds:.1} s");
    let [size, drawing] = page_figures("200 million zones", &trace)?;
    Ok([
        Figure::new("report: peak MB, 200 million zones", peak, MAX_MEGABYTES, detail),
        size,
        drawing,
    ])
}

/// The size of the page beside a trace, and the longest that its timeline takes to draw while it is zoomed.
fn page_figures(what: &str, trace: &Path) -> Result<[Figure; 2]> {
    let page = trace.with_extension("html");
    let megabytes = fs::metadata(&page)?.len() as f64 / 1e6;
    let size =
        Figure::new(format!("report: MB of the page, {what}"), megabytes, MAX_PAGE_MEGABYTES, "");
    let name = format!("report: longest zoom step in ms, {what}");
    if test_support::find_chromium().is_none() {
        return Ok([size, Figure::not_run(&name, MAX_DRAWING_MS, test_support::CHROMIUM_HINT)]);
    }
    let mut browser = Browser::start();
    browser.open(&page);
    let longest = browser.eval(ZOOM).as_f64().context("the timeline did not draw")?;
    Ok([size, Figure::new(name, longest, MAX_DRAWING_MS, "")])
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
