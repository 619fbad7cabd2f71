//! `record` as a test runner, and repeats of suites and commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use test_support::Contents;

use crate::support::{Package, Running, run, tools};

const TESTS: &str = r#"
    #[cfg(test)]
    mod all {
        use std::{env, process::Command};

        #[test] fn parses() { tracy_instrument::zone!("parse"); }
        #[test] fn emits() { tracy_instrument::zone!("emit"); }

        unsafe extern "C" {
            safe fn ___tracy_connected() -> i32;
        }

        #[test] #[ignore]
        fn only_starts_children() {
            // So that the parent is the first client.
            while ___tracy_connected() == 0 { std::thread::sleep(std::time::Duration::from_millis(20)) }
            for test in ["all::parses", "all::emits"] {
                assert!(Command::new(env::current_exe().unwrap()).args(["--exact", test]).status().unwrap().success());
            }
        }
    }

    /// ```
    /// assert_eq!(1 + 1, 2);
    /// ```
    pub fn documented() {}"#;

fn package(name: &str) -> Package {
    let runner = format!(
        "[target.'cfg(all())']\nrunner = [{:?}, 'record', '--sampler=none', '-o', 'traces/', '--']\n",
        env!("CARGO_BIN_EXE_tracy-tools")
    );
    Package::instrumented(name, &[("src/lib.rs", TESTS), (".cargo/config.toml", &runner)])
}

fn cargo(package: &Package, line: &str) -> Command {
    let mut command = Command::new(test_support::cargo());
    command.args(line.split(' ')).current_dir(&package.root);
    command.env("CARGO_TARGET_DIR", test_support::tools_dir().join("nested-target"));
    command
}

/// Each trace's name, with how many `parse` and `emit` zones it has.
fn traces_in(folder: &Path) -> Vec<(String, [u64; 2])> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let describe = |path: PathBuf| {
        let trace = Contents::read(&path);
        (
            path.file_stem().unwrap().to_str().unwrap().to_owned(),
            ["parse", "emit"].map(|name| trace.count(&["zone", name])),
        )
    };
    let mut all = Vec::from_iter(
        paths.filter(|path| path.extension().is_some_and(|own| own == "tracy")).map(describe),
    );
    all.sort();
    all
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only on Linux are a program's children recorded")]
fn each_test_gets_a_trace_of_its_name_and_what_recorded_nothing_gets_none() {
    let package = package("recorded");
    let traces = package.root.join("traces");
    let test = |arguments: &str| {
        run(&mut cargo(&package, &format!("test --features tracy {arguments}"))).exits(0)
    };
    assert!(test("-- --list").stdout.contains("all::parses: test"));
    assert!(!test("--lib -- no_such_test").stderr.contains("Add zones"));
    test("--doc");
    assert_eq!(traces_in(&traces), []);

    let parent = test("--lib -- --ignored --exact all::only_starts_children");
    assert!(!parent.stderr.contains("Add zones"), "{parent:?}");
    let children = traces_in(&traces);
    let [(first, [1, 0]), (second, [0, 1])] = &children[..] else { panic!("{children:?}") };
    assert!(
        first.ends_with(".all-only_starts_children")
            && second.starts_with(&format!("{first}.2-recorded")),
        "{first} {second}"
    );

    // As nextest starts them: at once, and all with the same `-o`.
    let executable =
        parent.stderr.split_once("src/lib.rs (").unwrap().1.split_once(")\n").unwrap().0;
    let start = |(slot, name): (u32, &str)| {
        let mut command = tools(
            &package.root,
            &["record", "-o", "at-once", executable, "--exact", name, "--nocapture"],
        );
        command
            .env("NEXTEST", "1")
            .env("NEXTEST_BINARY_ID", "runner")
            .env("CARGO_MANIFEST_DIR", &package.root);
        Running::start(command.env("NEXTEST_TEST_GLOBAL_SLOT", slot.to_string()))
    };
    for running in [(0, "all::parses"), (40, "all::emits")].map(start) {
        running.finish().exits(0);
    }
    assert_eq!(
        traces_in(&package.root.join("at-once")),
        [("runner.all-emits".into(), [0, 1]), ("runner.all-parses".into(), [1, 0])]
    );
    let diff = run(&mut tools(&package.root, &["diff", "at-once", "at-once", "--format", "json"]))
        .exits(0)
        .json();
    assert_eq!(diff["executables"].as_array().unwrap().len(), 2);

    // Two recorders must not compete for one program.
    fs::remove_dir_all(&traces).unwrap();
    run(&mut package.tools(&["test", "-o", "own"])).exits(0);
    assert_eq!(traces_in(&package.root.join("own")), [("test-recorded".into(), [1, 1])]);
    assert!(!traces.exists());
}

