use std::fs;

use test_support::trace_of;

use crate::support::{Package, run, tools};

#[test]
fn a_zone_that_is_a_fifth_slower_fails_and_the_same_program_passes() {
    let folder = tempfile::tempdir().unwrap();
    let here = folder.path();
    for (side, physics) in
        [("base", [100, 102, 99]), ("same", [101, 98, 100]), ("slow", [121, 119, 120])]
    {
        fs::create_dir(here.join(side)).unwrap();
        for (number, ms) in physics.into_iter().enumerate() {
            let zones =
                [(0, "draw", "a.rs:1", 90_000_000), (1, "physics", "a.rs:2", ms * 1_000_000)];
            fs::write(here.join(format!("{side}/{number}.tracy")), trace_of(&zones)).unwrap();
        }
    }
    let diff = |line: &str| run(tools(here, &["diff"]).args(line.split(' ')));
    for sides in ["base slow", "base/0.tracy slow/0.tracy"] {
        let failed = diff(&format!("{sides} --fail-above 5")).exits(1).says("`physics` at a.rs:2");
        assert!(!failed.stderr.contains("draw") && failed.stdout.contains("REGRESSION"));
        diff(sides).exits(0);
        diff(&format!("{sides} --fail-above 25%")).exits(0);

        diff(&format!("{} --fail-above 5", sides.replace("slow", "same"))).exits(0);
    }
    assert_eq!(diff("base slow --fail-above 5 --format json").exits(1).json()["regressed"], true);
    diff("base slow --fail-above 5 -o out.md").exits(1);
    assert!(fs::read_to_string(here.join("out.md")).unwrap().starts_with("### "));

    diff("base slow --fail-above 5 --min-share 90").exits(1).says("all zones together");
    diff("base slow --fail-above nan").exits(2);
    diff("base slow -o base/0.tracy").exits(2).says("is the trace itself");
    diff("base .").exits(1).says("holds no `.tracy` file");
    fs::write(here.join("other.tracy"), trace_of(&[])).unwrap();
    diff("base other.tracy --fail-above 5").exits(1).says("nothing to judge");
    fs::write(here.join("slow/cut.tracy"), "").unwrap();
    diff("base slow -o out.md").exits(1).says("cut.tracy");
    assert!(fs::read_to_string(here.join("out.md")).unwrap().contains("physics"));
}

#[test]
fn repeated_runs_replace_an_earlier_set_only_when_all_succeed() {
    let main = r#"fn main() -> std::process::ExitCode {
        tracy_instrument::zone!("work");
        (std::env::args().count() as u8 - 1).into()
    }"#;
    let package = Package::instrumented("repeated", &[("src/main.rs", main)]);
    let repeat = |rest: &str| {
        run(package
            .tools(&["run", "--features", "tracy", "-o", "runs", "--repeat"])
            .args(rest.split(' ')))
    };
    let runs = || {
        run(&mut package.tools(&["diff", "runs", "runs", "--format", "json"])).exits(0).json()["base"]["run_count"].clone()
    };
    assert_eq!(repeat("3").exits(0).says("run 3 of 3").stdout, "");
    repeat("2 -- exit with three").exits(3).says("were not replaced");
    assert_eq!(runs(), 3);
    repeat("2").exits(0);
    assert_eq!(runs(), 2);
    fs::write(package.root.join("runs/mine.tracy"), "").unwrap();
    repeat("2").exits(1).says("mine.tracy");
    repeat("0").exits(2);
}
