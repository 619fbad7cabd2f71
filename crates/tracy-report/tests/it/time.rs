//! The run's duration, open zones, time ranges and charts.

use std::time::Duration;

use serde_json::json;
use tracy_builder::{Label, Message, PlotName, Sender, StackHandle};
use tracy_report::{Options, Profile, TimeOrigin};

use crate::planted::*;

const NO_STACK: fn() -> StackHandle = StackHandle::default;

#[test]
fn the_duration_covers_every_kind_of_the_programs_activity_and_none_of_the_clients() {
    let kinds: [fn(&mut Planted); 7] = [
        |trace| trace.builder.program_ended_at(ORIGIN + 900 * MS),
        |trace| trace.builder.plot_point(PlotName::CpuLoad, ORIGIN + 900 * MS, 1.0),
        |trace| trace.block(1, 2, Some(900 * MS), NO_STACK()),
        |trace| {
            let stack = trace.stack(&[("spin", "a.rs:2", "game")]);
            trace.sample(900 * MS, stack);
        },
        |trace| {
            let text = trace.builder.text(b"menu");
            trace.builder.section_enter(1, ORIGIN, 0, text);
            trace.builder.section_leave(1, ORIGIN + 900 * MS);
        },
        |trace| {
            let set = trace.builder.label(b"audio");
            trace.builder.frame_start(set, ORIGIN + 900 * MS);
        },
        |trace| {
            let reason = trace.builder.label(b"Abort");
            trace.builder.crash(trace.thread, ORIGIN + 900 * MS, reason, NO_STACK());
            trace.builder.plot_point(PlotName::CpuLoad, ORIGIN + 1_300 * MS, 1.0);
        },
    ];
    for (number, activity) in kinds.into_iter().enumerate() {
        let mut trace = Planted::new();
        let whole_run = trace.location("whole run", "a.rs:1");
        trace.begin(&whole_run, 0);
        activity(&mut trace);
        trace.use_thread(9, "Tracy Symbol Worker");
        let log = Message { sender: Sender::Profiler, ..Message::new(b"Loaded symbols") };
        trace.builder.message(trace.thread, ORIGIN + 5_000 * MS, log);
        trace.block(64, 3_000 * MS, None, NO_STACK());
        let stack = trace.stack(&[("look_up", "a.rs:9", "game")]);
        trace.sample(4_000 * MS, stack);

        let trace = trace.save_as_upstream();
        let export = chrome(&trace);
        let open = rows(&export, "traceEvents").find(|event| event["name"] == "whole run").unwrap();
        assert_eq!(open["dur"], 900_000.0, "kind {number}");
        let report = report(&trace, &Options::default());
        assert_eq!(report["duration_ns"], 900 * MS, "kind {number}");
        assert_eq!(report["zones"][0]["total_ns"], 900 * MS, "kind {number}");
        assert!(sum_of(&report, "pools", "allocated_bytes") < 64);
        assert!(warning_codes(&report).contains(&"open-zones"));
    }
}

fn early_zone_and_untimed_samples() -> Vec<u8> {
    let mut trace = Planted::new();
    trace.zone("set up", "a.rs:1", 10, 50_000);
    let stack = trace.stack(&[("spin", "a.rs:2", "game")]);
    trace.untimed_samples(400, stack);
    trace.use_thread(2, "worker");
    trace.untimed_samples(100, stack);
    trace.save_as_upstream()
}

#[test]
fn samples_without_times_still_show_how_long_the_run_was() {
    let report = report(&early_zone_and_untimed_samples(), &Options::default());
    assert_eq!(report["duration_ns"], 400 * PERIOD);
    assert_eq!(report["hot_lines"][0]["share"], 1.25);
    assert_eq!(warning_codes(&report), ["estimated-duration"]);
}

#[test]
fn a_range_says_that_it_leaves_out_samples_without_times() {
    for options in [range(Some(MS), None), range(None, Some(MS))] {
        let report = report(&early_zone_and_untimed_samples(), &options);
        assert_eq!(report["sample_count"], 0);
        assert_eq!(report["warnings"][0]["code"], "untimed-samples");
        assert!(report["warnings"][0]["message"].as_str().unwrap().contains("500 samples"));
    }
}

