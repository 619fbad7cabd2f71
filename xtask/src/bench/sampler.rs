//! The built-in sampler beside `perf`, on programs that have no client. All runs without root's privileges.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use test_support::{Contents, SampledStack, sampled_stacks};
use xshell::cmd;

use super::context::Bench;
use super::figure::Figure;
use super::measure::{median, start_measured, wait_with_usage};

const TURNS: usize = 31;
/// `perf report` takes seconds.
const REPORT_TURNS: usize = 3;
const SHORT_ROUNDS: u32 = 2000;
const MAX_MEGABYTES: f64 = 150.0;
const METHODS: [&str; 2] = ["perf", "ptrace"];
/// An ordinary user gets no kernel stacks, and newer kernels refuse one who does not say `--user-callchains`.
const PERF_RECORD: [&str; 8] =
    ["perf", "record", "-F", "1000", "--call-graph", "dwarf", "--user-callchains", "--"];

struct Programs<'a> {
    bench: &'a Bench<'a>,
    planted: String,
    /// The example without its zones. It is Rust, and keeps every core busy.
    raytracer: String,
}

struct Times {
    program: f64,
    /// From the program's end to the command's.
    finish: f64,
}

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let programs = Programs::build(bench)?;
    let mut figures = Vec::new();
    let rounds = SHORT_ROUNDS.to_string();
    figures.extend(programs.speed("C", &[&programs.planted, "split", &rounds])?);
    figures.extend(programs.speed("Rust", &[&programs.raytracer])?);
    for method in METHODS {
        figures.extend(programs.memory_and_accuracy(method)?);
    }
    Ok(figures)
}

