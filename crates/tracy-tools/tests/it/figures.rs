//! Real programs whose true figures are known, from the recording to the report.

use std::fs;

use serde_json::{Value, json};
use test_support::{Browser, Sampling};

use crate::support::{Package, Ran, program, program_source, record, release, run, tools};

const MS: u64 = 1_000_000;
/// The newest release whose client can sample without tracefs.
const SAMPLING_RELEASE: &str = "0.12.2";

struct Folder(tempfile::TempDir);

impl Folder {
    /// With `a.tracy` in it.
    fn recorded(mode: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.record("a.tracy", &[mode]);
        folder
    }

    fn record(&self, trace: &str, arguments: &[&str]) {
        // The defines are those of other tests, whose client is compiled already.
        let figures = program("figures", SAMPLING_RELEASE, &["TRACY_FIBERS"]);
        let flags = ["-o", trace, "--sampler", "client", &figures];
        run(record(self.0.path(), &flags).args(arguments)).exits(0);
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        run(&mut tools(self.0.path(), arguments))
    }

    fn json(&self, flags: &[&str]) -> Value {
        self.run(&[&["report", "a.tracy", "--format", "json"], flags].concat()).exits(0).json()
    }
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_zone_after_too_many_paths_is_shown_and_judged() {
    let folder = Folder::recorded("late");
    let tree = folder.run(&["report", "a.tracy", "--tree"]).exits(0).stdout;
    assert!(tree.lines().any(|line| line.ends_with("1  solve")), "{tree}");

    folder.record("b.tracy", &["late", "slower"]);
    folder.run(&["diff", "a.tracy", "b.tracy", "--fail-above", "100"]).exits(1).says("`solve`");
    let mut piped = std::process::Command::new("sh");
    piped.args(["-c", r#"cat b.tracy | "$0" diff a.tracy /dev/stdin"#]);
    piped.arg(env!("CARGO_BIN_EXE_tracy-tools")).current_dir(folder.0.path());
    run(&mut piped).exits(1).says("save the trace to a file");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the samples that a client takes on Linux")]
fn work_outside_any_zone_is_part_of_the_run() {
    let folder = Folder::recorded("unmarked");
    let whole = folder.json(&[]);
    assert!(whole["duration_ns"].as_u64().unwrap() > 300 * MS, "{whole}");
    let can_sample = Sampling::probe(release(SAMPLING_RELEASE).protocol) == Sampling::Works;
    assert_eq!(whole["hot_lines"][0]["from"] == "samples", can_sample);
    assert!(whole["hot_lines"][0]["share"].as_f64().unwrap() < 1.1, "{whole}");

    // Whether samples have times is up to the kernel.
    let part = folder.json(&["--from", "1ms"]);
    let is_explained = part["warnings"].to_string().contains("untimed-samples");
    assert_eq!(part["sample_count"] == 0 && can_sample, is_explained, "{part}");
}

#[test]
fn a_range_holds_older_memory_and_takes_times_on_either_clock() {
    let folder = Folder::recorded("level");
    let whole = folder.json(&[]);
    assert!(whole["duration_ns"].as_u64().unwrap() >= 499 * MS, "{whole}");

    let peak_at = whole["pools"][0]["peak_at_ns"].as_u64().unwrap();
    let part = folder.json(&["--from", &format!("{peak_at}ns")]);
    let pool = &part["pools"][0];
    assert_eq!([&pool["peak_bytes"], &pool["allocation_count"]], [70_000_500, 1]);

    let exported = format!("{}ns", peak_at + whole["origin_ns"].as_u64().unwrap());
    assert_eq!(folder.json(&["--from", &exported, "--time-origin", "client"]), part);
    folder.run(&["report", "a.tracy", "--time-origin", "client"]).exits(2).says("`--from`");
    folder.run(&["report", "a.tracy", "--format=csv", "--to=5ms"]).exits(0).says("to 5 ms");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses Chromium, which is set up only on Linux")]
fn a_spike_is_drawn_thin() {
    let folder = Folder::recorded("spike");
    let mut browser = Browser::start();
    browser.open(&folder.0.path().join("a.html"));
    for view in ["plots", "memory"] {
        // The share of the chart's width in which the curve is above half its height, and the curve's top.
        let drawn = browser.eval(&format!(
            "(() => {{
                route('#{view}');
                const area = document.querySelector('#{view} .area');
                const width = area.ownerSVGElement.viewBox.baseVal.width;
                const xs = [...Array(1000).keys()].map(n => (n + 0.5) / 1000 * width);
                return [xs.filter(x => area.isPointInFill(new DOMPoint(x, 500))).length / 1000, area.getBBox().y];
            }})()"
        ));
        assert!(drawn[0].as_f64().unwrap() < 0.2 && drawn[1] == 0, "{view}: {drawn}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "the client reads only PDB files, which MinGW does not write")]
fn a_leak_through_operator_new_goes_to_its_caller() {
    let source = fs::read_to_string(program_source("figures")).unwrap();
    let line = 1 + source.lines().position(|line| line.ends_with("// the leak")).unwrap();
    let leak = &Folder::recorded("leak").json(&[])["pools"][0]["never_freed"][0];
    assert_eq!([&leak["line"], &leak["count"]], [line, 300]);
}

#[test]
#[cfg_attr(wine, ignore = "Wine 8 cannot give a client its call stack")]
fn a_leak_inside_the_standard_library_goes_to_its_caller() {
    let main = r#"use tracy_instrument::memory::Allocator;
#[global_allocator]
static HEAP: Allocator = Allocator::new(std::alloc::System).with_stack(62);
fn main() {
    for id in 0..300 {
        std::hint::black_box(format!("player {id}")).leak();
    }
}
"#;
    let package = Package::instrumented("leaky", &[("src/main.rs", main)]);
    run(&mut package.tools(&["run", "-o", "a.tracy"])).exits(0);
    let report = run(&mut package.tools(&["report", "a.tracy", "--format=json"])).exits(0).json();
    let leaks = report["pools"][0]["never_freed"].as_array().unwrap().iter();
    let placed = leaks.filter(|leak| !leak["line"].is_null());
    let placed: Value = placed.map(|leak| json!([leak["line"], leak["count"]])).collect();
    assert_eq!(placed, json!([[6, 300]]));
}