#[test]
fn a_range_counts_the_memory_that_was_live_before_it() {
    let mut trace = Planted::new();
    trace.block(100_000_000, 1, None, NO_STACK());
    trace.block(1_000, 600 * MS, Some(1_000 * MS), NO_STACK());
    let trace = trace.save();
    for (to, peak, peak_at, count) in
        [(None, 100_001_000, 600 * MS, 1), (Some(400 * MS), 100_000_000, 300 * MS, 0)]
    {
        let pool = &report(&trace, &range(Some(300 * MS), to))["pools"][0];
        let found = ["peak_bytes", "peak_at_ns", "allocation_count"].map(|field| &pool[field]);
        assert_eq!(found, [peak, peak_at, count]);
    }
}

#[test]
fn a_time_from_an_export_selects_the_same_moment_as_one_from_a_report() {
    let mut trace = Planted::new();
    for (name, start, end) in [("before", 0, 10), ("slow", 10, 90), ("after", 90, 100)] {
        trace.zone(name, "a.rs:1", start * MS, end * MS);
        trace.builder.frame_mark(Label::DEFAULT, ORIGIN + end * MS);
    }
    let trace = trace.save();
    let whole = report(&trace, &Options::default());
    assert_eq!((&whole["origin_ns"], &whole["filter"]), (&json!(ORIGIN), &json!(null)));

    let start = whole["frames"][0]["slowest"][0]["start_ns"].as_i64().unwrap();
    let part = report(&trace, &range(Some(start), Some(start + 80 * MS)));
    assert_eq!([&part["zone_count"], &part["frames"][0]["count"]], [1, 1]);
    assert_eq!(part["zones"][0]["name"], "slow");
    assert_eq!(part["filter"], json!({"threads": [], "from_ns": 10 * MS, "to_ns": 90 * MS}));

    let export = chrome(&trace);
    let slow = rows(&export, "traceEvents").find(|event| event["name"] == "slow").unwrap();
    let micros = |field: &str| Duration::from_micros(slow[field].as_f64().unwrap() as u64);
    let mut options = Options::default();
    options.time_origin = TimeOrigin::Client;
    options.from = Some(micros("ts"));
    options.to = Some(micros("ts") + micros("dur"));
    assert_eq!(report(&trace, &options), part);
}

#[test]
fn a_filtered_report_names_its_filter() {
    let mut trace = Planted::new();
    trace.zone("work", "a.rs:1", 0, 900 * MS);
    let mut options = range(Some(300 * MS), None);
    options.threads = vec!["main".into()];
    let profile = Profile::read(&trace.save()[..], &options).unwrap();
    let text = text(&profile, |options| options.filter = Some("wor".into()));
    assert!(
        text.contains("threads `main`, from 300 ms to the end") && text.contains("`wor`"),
        "{text}"
    );
    assert!(page(&profile).contains("threads <code>main</code>, from 300 ms to the end"));
}

