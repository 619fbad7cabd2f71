//! Snapshots of what the commands print, and of their exit statuses.

use crate::released::projects::with_projects;
use crate::released::replay::{self, Ending};
use crate::released::sandbox::Sandbox;

/// Compares a transcript with `output/NAME.snap`.
macro_rules! assert_output {
    ($name:literal, $transcript:expr) => {
        insta::with_settings!(
            { snapshot_path => "output", prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!($name, $transcript) }
        )
    };
}

const COMMANDS: &str = "run test bench record bundle report diff view convert recover check doctor \
                        install link list uninstall which exec completions";

#[test]
#[cfg_attr(windows, ignore = "the released store holds scripts for a Unix shell")]
fn help() {
    let sandbox = Sandbox::new();
    let mut transcript = sandbox.transcript(&[
        "cargo-tracy tracy --help",
        "tracy-capture --help",
        "tracy-csvexport --help",
        "tracy-csvexport --version",
        "TRACY_TOOLS_HOME=store tracy-profiler --help",
    ]);
    for command in COMMANDS.split(' ') {
        transcript += &sandbox.transcript(&[&format!("tracy-tools {command} --help")]);
    }
    assert_output!("help", transcript);
}

#[test]
fn usage_errors() {
    let transcript = Sandbox::new().transcript(&[
        "tracy-tools reprot",
        "cargo-tracy tracy report",
        "tracy-tools report game.tracy --fromat json",
        "tracy-tools report game.tracy --format xml",
        "tracy-tools report game.tracy --from soon",
        "tracy-tools report game.tracy --from 2s --to 1s",
        "tracy-tools report game.tracy --format json --tree",
        "tracy-tools report game.tracy -o game.tracy",
        "tracy-tools diff game.tracy game.tracy --fail-above many",
        "tracy-tools record",
        "tracy-tools record --max-size big -- true",
        "tracy-tools record --connect 127.0.0.1:1 -- true",
        "tracy-tools run --repeat 0",
        "tracy-tools run --gui --repeat 2",
        "tracy-tools convert game.tracy --to 0.9.1 -o old.tracy",
        "tracy-tools install --tools hammer",
        "tracy-tools which hammer",
        "tracy-tools which capture --tracy latest",
        "tracy-capture",
        "tracy-capture --tracy",
        "tracy-capture -o new.tracy -p many",
        "tracy-csvexport",
        "tracy-csvexport --nope game.tracy",
    ]);
    assert_output!("usage_errors", transcript);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the snapshot has Linux's errors and folders")]
fn failures() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "This is not a trace, nor a part of one.\n");
    sandbox.write("empty.tracy", "");
    sandbox.write("cut.tracy", &sandbox.read("game.tracy")[..3000]);
    sandbox.write("future.json", r#"{"tracy_timings": 999}"#);
    sandbox.write_script("cmake", "echo cmake version 4.0.0");
    let transcript = sandbox.transcript(&[
        "tracy-tools report absent.tracy",
        "tracy-tools report notes.txt",
        "tracy-tools report empty.tracy",
        "tracy-tools report cut.tracy",
        "tracy-tools convert protocol-83.tracy.partial --to 0.13.1 -o out",
        "tracy-tools report future.json",
        "tracy-tools report timings.json --tree",
        "tracy-tools report timings.json --format chrome",
        "tracy-tools report timings.json -o notes.txt/report.json",
        "tracy-tools report game.tracy --thread nobody",
        "tracy-tools diff timings.json store",
        "tracy-tools convert cut.tracy --to 0.12.2 -o old.tracy",
        "tracy-tools recover notes.txt -o new.tracy",
        "tracy-tools recover absent.partial -o new.tracy",
        "tracy-tools record -- ./absent",
        "tracy-tools record --sampler client -- true",
        "tracy-tools exec merge",
        "CMAKE=$ROOT/cmake tracy-tools install 0.13.1",
        "tracy-tools link absent",
        "tracy-tools uninstall 0.13.1",
        "tracy-capture -o game.tracy",
        "tracy-capture -o notes.txt/new.tracy",
        "tracy-csvexport cut.tracy",
    ]);
    assert_output!("failures", transcript);
}

#[test]
fn report() {
    let transcript = Sandbox::new().transcript(&[
        "tracy-tools report game.tracy",
        "tracy-tools report timings.json",
        "tracy-tools report timings.json --format csv",
        "tracy-tools report timings.json --format folded",
        "tracy-tools report timings.json --format html",
    ]);
    assert_output!("report", transcript);
}

/// The trace's warnings are the same each time, so only stdout is shown.
fn stdout_transcript(lines: &[&str]) -> String {
    let sandbox = Sandbox::new();
    let show = |line: &&str| format!("$ {line}\n{}\n", sandbox.run(line).exits(0).stdout);
    lines.iter().map(show).collect()
}

#[test]
fn report_options() {
    let transcript = stdout_transcript(&[
        "tracy-tools report game.tracy --tree",
        "tracy-tools report game.tracy --sort count --top 3",
        "tracy-tools report game.tracy --thread WORK",
        "tracy-tools report game.tracy --filter PHYS",
        "COLUMNS=50 tracy-tools report game.tracy --top 2",
    ]);
    assert_output!("report_options", transcript);
}

