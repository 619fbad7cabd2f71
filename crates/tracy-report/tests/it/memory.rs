//! Allocations by line.

use serde_json::json;
use tracy_builder::StackHandle;
use tracy_report::Stacks;

use crate::planted::*;

const FIELDS: [&str; 4] = ["line", "zone", "count", "size_bytes"];

/// The peak of 1,700 bytes is at 30 ms.
fn allocations() -> Vec<u8> {
    let mut trace = Planted::new();
    let from_line = |trace: &mut Planted, place| {
        trace.stack(&[
            ("malloc", "malloc.c:1", "/lib/libc.so"),
            ("load", place, "game"),
            ("main", "a.c:90", "game"),
        ])
    };
    let [often, large] = ["a.c:10", "a.c:20"].map(|place| from_line(&mut trace, place));
    trace.block(1_000, MS, Some(40 * MS), large);
    (0..100).for_each(|number| {
        trace.block(100, 2 * MS + 10 * number, Some(2 * MS + 10 * number + 5), often)
    });
    trace.block(100, 20 * MS, None, often);
    trace.zone("decode", "a.c:30", 25 * MS, 35 * MS);
    trace.block(600, 30 * MS, Some(31 * MS), StackHandle::default());
    trace.block(7, 50 * MS, None, StackHandle::default());
    trace.block(900, 60 * MS, Some(61 * MS), large);
    trace.save()
}

#[test]
fn lines_have_what_they_allocated_what_was_live_at_the_peak_and_what_was_never_freed() {
    let report = json(&profile(&allocations()));
    let lists = ["lines", "live_at_peak", "never_freed"]
        .map(|list| columns(&report["pools"][0][list], &FIELDS));
    assert_eq!(
        lists,
        [
            json!([
                [10, null, 101, 10_100],
                [20, null, 2, 1_900],
                [30, "decode", 1, 600],
                [null, null, 1, 7]
            ]),
            json!([[20, null, 1, 1_000], [30, "decode", 1, 600], [10, null, 1, 100]]),
            json!([[10, null, 1, 100], [null, null, 1, 7]]),
        ]
    );
}

#[test]
fn what_was_allocated_before_a_range_is_live_at_its_peak_on_its_own_line() {
    let report = report(&allocations(), &range(Some(32 * MS), Some(55 * MS)));
    let pool = &report["pools"][0];
    assert_eq!(
        columns(&pool["live_at_peak"], &FIELDS),
        json!([[20, null, 1, 1_000], [10, null, 1, 100]])
    );
    assert_eq!(columns(&pool["lines"], &FIELDS), json!([[null, null, 1, 7]]));
}

#[test]
fn the_flame_graph_of_allocations_adds_up_to_all_bytes() {
    let profile = profile(&allocations());
    let paths = [("(no stack or zone)", 7), ("main;load;malloc", 12_000), ("zone decode", 600)];
    assert_eq!(
        folded(&profile, Stacks::Memory),
        paths.map(|(path, bytes)| (path.into(), bytes)).into()
    );
    let image = written(|out| profile.write_svg(Stacks::Memory, out));
    assert!(
        image.contains("load: 12.0 kB (95.2%)") && image.contains(r#"width="1123.19""#),
        "{image}"
    );
}

#[test]
fn a_capped_list_keeps_the_leak_beside_the_busiest_lines_and_sums_the_rest() {
    let mut trace = Planted::new();
    for line in 1..=1_101 {
        let stack = trace.stack(&[("load", &format!("a.c:{line}"), "game")]);
        let is_leak = line == 1_101;
        trace.block(
            if is_leak { 5 } else { 1_000 },
            2 * line,
            (!is_leak).then_some(2 * line + 1),
            stack,
        );
    }
    let profile = profile(&trace.save());
    assert!(
        page(&profile)
            .contains("(other) 101 lines: 101 kB allocated, 0 B live at the peak, 0 B never freed")
    );
    let summary = text(&profile, |_| {});
    assert!(
        summary.contains("a.c:1101")
            && summary.contains("and 1,096 more (other: 1.10 MB allocated)"),
        "{summary}"
    );
}

#[test]
fn a_trace_of_only_memory_has_a_summary_and_many_stacks_get_a_warning() {
    let read = |has_stacks: bool, run_ns| {
        let mut trace = Planted::new();
        let stack = if has_stacks {
            trace.stack(&[("main", "a.c:3", "game")])
        } else {
            StackHandle::default()
        };
        (0..2_000).for_each(|number| trace.block(8, number, Some(run_ns), stack));
        let profile = profile(&trace.save());
        (text(&profile, |_| {}), warning_codes(&json(&profile)).contains(&"costly-stacks"))
    };
    let (summary, is_warned) = read(false, 10 * MS);
    assert!(summary.contains("2,000 allocations") && summary.contains("peak 16.0 kB"), "{summary}");
    assert!(
        summary.contains("`with_stack`") && !summary.contains("0 zones") && !is_warned,
        "{summary}"
    );
    let (summary, is_warned) = read(true, 10 * MS);
    assert!(summary.contains("a.c:3") && !summary.contains("with_stack") && is_warned, "{summary}");
    assert!(!read(true, 1_000 * MS).1);
}
