//! What one zone costs, with `tracy` and with `timings`, beside its baselines in the same process.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::context::Bench;
use super::figure::Figure;
use super::measure::{median, range};
use super::rust_programs::build;

/// Where a process's stack and heap happen to lie moves its figures by some percent, however long it measures.
const PROCESSES: usize = 11;

/// Nanoseconds by name, from one process.
type Figures = BTreeMap<String, f64>;

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let program = build(bench, "zones", "timings")?;
    let timings: Vec<_> =
        (0..PROCESSES).map(|_| figures(&mut Command::new(&program))).collect::<Result<_>>()?;
    let program = build(bench, "zones", "tracy")?;
    let tracy: Vec<_> = (0..PROCESSES).map(|_| recorded(bench, &program)).collect::<Result<_>>()?;

    let each = |runs: &[Figures], name: &str| Vec::from_iter(runs.iter().map(|run| run[name]));
    let ratios = |runs: &[Figures], ours: &str, baseline: &str| {
        Vec::from_iter(runs.iter().map(|run| run[ours] / run[baseline]))
    };
    let ratio = |name: &str, runs: &[Figures], ours, baseline, at_most| {
        let [ours_ns, baseline_ns] = [ours, baseline].map(|name| median(each(runs, name)));
        let detail = format!("{ours_ns:.1} against {baseline_ns:.1} ns");
        Figure::of_rounds(format!("zones: {name}"), ratios(runs, ours, baseline), at_most, &detail)
    };
    let error = ratios(&tracy, "other_span", "span");
    let of_alone = range(&ratios(&timings, "beside_thread", "alone"));
    Ok(vec![
        ratio("tracy, of tracy_client::span!", &tracy, "zone", "span", 1.05),
        Figure::new(
            "zones: one span! of another, off by, which is the method's error",
            (median(error.clone()) - 1.0).abs(),
            0.03,
            range(&error),
        ),
        ratio("tracy, of a tracing-tracy span", &tracy, "zone", "tracing", 0.12),
        ratio("timings, of two timer reads", &timings, "zone", "reads", 2.0),
        Figure::of_rounds(
            "zones: timings, two threads on one site, of two timer reads",
            each(&timings, "beside_thread"),
            2.0,
            "in the measuring thread",
        ),
        // Two virtual cores may be one real one. A second process then slows a zone too, and shares no memory.
        Figure::of_rounds(
            "zones: timings, two threads on one site, of two processes",
            ratios(&timings, "beside_thread", "beside_process"),
            1.1,
            &format!("of one thread alone, {of_alone}"),
        ),
        Figure::new(
            "zones: timings, allocations after the first visit",
            each(&timings, "allocations").iter().sum(),
            0.0,
            "in a million zones of each process",
        ),
    ])
}

/// With a recorder connected, the client reuses its queue's memory, as it does in real use.
fn recorded(bench: &Bench, program: &Path) -> Result<Figures> {
    let port = test_support::free_port().to_string();
    let mut capture =
        Command::new(test_support::upstream_capture(tracy_versions::pinned().protocol))
            .args(["-f", "-a", "127.0.0.1", "-p", &port, "-o"])
            .arg(bench.scratch.path().join("zones-bench.tracy"))
            .stdout(Stdio::null())
            .spawn()?;
    let result =
        figures(Command::new(program).env("TRACY_PORT", port).env("TRACY_NO_SYS_TRACE", "1"));
    capture.kill().and_then(|()| capture.wait())?;
    result
}

/// The program prints `NAME VALUE` lines.
fn figures(program: &mut Command) -> Result<Figures> {
    let output = program.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the zones benchmark failed");
    let figure = |line: &str| {
        let (name, value) = line.split_once(' ').context("a figure has no value")?;
        Ok((name.to_owned(), value.parse()?))
    };
    String::from_utf8(output.stdout)?.lines().map(figure).collect()
}