impl<'a> Programs<'a> {
    fn build(bench: &'a Bench) -> Result<Self> {
        let source = bench.repo.root.join("xtask/src/bench/planted.c");
        let planted = bench.scratch.path().join("planted");
        cmd!(bench.repo.sh, "cc -O2 -g {source} -o {planted}").quiet().run()?;
        let target = test_support::tools_dir().join("sampled-example");
        let build = bench.repo.cargo().args([
            "build",
            "--quiet",
            "--locked",
            "--release",
            "--package=raytracer",
        ]);
        build
            .arg("--config=profile.release.debug='limited'")
            .arg("--target-dir")
            .arg(&target)
            .run()?;
        let text = |path: PathBuf| path.to_string_lossy().into();
        Ok(Self {
            bench,
            planted: text(planted),
            raytracer: text(target.join("release/raytracer")),
        })
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(test_support::restrict());
        command.arg("privileges").args(words).current_dir(self.bench.scratch.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    fn tools(&self) -> String {
        self.bench.release.join("tracy-tools").to_string_lossy().into()
    }

    fn time(&self, profiler: &[&str], program: &[&str]) -> Result<Times> {
        let words = [profiler, &[&self.planted, "time", "dates"], program].concat();
        ensure!(self.command(&words).status()?.success(), "`{}` failed", words.join(" "));
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64();
        let dates = fs::read_to_string(self.bench.scratch.path().join("dates"))?;
        let (start, end) = dates.split_once(' ').context("the program wrote no dates")?;
        let end: f64 = end.parse()?;
        Ok(Times { program: end - start.parse::<f64>()?, finish: now - end })
    }

    fn speed(&self, language: &str, program: &[&str]) -> Result<Vec<Figure>> {
        let slowdown = format!("sampler: run time of {language}, of that under perf");
        let latency = format!("sampler: end of {language} to printed lines, of perf's");
        let has_perf = self.command(&["perf", "--version"]).status()?.success();
        let tools = self.tools();
        let ours = |method| [&tools, "record", "-o", "out.tracy", "--sampler", method, "--"];
        let mut profilers = vec![Vec::new(), ours("perf").into(), ours("ptrace").into()];
        profilers.extend(has_perf.then(|| PERF_RECORD.into()));
        let mut times: [Vec<Times>; 4] = Default::default();
        for turn in 0..TURNS {
            // Each takes every place in the order.
            for at in (0..profilers.len()).map(|at| (at + turn) % profilers.len()) {
                times[at].push(self.time(&profilers[at], program)?);
            }
        }
        let [alone, with_events, with_ptrace, with_perf] = &times;
        let ratio = |one: &[Times], other: &[Times]| {
            median(one.iter().zip(other).map(|(one, other)| one.program / other.program).collect())
        };
        let finish = |times: &[Times]| median(times.iter().map(|times| times.finish).collect());
        let seconds = median(alone.iter().map(|times| times.program).collect());
        let mut figures = vec![Figure::new(
            format!("sampler: run time of {language} through ptrace, of that alone"),
            ratio(with_ptrace, alone),
            1.1,
            format!("{seconds:.2} s alone"),
        )];
        if !has_perf {
            let why = "`perf` is not installed";
            figures.extend([
                Figure::not_run(&slowdown, 1.0, why),
                Figure::not_run(&latency, 0.5, why),
            ]);
            return Ok(figures);
        }
        let detail = format!(
            "{:.3} against {:.3} of that alone",
            ratio(with_events, alone),
            ratio(with_perf, alone)
        );
        figures.push(Figure::new(slowdown, ratio(with_events, with_perf), 1.0, detail));
        let report =
            ["perf", "report", "--stdio", "--no-children", "-g", "none", "--sort", "srcline"];
        let [report_seconds] = super::measure::wall_times([self.command(&report)], REPORT_TURNS)?;
        figures.push(Figure::ratio(
            &latency,
            finish(with_events),
            finish(with_perf) + report_seconds,
            "s",
            0.5,
        ));
        Ok(figures)
    }

    /// Returns the peak memory in MB.
    fn record(&self, method: &str, program: &[&str]) -> Result<f64> {
        let tools = self.tools();
        let words =
            [&[&tools, "record", "-o", "out.tracy", "--sampler", method, "--"], program].concat();
        Ok(wait_with_usage(start_measured(&mut self.command(&words))?)?.peak_megabytes)
    }

    fn stacks(&self) -> Vec<SampledStack> {
        sampled_stacks(&Contents::read(self.bench.scratch.path().join("out.tracy")))
    }

    fn memory_and_accuracy(&self, method: &str) -> Result<Vec<Figure>> {
        let rust_megabytes = self.record(method, &[&self.raytracer])?;
        let rust_stacks = self.stacks();
        let short = self.record(method, &[&self.planted, "split", &SHORT_ROUNDS.to_string()])?;
        let long =
            self.record(method, &[&self.planted, "split", &(10 * SHORT_ROUNDS).to_string()])?;
        let stacks = self.stacks();

        let percent = |stacks: &[SampledStack], holds: &dyn Fn(&SampledStack) -> bool| {
            100.0 * stacks.iter().filter(|stack| holds(stack)).count() as f64 / stacks.len() as f64
        };
        let shares = [60.0, 30.0, 10.0].map(|planted| {
            let mut lines = include_str!("planted.c").lines().zip(1..);
            let line = lines
                .find(|(text, _)| text.ends_with(&format!("/* {planted} */")))
                .map_or(0, |(_, at)| at);
            (planted, percent(&stacks, &|stack| stack.calls.contains(&("split".into(), line))))
        });
        let worst =
            shares.iter().map(|(planted, found)| (planted - found).abs()).fold(0.0, f64::max);
        let cut = [&stacks, &rust_stacks].map(|stacks| percent(stacks, &|stack| !stack.is_whole()));
        let name = |what| format!("sampler, {method}: {what}");
        Ok(vec![
            Figure::new(
                name("peak MB"),
                rust_megabytes.max(long),
                MAX_MEGABYTES,
                format!("{long:.0} for C, {rust_megabytes:.0} for Rust"),
            ),
            Figure::ratio(&name("peak at ten times the length"), long, short, "MB", 1.1),
            Figure::new(
                name("points off the planted 60/30/10"),
                worst,
                3.0,
                format!("{:.1?}", shares.map(|(_, found)| found)),
            ),
            Figure::new(
                name("% of stacks short of their thread's start"),
                cut[0].max(cut[1]),
                1.0,
                format!("{cut:.2?} for C and Rust"),
            ),
        ])
    }
}