#[test]
#[ignore = "needs cargo-nextest"]
fn two_tests_give_two_named_traces_with_nextest() {
    let package = package("next");
    run(&mut cargo(&package, "nextest run --features tracy --test-threads 2")).exits(0);
    assert_eq!(
        traces_in(&package.root.join("traces")),
        [("next.all-emits".into(), [0, 1]), ("next.all-parses".into(), [1, 0])]
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn a_suites_repeats_are_paired_summed_and_replaced_as_a_whole() {
    let test = |zone| format!("#[test] fn it() {{ tracy_instrument::zone!({zone:?}); }}");
    let package = Package::instrumented(
        "repeated-suite",
        &[("src/lib.rs", ""), ("tests/one.rs", &test("parse")), ("tests/two.rs", &test("emit"))],
    );
    let tools = |line: &str| run(&mut package.tools(&Vec::from_iter(line.split(' '))));
    tools("test --repeat 2 -o runs --sampler none").exits(0);
    let runs = package.root.join("runs");
    assert_eq!(
        traces_in(&runs.join("test-two")),
        [("run-1".into(), [0, 1]), ("run-2".into(), [0, 1])]
    );

    tools("test -o single --sampler none").exits(0);
    let diff = tools("diff single runs --format json").exits(0).json();
    let zones = diff["zones"].as_array().unwrap().iter();
    let mut names =
        Vec::from_iter(zones.map(|zone| format!("{} {}", zone["executable"], zone["name"])));
    names.sort();
    assert_eq!(names, [r#""test-one" "parse""#, r#""test-two" "emit""#]);

    let sum = tools("report runs --format json").exits(0).json();
    assert_eq!([&sum["run_count"], &sum["zone_count"], &sum["zones"][0]["count"]], [4, 4, 2]);
    assert!(tools("report runs/test-one").exits(0).stdout.contains("The sum of 2 runs"));
    tools("report runs --slowest").exits(2).says("run-1.tracy");
    tools("report runs -o runs/test-one/run-2.tracy").exits(2).says("is the trace itself");
    tools("report runs --format html").exits(0).says("all-runs.html");

    tools("test --repeat 1 -o runs --test two --sampler none").exits(0);
    assert_eq!(
        Vec::from_iter(fs::read_dir(&runs).unwrap().map(|entry| entry.unwrap().file_name())),
        ["test-two"]
    );
    tools("record --repeat 1 -o runs/test-mine true").exits(0);
    tools("test --repeat 1 -o runs").exits(1).says("test-mine/run-1.tracy` would be mixed");
    fs::remove_dir_all(runs.join("test-mine")).unwrap();
    tools("test --repeat 1 -o runs --sampler none no_such_test")
        .exits(1)
        .says("no run recorded anything");
    assert_eq!(traces_in(&runs.join("test-two")), [("run-1".into(), [0, 1])]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn every_repeat_of_a_command_reads_the_whole_input_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input"), "text ").unwrap();
    let input = fs::File::open(folder.path().join("input")).unwrap();
    let ran = run(tools(folder.path(), &["record", "--repeat", "3", "cat"]).stdin(input)).exits(0);
    assert_eq!(ran.stdout, "text text text ");
    assert_eq!(traces_in(&folder.path().join("cat-runs")).len(), 3);
}
