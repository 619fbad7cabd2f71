//! How often `run --against` is wrong, while a competing load comes and goes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::cmd;

use super::context::Bench;
use super::figure::Figure;
use super::measure::median;

const PROGRAM: &str = include_str!("gate_program.rs");
const ROUNDS: u64 = 100_000;
const ROUNDS_IN_SOURCE: &str = "100_000";
/// By how many percent `parse` is slowed down, in how many comparisons, and how many of those may be wrong.
const TRIALS: [(u64, usize, usize); 3] = [(0, 40, 1), (20, 20, 1), (10, 20, 5)];
/// The load is on and off in turn for these times, which no length of a run keeps step with.
const LOAD_MS: [u64; 7] = [1300, 400, 2900, 700, 200, 1900, 1100];

struct Project<'a> {
    bench: &'a Bench<'a>,
    root: PathBuf,
}

/// What one comparison came to.
struct Outcome {
    /// The zones that it failed for.
    failed: Vec<String>,
    runs: f64,
    seconds: f64,
}

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let project = Project::create(bench)?;
    let is_over = AtomicBool::new(false);
    let started = Instant::now();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism()?.get() {
            scope.spawn(|| compete(started, &is_over));
        }
        let figures = TRIALS.into_iter().map(|trial| project.try_out(trial)).collect();
        is_over.store(true, Relaxed);
        figures
    })
}

/// Keeps a core busy whenever the load is on. All that share `started` switch together.
fn compete(started: Instant, is_over: &AtomicBool) {
    let mut until = started;
    for (phase, ms) in
        LOAD_MS.into_iter().cycle().enumerate().take_while(|_| !is_over.load(Relaxed))
    {
        until += Duration::from_millis(ms);
        if phase % 2 == 1 {
            std::thread::sleep(until.saturating_duration_since(Instant::now()));
        }
        while Instant::now() < until {}
    }
}

impl<'a> Project<'a> {
    fn create(bench: &'a Bench) -> Result<Self> {
        let root = bench.scratch.path().join("gate");
        let library = bench.repo.root.join("crates/tracy-instrument");
        let manifest = format!(
            "[workspace]\n[package]\nname = 'gate'\nedition = '2024'\n\
             [dependencies]\ntracy-instrument.path = {library:?}\n[features]\ntracy = ['tracy-instrument/tracy']\n"
        );
        fs::create_dir_all(root.join("src"))?;
        fs::write(root.join("Cargo.toml"), manifest)?;
        fs::write(root.join("src/main.rs"), PROGRAM)?;
        let git = || {
            cmd!(bench.repo.sh, "git -C {root} -c user.name=bench -c user.email=bench@localhost")
                .quiet()
        };
        git().args(["init", "--quiet"]).run()?;
        git().args(["add", "."]).run()?;
        git().args(["commit", "--quiet", "--no-gpg-sign", "--message=base"]).run()?;
        Ok(Self { bench, root })
    }

    fn try_out(&self, (percent, count, max_wrong): (u64, usize, usize)) -> Result<Figure> {
        let rounds = ROUNDS * (100 + percent) / 100;
        fs::write(
            self.root.join("src/main.rs"),
            PROGRAM.replace(ROUNDS_IN_SOURCE, &rounds.to_string()),
        )?;
        let outcomes = (0..count).map(|_| self.compare()).collect::<Result<Vec<_>>>()?;
        let expected: &[&str] = if percent == 0 { &[] } else { &["gate::parse"] };
        let wrong = outcomes.iter().filter(|outcome| outcome.failed != expected).count();
        let name = match percent {
            0 => format!("Gate: false alarms in {count} comparisons"),
            _ => format!("Gate: misses of a {percent}% slowdown in {count} comparisons"),
        };
        let runs = median(outcomes.iter().map(|outcome| outcome.runs).collect());
        let most = outcomes.iter().map(|outcome| outcome.runs).fold(0.0, f64::max);
        let seconds = median(outcomes.iter().map(|outcome| outcome.seconds).collect());
        let detail = format!("median {runs} runs of each side in {seconds:.0} s; at most {most}");
        Ok(Figure::new(name, wrong as f64, max_wrong as f64, detail))
    }

    fn compare(&self) -> Result<Outcome> {
        let started = Instant::now();
        let mut command = Command::new(self.bench.release.join("tracy-tools"));
        command.args(["run", "--against", "HEAD", "--fail-above", "5", "--format", "json"]);
        let output = command.current_dir(&self.root).env_remove("CARGO_TARGET_DIR").output()?;
        let report: Value = serde_json::from_slice(&output.stdout).with_context(|| {
            format!("the gate gave no verdict: {}", String::from_utf8_lossy(&output.stderr))
        })?;
        let zones = report["zones"].as_array().into_iter().flatten();
        let mut failed: Vec<String> = zones
            .filter(|zone| zone["verdict"] == "regression")
            .map(|zone| zone["name"].as_str().unwrap_or_default().into())
            .collect();
        if failed.is_empty() && report["regressed"] == true {
            failed.push("all zones together".into());
        }
        ensure!(
            output.status.success() == failed.is_empty(),
            "the gate's status belies its verdict"
        );
        let runs = report["new"]["run_count"].as_f64().context("no count of runs")?;
        Ok(Outcome { failed, runs, seconds: started.elapsed().as_secs_f64() })
    }
}
