//! The instrument crates cannot depend on `tracy-trace`, so each has its own copy of a convention.

use std::fs;
use std::path::Path;

use tracy_trace::Warning;
use tracy_trace::conventions::{
    CUDA_FILE, SNAPSHOT_VERSION, SNAPSHOT_VERSION_FIELD, ZonePlot, ZonePlotKind, is_profiler_thread,
};

/// Every line of Rust under `folder` that is not a comment.
fn code_lines(folder: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            lines.extend(code_lines(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(path).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            lines.extend(code.map(String::from));
        }
    }
    lines
}

#[track_caller]
fn assert_written_once(package: &str, code: &str) {
    let source = test_support::workspace_root().join("crates").join(package).join("src");
    let copies = code_lines(&source).iter().filter(|line| line.contains(code)).count();
    assert_eq!(copies, 1, "{package} must have `{code}` on exactly one line");
}

#[test]
fn the_cuda_crate_writes_warnings_as_they_are_read() {
    let template = Warning::new("{code}", "{message}").to_app_info();
    assert_written_once("tracy-instrument-cuda", &format!("{template:?}"));
}

#[test]
fn the_cuda_crate_names_its_file_and_its_thread_as_reports_expect() {
    assert_written_once("tracy-instrument-cuda", &format!("c{CUDA_FILE:?}"));
    assert_written_once("tracy-instrument-cuda", "\"Tracy CUDA\"");
    assert!(is_profiler_thread("Tracy CUDA") && !is_profiler_thread("Tracy demo"));
}

#[test]
fn the_instrument_crate_names_plots_as_they_are_parsed() {
    for kind in [ZonePlotKind::Latency, ZonePlotKind::Saved] {
        let plot = ZonePlot { kind, name: "{name}".into(), file: "{file}".into(), line: 7 };
        let template = plot.to_string().replace('7', "{line}");
        assert_written_once("tracy-instrument", &format!("{template:?}"));
    }
}

#[test]
fn the_instrument_crate_marks_snapshots_as_they_are_read() {
    let field = format!(r#"\"{SNAPSHOT_VERSION_FIELD}\": {{FORMAT_VERSION}}"#);
    assert_written_once("tracy-instrument", &field);
    assert_written_once("tracy-instrument", &format!("FORMAT_VERSION: u32 = {SNAPSHOT_VERSION};"));
}

#[test]
fn a_zone_plot_keeps_separators_inside_its_parts() {
    let plot = ZonePlot {
        kind: ZonePlotKind::Saved,
        name: "a @ b ns: c".into(),
        file: r"C:\a.rs".into(),
        line: 12,
    };
    assert_eq!(plot.to_string(), r"saved ns: a @ b ns: c @ C:\a.rs:12");
    assert_eq!(ZonePlot::parse(&plot.to_string()), Some(plot));
    for ordinary in ["latency", "waited ns: a @ a.rs:1", "saved ns: a", "saved ns: a @ a.rs:x"] {
        assert_eq!(ZonePlot::parse(ordinary), None);
    }
}