#[test]
fn a_chart_holds_the_last_value_so_a_spike_has_no_width() {
    let mut trace = Planted::new();
    let plot = PlotName::User(trace.builder.label(b"queue"));
    for (time, value) in [(0, 90.0), (400 * MS, 900.0), (400 * MS + 5, 0.0)] {
        trace.builder.plot_point(plot, ORIGIN + time, value);
    }
    trace.zone("work", "a.rs:1", 0, 1_000 * MS);
    let trace = trace.save();
    // A slot is 2^22 ns wide in both. The height goes from 0 at the top to 1,000.
    for (from, line) in [
        (None, "M0 900V900H95V1000V0V1000H238.42"),
        (Some(200 * MS), "M0 900V900H47V1000V0V1000H190.73"),
    ] {
        let page = page(&Profile::read(&trace[..], &range(from, None)).unwrap());
        let (_, drawn) = page.split_once(r#"class="line" d=""#).unwrap();
        assert_eq!(drawn.split_once('"').unwrap().0, line);
    }
}

#[test]
fn a_thread_that_outlives_the_exit_lengthens_only_its_own_open_zones() {
    let mut trace = Planted::new();
    let open = trace.location("open", "a.rs:1");
    trace.begin(&open, 0);
    trace.builder.program_ended_at(ORIGIN + 5 * MS);
    trace.use_thread(2, "Tracy demo worker");
    trace.begin(&open, MS);
    trace.zone("tick", "a.rs:2", 100 * MS, 101 * MS);
    let trace = trace.save();

    let whole = report(&trace, &Options::default());
    assert_eq!([&whole["duration_ns"], &whole["zones"][0]["total_ns"]], [101 * MS, 105 * MS]);
    assert!(whole["warnings"].to_string().contains("`--to 5ms`"), "{}", whole["warnings"]);
    let export = chrome(&trace);
    let slices = rows(&export, "traceEvents").filter(|event| event["name"] == "open");
    assert_eq!(Vec::from_iter(slices.map(|slice| &slice["dur"])), [5_000.0, 100_000.0]);

    for (options, counts) in
        [(range(None, Some(5 * MS)), [1, 1]), (range(Some(9 * MS), None), [0, 2])]
    {
        let part = report(&trace, &options);
        assert_eq!(
            Vec::from_iter(rows(&part, "threads").map(|thread| &thread["zone_count"])),
            counts
        );
        assert_eq!(part["zones"][0]["thread_count"], 1 + counts[0]);
        assert_eq!(warning_codes(&part).contains(&"after-exit"), options.to.is_none());
    }
}

#[test]
fn a_plot_keeps_its_value_in_a_range_without_points() {
    let mut trace = Planted::new();
    let plot = PlotName::User(trace.builder.label(b"queue"));
    for (time, value) in [(0, 90.0), (MS, 7.0), (9 * MS, 20.0)] {
        trace.builder.plot_point(plot, ORIGIN + time, value);
    }
    let trace = trace.save();
    for (to, expected) in [(Some(5 * MS), [0.0, 7.0, 7.0, 7.0]), (None, [1.0, 20.0, 20.0, 20.0])] {
        let plot = &report(&trace, &range(Some(2 * MS), to))["plots"][0];
        assert_eq!(
            ["count", "min", "max", "mean"].map(|field| plot[field].as_f64().unwrap()),
            expected
        );
    }
    assert_eq!(report(&trace, &range(Some(10 * MS), None))["plots"], json!([]));
}

#[test]
fn a_frames_start_on_the_page_does_not_select_the_frame_before() {
    let mut trace = Planted::new();
    for time in [MS + 400, 50 * MS] {
        trace.builder.frame_mark(Label::DEFAULT, ORIGIN + time);
    }
    assert!(page(&profile(&trace.save())).contains(">1.001 ms<"));
}

#[test]
fn a_gpus_clock_does_not_lengthen_the_run() {
    let mut trace = Planted::new();
    trace.zone("work", "a.rs:1", 0, 10 * MS);
    let draw = trace.location("draw", "a.rs:2");
    trace.gpu_zone(&draw, MS, 5_000 * MS, 5_001 * MS);
    let report = report(&trace.save(), &Options::default());
    assert_eq!([&report["duration_ns"], &report["gpu_zones"][0]["total_ns"]], [10 * MS, MS]);
}

#[test]
fn a_range_counts_its_part_of_a_cuda_phase() {
    let mut trace = Planted::new();
    let [phase, launch] = [("step", "a.rs:1"), ("kernel", "<cuda>:0")]
        .map(|(name, place)| trace.location(name, place));
    trace.begin(&phase, 0);
    trace.begin(&launch, 10);
    trace.builder.add_zone_text(trace.thread, b"0 [0x0]");
    trace.end(30);
    trace.end(100);
    trace.gpu_zone(&launch, 10, 40, 90);
    let trace = trace.save();
    for (from, to, expected) in
        [(0, 20, [20, 10, 0]), (20, 50, [30, 10, 10]), (50, 999, [50, 0, 40])]
    {
        let phase = &report(&trace, &range(Some(from), Some(to)))["gpu_phases"][0];
        assert_eq!(["duration_ns", "launch_ns", "device_ns"].map(|field| &phase[field]), expected);
    }
}
