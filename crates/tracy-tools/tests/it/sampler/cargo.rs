//! Cargo projects that have no client.

use std::process::Command;

use super::place::restricted;
use crate::support::{Package, Ran, run};

const HOT: &str = "#[inline(never)]
pub fn grind() -> u64 {
    (0..150_000_000).fold(1u64, |sum, step| std::hint::black_box(sum.wrapping_mul(31) ^ step)) // the hot line
}
";

fn program(name: &str, more: &[(&str, &str)]) -> Package {
    let main = format!(
        "{HOT}fn main() {{ println!(\"{{}}\", grind() > 0 && cfg!(needed)); }}\n#[test] fn grinds() {{ grind(); }}"
    );
    let manifest =
        "[profile.release]\nstrip = true\ndebug = false\n[lints.rust]\nunexpected_cfgs = 'allow'\n";
    Package::new(name, manifest, &[&[("src/main.rs", &*main)], more].concat())
}

#[track_caller]
fn assert_leads_with_the_hot_line(ran: &Ran) {
    let mut table = ran.stderr.lines().skip_while(|line| !line.starts_with("Hottest lines"));
    assert!(table.nth(2).is_some_and(|first| first.contains("src/main.rs:3")), "{ran:?}");
    assert!(!ran.stderr.contains("warning"), "{ran:?}");
}

#[test]
fn an_inlined_closure_is_named_after_the_function_that_has_it() {
    let package = program("closure", &[]);
    run(&mut package.tools(&["run", "-o", "out.tracy"])).exits(0);
    let report = run(&mut package.tools(&["report", "out.tracy", "--format", "folded"])).exits(0);
    assert!(report.stdout.contains("closure::grind::{"), "{report:?}");
}

#[test]
fn run_test_and_bench_print_the_hottest_line_of_an_untouched_project() {
    let package =
        program("untouched", &[("benches/hot.rs", &format!("{HOT}fn main() {{ grind(); }}"))]);
    package.append("Cargo.toml", "[[bench]]\nname = 'hot'\nharness = false\n");
    for refused in ["", "perf"] {
        let ran =
            run(&mut restricted(refused, &package.tools(&["run", "-o", "out.tracy"]))).exits(0);
        assert_leads_with_the_hot_line(&ran);
    }
    let ran = run(&mut package.tools(&["test", "--bins", "-o", "traces"])).exits(0);
    assert_leads_with_the_hot_line(&ran.says("test-untouched.tracy"));
    run(&mut package.tools(&["bench", "--bench", "hot", "-o", "traces"]))
        .exits(0)
        .says("Saved traces/bench-hot.tracy");
}

#[test]
fn flags_that_strip_are_left_out_and_the_others_kept() {
    for (name, flags) in [
        ("stripped", "[target.'cfg(unix)']\nrustflags = ['--cfg', 'needed', '-Cstrip=symbols']"),
        ("linked", "[build]\nrustflags = '-C link-arg=-s --cfg needed -C debuginfo=0'"),
    ] {
        let package = program(name, &[(".cargo/config.toml", flags)]);
        let ran = run(package.tools(&["run", "-o", "out.tracy"]).env_remove("RUSTFLAGS")).exits(0);
        assert_eq!(ran.stdout, "true\n");
        assert_leads_with_the_hot_line(&ran);
    }
}

#[test]
fn a_bundle_records_in_the_version_that_it_was_made_for() {
    let package = program("handed-over", &[]);
    run(&mut package.tools(&["bundle", "-o", ".", "--tracy", "0.13.1"])).exits(0);
    let receiver = tempfile::tempdir().unwrap();
    let script = r#"tar xf "$0"/*.tar.gz && */record.sh"#;
    run(Command::new("sh").args(["-c", script]).arg(&package.root).current_dir(&receiver)).exits(0);
    let trace = receiver.path().join("handed-over.tracy");
    let report = run(package.tools(&["report", "--format", "json"]).arg(trace)).exits(0).json();
    assert_eq!(
        (&report["tracy_version"], &report["hot_lines"][0]["line"]),
        (&"0.13.1".into(), &3.into())
    );
}

#[test]
fn a_feature_that_would_add_zones_is_named() {
    let library = test_support::workspace_root().join("crates/tracy-instrument");
    let manifest = format!(
        "[dependencies]\ntracy-instrument.path = {library:?}\n[features]\nzones = ['tracy-instrument/tracy']\n"
    );
    let package = Package::new("optional-client", &manifest, &[("src/main.rs", "fn main() {}")]);
    run(&mut package.tools(&["run", "-o", "out.tracy"]))
        .exits(0)
        .says("`--features zones` adds one");
}

#[test]
fn where_nothing_can_sample_it_stops_before_it_builds() {
    let package = Package::new("plain", "", &[("src/main.rs", "this does not compile")]);
    let ran = run(&mut restricted("perf,ptrace", &package.tools(&["run"])))
        .exits(1)
        .says("refuses `ptrace`");
    assert!(!ran.says("tracy-instrument").stderr.contains("Compiling"));
    run(&mut package.tools(&["run", "--sampler", "client"])).exits(1).says("has no Tracy client");
}