#[test]
fn exports() {
    let transcript = stdout_transcript(&[
        "tracy-tools report game.tracy --format csv",
        "tracy-tools report game.tracy --format folded",
        "tracy-tools report game.tracy --format folded --stacks zones",
        "tracy-tools report game.tracy --format folded --stacks gpu",
        "tracy-tools report game.tracy --format chrome",
    ]);
    assert_output!("exports", transcript);
}

#[test]
fn report_json() {
    let transcript = stdout_transcript(&["tracy-tools report game.tracy --format json"]);
    assert_output!("report_json", transcript);
}

#[test]
fn diff() {
    let mut transcript = Sandbox::new().transcript(&[
        "tracy-tools diff game.tracy game-slower.tracy --fail-above 50 --top 4",
        "tracy-tools diff timings.json timings.json --format json",
        "tracy-tools diff timings.json game.tracy --fail-above 5 --top 2",
    ]);
    transcript += &stdout_transcript(&[
        "tracy-tools diff game-slower.tracy game.tracy --format markdown --top 4",
    ]);
    assert_output!("diff", transcript);
}

#[test]
fn convert_and_recover() {
    let transcript = Sandbox::new().transcript(&[
        "tracy-tools convert game.tracy --to 0.11.0 -o old.tracy",
        "tracy-tools convert old.tracy --to 0.15.0 -o old.tracy",
        "tracy-tools recover mistakes.tracy.partial -o mistakes.tracy",
    ]);
    assert_output!("convert_and_recover", transcript);
}

#[test]
fn record() {
    let sandbox = Sandbox::new();
    let line = "tracy-tools record --connect 127.0.0.1:$PORT -o new.tracy --no-summary";
    let ran = replay::record(&sandbox, line, Ending::Disconnect);
    let on_windows = format!(" Note that {}.", tracy_record::EXIT_ON_WINDOWS);
    assert_eq!(ran.stderr.contains(&on_windows), cfg!(windows));
    assert_output!("record", sandbox.show(line, &ran).replace(&on_windows, ""));
}

#[test]
fn csvexport() {
    let transcript = Sandbox::new().transcript(&[
        "tracy-csvexport game.tracy",
        "tracy-csvexport --self -s; -f PHYS -t50 game.tracy",
        "tracy-csvexport -u -p -c -f load game.tracy",
        "tracy-csvexport --gpu game.tracy",
        "tracy-csvexport --messages game.tracy",
    ]);
    assert_output!("csvexport", transcript);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the snapshot has Linux's errors and folders")]
fn store() {
    let transcript = Sandbox::new().transcript(&[
        "tracy-tools list",
        "tracy-tools list --format json",
        "tracy-tools which capture",
        "TRACY_TOOLS_HOME=store tracy-tools list",
        "TRACY_TOOLS_HOME=store tracy-tools which -v capture",
        "TRACY_TOOLS_HOME=store tracy-tools which -v capture --tracy 0.13.0",
        "TRACY_TOOLS_HOME=store tracy-tools which profiler game.tracy",
        "TRACY_TOOLS_HOME=store tracy-tools exec --tracy 0.12.2 update a b",
        "TRACY_TOOLS_HOME=store tracy-tools view --tracy 0.13.1",
        "TRACY_TOOLS_HOME=store tracy-tools install",
        "TRACY_TOOLS_HOME=other tracy-tools link store/v1/0.13.1/tracy-capture.JZPkMO",
        "TRACY_TOOLS_HOME=store tracy-tools uninstall 0.13.1 --tools profiler",
        "TRACY_TOOLS_HOME=store tracy-tools uninstall 0.14.0",
    ]);
    assert_output!("store", transcript);
}

const CHECKS: [&str; 12] = [
    "cd good; tracy-tools check",
    "cd good; tracy-tools check --tracy 0.15.0",
    "cd good; CARGO=$ROOT/failing-cargo tracy-tools check",
    "cd none; tracy-tools check",
    "cd two; tracy-tools check",
    "cd members; tracy-tools check",
    "cd pair; tracy-tools check",
    "cd exposed; tracy-tools check",
    "cd asked; tracy-tools check",
    "cd invalid; tracy-tools check",
    "cd newer; tracy-tools check",
    "cd unknown; tracy-tools check",
];

#[test]
fn check() {
    let sandbox = with_projects();
    let mut transcript = sandbox.transcript(&CHECKS);
    transcript += &sandbox.transcript(&[
        "cd none; tracy-tools run --sampler client",
        "cd two; tracy-tools run",
        "cd asked; tracy-tools run",
        "cd two; tracy-tools which capture",
        "cd asked; tracy-csvexport --version",
        "cd two; tracy-tools check --fix --locked",
        "cd two; tracy-tools check --fix",
        "cd asked; tracy-tools check --fix",
    ]);
    assert_output!("check", transcript);
}

/// Each document is shown on one line.
#[test]
fn check_json() {
    let sandbox = with_projects();
    let mut transcript = String::new();
    for line in CHECKS.into_iter().chain(["cd pair; tracy-tools check --fix"]) {
        let line = format!("{line} --format json");
        let mut ran = sandbox.run(&line);
        ran.stdout = format!("{}\n", ran.json());
        transcript += &sandbox.show(&line, &ran);
    }
    assert_output!("check_json", transcript);
}
