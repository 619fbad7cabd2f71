//! `--live` without a terminal.

use super::service;
use crate::support::{Running, record};

pub const TITLE: &str = "── Live";

pub fn hot_line() -> String {
    let line = include_str!("../programs/service.cpp")
        .lines()
        .position(|line| line.contains("the hot line"));
    format!("service.cpp:{}", line.unwrap() + 1)
}

#[test]
fn without_a_terminal_there_are_plain_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder = Running::start(
        record(folder.path(), &["--live", "--keep-last=1s", "--no-summary", &service(), "0"])
            .env("COLUMNS", "70"),
    );
    for text in ["Live at 2 s", "request", "Frame: mean"] {
        recorder.wait_for_output(text);
    }
    // It comes from the built-in sampler.
    if cfg!(target_os = "linux") {
        recorder.wait_for_output(&hot_line());
    }
    let blocks = recorder.stderr();
    assert!(!blocks.contains(['\x1b', '\r']) && !recorder.stdout().contains(TITLE));
    assert!(
        blocks
            .lines()
            .skip_while(|line| !line.starts_with(TITLE))
            .all(|line| line.chars().count() <= 70),
        "{blocks}"
    );
    recorder.interrupt();
    recorder.finish().says("Saved service.tracy");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "uses the built-in sampler, which only Linux has")]
fn a_program_without_lines_shows_its_functions() {
    let folder = tempfile::tempdir().unwrap();
    let mut recorder = Running::start(&mut record(
        folder.path(),
        &["--live", "--no-summary", "sh", "-c", "while :; do :; done"],
    ));
    recorder.wait_for_output("Function");
    recorder.signal("TERM");
    let blocks = recorder.finish().stderr;
    assert!(blocks.lines().any(|line| line.contains("%  ") && line.contains("sh ")), "{blocks}");
}
