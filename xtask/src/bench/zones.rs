//! What one zone costs, with `tracy` and with `timings`, beside its baselines in the same process.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::context::Bench;
use super::figure::Figure;

/// Outside the workspace, so that the baselines stay out of its lock file. `tracy` makes the one
/// client loopback-only, and with default features off it does not broadcast.
const MANIFEST: &str = "\
[workspace]
[package]
name = 'zones'
edition = '2024'
[features]
timings = ['tracy-instrument/timings']
tracy = ['tracy-instrument/tracy', 'dep:tracing', 'dep:tracing-subscriber', 'dep:tracing-tracy']
[dependencies]
tracing = { version = '0.1', default-features = false, optional = true }
tracing-subscriber = { version = '0.3', default-features = false, optional = true }
tracing-tracy = { version = '0.12', default-features = false, features = ['enable'], optional = true }
";

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let timings = figures(&mut Command::new(build(bench, "timings")?))?;
    let tracy = recorded(bench, build(bench, "tracy")?)?;
    let ratio = |name, [ours, baseline]: [f64; 2], at_most| {
        Figure::ratio(name, ours, baseline, "ns", at_most)
    };
    let alone = [timings["zone"], timings["reads"]];
    let together = [timings["shared_zone"], timings["shared_reads"]];
    Ok(vec![
        ratio("zones: tracy, of tracy_client::span!", [tracy["zone"], tracy["span"]], 1.05),
        ratio("zones: tracy, of a tracing-tracy span", [tracy["zone"], tracy["tracing"]], 0.12),
        ratio("zones: timings, of two timer reads", alone, 2.0),
        ratio("zones: timings, two threads on one site, of two timer reads", together, 2.0),
        // Two threads may share a core's units, which slows the bare reads just as much.
        Figure::ratio(
            "zones: timings, that ratio with two threads, of with one",
            together[0] / together[1],
            alone[0] / alone[1],
            "times the reads",
            1.1,
        ),
        Figure::new(
            "zones: timings, allocations after the first visit",
            timings["allocations"],
            0.0,
            "in a million zones",
        ),
    ])
}

fn build(bench: &Bench, feature: &str) -> Result<PathBuf> {
    let repo = bench.repo;
    let project = test_support::tools_dir().join("zones-bench");
    let library = serde_json::to_string(&repo.root.join("crates/tracy-instrument"))?;
    let manifest = project.join("Cargo.toml");
    repo.sh.write_file(&manifest, format!("{MANIFEST}tracy-instrument.path = {library}\n"))?;
    repo.sh.write_file(project.join("src/main.rs"), include_str!("zones_program.rs"))?;
    repo.sh.write_file(project.join("Cargo.lock"), repo.read("Cargo.lock")?)?;
    let cargo = repo.cargo().args(["build", "--release", "--features", feature]);
    let target = project.join("target");
    cargo.arg("--manifest-path").arg(manifest).arg("--target-dir").arg(&target).run()?;
    Ok(target.join("release/zones"))
}

/// With a recorder connected, the client reuses its queue's memory, as it does in real use.
fn recorded(bench: &Bench, program: PathBuf) -> Result<BTreeMap<String, f64>> {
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
fn figures(program: &mut Command) -> Result<BTreeMap<String, f64>> {
    let output = program.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the zones benchmark failed");
    let figure = |line: &str| {
        let (name, value) = line.split_once(' ').context("a figure has no value")?;
        Ok((name.to_owned(), value.parse()?))
    };
    String::from_utf8(output.stdout)?.lines().map(figure).collect()
}
