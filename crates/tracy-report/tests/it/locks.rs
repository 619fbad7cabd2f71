use std::time::Duration;

use serde_json::Value;
use tracy_builder::{Builder, Coverage, Location, LockAction, LockKind};
use tracy_report::{Options, Profile};
use tracy_trace::FileVersion;

use crate::planted::{ORIGIN, Planted, report};

#[test]
fn a_range_counts_its_part_of_each_wait_and_hold() {
    let mut builder = Builder::new(tracy_builder::Options::new(b"game", FileVersion::NEWEST));
    let thread = builder.thread(1);
    let location = builder.location(Location { function: b"queue", ..Location::default() });
    let lock = builder.add_lock(1, 0, &location, LockKind::Mutex);
    builder.lock_event(lock, thread, 100, LockAction::Wait);
    builder.lock_event(lock, thread, 300, LockAction::Obtain);
    builder.lock_event(lock, thread, 900, LockAction::Release);
    let mut trace = Vec::new();
    builder.finish(Coverage::ToProgramEnd).save(&mut trace).unwrap();

    let sums = |from, to| {
        let mut options = Options::default();
        options.from = Some(Duration::from_nanos(from));
        options.to = Some(Duration::from_nanos(to));
        let mut out = Vec::new();
        Profile::read(&trace[..], &options).unwrap().write_json(&mut out).unwrap();
        let report: Value = serde_json::from_slice(&out).unwrap();
        ["acquisition_count", "wait_ns", "hold_ns"].map(|field| report["locks"][0][field].clone())
    };
    assert_eq!(sums(0, 250), [0, 150, 0]);
    assert_eq!(sums(250, 400), [1, 50, 100]);
    assert_eq!(sums(400, 1_000), [0, 0, 500]);
}

#[test]
fn a_deadlock_counts_until_the_exit() {
    let mut trace = Planted::new();
    let location = trace.location("queue", "a.rs:1");
    let lock = trace.builder.add_lock(1, 0, &location, LockKind::Mutex);
    trace.builder.lock_event(lock, trace.thread, ORIGIN, LockAction::Wait);
    trace.builder.lock_event(lock, trace.thread, ORIGIN, LockAction::Obtain);
    trace.use_thread(2, "worker");
    trace.builder.lock_event(lock, trace.thread, ORIGIN + 100, LockAction::Wait);
    trace.builder.program_ended_at(ORIGIN + 900);
    let lock = &report(&trace.save(), &Options::default())["locks"][0];
    assert_eq!(["wait_ns", "max_wait_ns", "hold_ns"].map(|field| &lock[field]), [800, 800, 900]);
}
