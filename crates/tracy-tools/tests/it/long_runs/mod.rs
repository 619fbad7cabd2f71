//! Programs that run for long, and several at once: the flight recorder, the live view, `crop` and `merge`.

mod crop;
mod flight;
mod live;
mod merge;
// A Linux pseudo-terminal.
#[cfg(target_os = "linux")]
mod panel;
// SIGUSR1, and the built-in sampler.
#[cfg(target_os = "linux")]
mod signal;
#[cfg(target_os = "linux")]
mod terminal;

use std::fs::File;
use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::Value;
use test_support::{Contents, builder_with_every_event};
use tracy_builder::Coverage;
use tracy_trace::FileVersion;

use crate::support::{program, run, tools};

fn service_of(version: &str) -> String {
    // Other tests have compiled that client already.
    program("service", version, &["TRACY_FIBERS"])
}

fn service() -> String {
    service_of("0.15.0")
}

fn write_every_event(path: &Path, version: FileVersion) {
    let trace = builder_with_every_event(version).finish(Coverage::ToProgramEnd);
    trace.save(&mut File::create(path).unwrap()).unwrap();
}

fn report(folder: &Path, arguments: &[&str]) -> Value {
    run(tools(folder, &["report", "--format=json"]).args(arguments)).exits(0).json()
}

/// The ids of the service's requests in a trace, of which none may be missing in between.
#[track_caller]
fn requests(trace: &Contents) -> RangeInclusive<u64> {
    let id_in = |line: &String| line.split_once("text=\"id=")?.1.split('"').next()?.parse().ok();
    let mut ids: Vec<u64> = trace.lines.keys().filter_map(id_in).collect();
    ids.sort_unstable();
    let all = ids[0]..=ids[ids.len() - 1];
    assert_eq!(ids, Vec::from_iter(all.clone()));
    all
}

/// All that the service did at its start.
#[track_caller]
fn assert_has_what_lasts(trace: &Contents) {
    // A client on Windows reads only PDB files, which MinGW does not write.
    let caller = if cfg!(windows) { "" } else { "main" };
    for parts in [
        &["zone", "whole run |", "text=\"from the start\""][..],
        &["zone \"keeper\" keeping |"],
        &["allocation \"arena\" size=4096 live=true", caller],
        &["lock", "gate", "kind=1"],
        &["plot setting", "value=42"],
    ] {
        assert_eq!(
            trace.count(parts),
            1,
            "{parts:?} in {:#?}",
            Vec::from_iter(
                trace.lines.keys().filter(|line| line.starts_with(&parts[0][..4])).take(20)
            )
        );
    }
    assert_eq!(trace.count(&["zone", "???"]), 0);
}
