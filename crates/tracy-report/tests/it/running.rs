//! Running apart from waiting, and the zones that a sampled line ran in.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tracy_report::{Analysis, Extent, Options, Profile, SortKey};
use tracy_trace::{Record, Visitor};

use crate::planted::*;

fn cpu_by_name(report: &Value) -> Value {
    let pair = |zone: &Value| (zone["name"].as_str().unwrap().to_owned(), zone["cpu_ns"].clone());
    rows(report, "zones").map(pair).collect()
}

/// `wait` lasts 80 ms and runs for 2, and `work` runs for all of its 20.
fn waiting_trace() -> Planted {
    let mut trace = Planted::new();
    trace.builder.add_source_file(b"a.rs", b"work();\njoin();\n");
    trace.zone("work", "a.rs:1", 0, 20 * MS);
    trace.zone("wait", "a.rs:2", 20 * MS, 100 * MS);
    trace.ran(0, 21 * MS);
    trace.ran(99 * MS, 100 * MS);
    trace
}

#[test]
fn a_zone_that_waits_does_not_look_hot() {
    let profile = profile(&waiting_trace().save());
    let report = json(&profile);
    assert_eq!(cpu_by_name(&report), json!({"wait": 2 * MS, "work": 20 * MS}));
    assert_eq!(report["zones"][0]["name"], "wait");
    assert_eq!([&report["hot_lines"][0]["line"], &report["hot_lines"][0]["self_ns"]], [2, 80 * MS]);
    let csv = written(|out| profile.write_csv(out));
    let last_fields: Vec<_> = csv.lines().filter_map(|line| line.rsplit(',').next()).collect();
    assert_eq!(last_fields, ["cpu_ns", "2000000", "20000000"]);

    for (sort, title, first, zone) in [
        (SortKey::Auto, "running time", "20.0 ms  20.0%", "work"),
        (SortKey::SelfTime, "self time", "80.0 ms  80.0%", "wait"),
        (SortKey::Waiting, "waiting time", "78.0 ms  78.0%", "wait"),
    ] {
        let text = text(&profile, |options| options.sort = sort);
        let lines: Vec<_> = text.lines().collect();
        assert!(lines[2].ends_with(title), "{text}");
        assert!(lines[4].starts_with(first) && lines[4].contains(zone), "{text}");
        assert!(text.find("work();") < text.find("join();"), "{text}");
    }
    assert!(text(&profile, |options| options.tree = true).contains("80.0 ms  78.0 ms"));

    let page = page(&profile);
    assert!(page.find("id=\"centres-1\"") < page.find("id=\"centres-0\""));
    for part in ["Zones: 2.00 ms", "Waiting: 78.0 ms", "(running 2.00 ms, waiting 78.0 ms)"] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn what_the_spans_do_not_cover_is_unknown() {
    let mut trace = Planted::new();
    trace.zone("before", "a.rs:1", 0, 9 * MS);
    trace.zone("nearly whole", "a.rs:2", 9 * MS, 209 * MS);
    trace.zone("after", "a.rs:3", 209 * MS, 300 * MS);
    trace.ran(10 * MS, 20 * MS);
    trace.ran(208 * MS, 220 * MS);
    let host = trace.thread;
    trace.use_thread(2, "unseen");
    trace.zone("no spans", "a.rs:4", 20 * MS, 30 * MS);
    trace.thread = trace.builder.add_fiber();
    // Its span is the earliest, and still says nothing about a CPU.
    trace.builder.enter_fiber(host, ORIGIN, trace.thread);
    trace.zone("on a fiber", "a.rs:5", 12 * MS, 14 * MS);
    trace.builder.leave_fiber(host, ORIGIN + 15 * MS);
    let location = trace.location("draw", "a.rs:6");
    trace.gpu_zone(&location, 11 * MS, 12 * MS, 13 * MS);
    let profile = profile(&trace.save());
    let report = json(&profile);
    assert_eq!(
        cpu_by_name(&report),
        json!({"before": null, "nearly whole": 12 * MS, "after": null, "no spans": null, "on a fiber": null})
    );
    assert_eq!(report["gpu_zones"][0].get("cpu_ns"), Some(&Value::Null));
    assert!(text(&profile, |_| {}).contains("?: the trace does not say"));
}

#[test]
fn context_switches_serve_without_samples() {
    let options = tracy_builder::Options::new(b"game", tracy_trace::FileVersion::NEWEST);
    let mut trace = Planted::with(options);
    trace.zone("work", "a.rs:1", 10, 100);
    for (time, old_thread, new_thread) in [(0, 0, 1), (30, 1, 77), (80, 77, 1)] {
        let switch =
            tracy_builder::ContextSwitch { cpu: 0, old_thread, new_thread, reason: 0, state: 0 };
        trace.builder.context_switch(ORIGIN + time, switch);
    }
    assert_eq!(cpu_by_name(&json(&profile(&trace.save()))), json!({"work": 40}));
}

#[test]
fn sums_alone_skip_the_join() {
    let report = json(&profile_with(&waiting_trace().save(), |all| all.extent = Extent::Sums));
    assert_eq!(cpu_by_name(&report), json!({"wait": null, "work": null}));
}

/// So many that the timeline goes to a file, and that names are folded.
#[test]
fn a_long_trace_with_folded_names_is_exact() {
    const ZONES: i64 = 40_000;
    let mut trace = Planted::new();
    let stack = trace.stack(&[("f", "a.rs:9", "game")]);
    let tick = trace.location("tick", "a.rs:2");
    for zone in 0..ZONES {
        let start = zone * MS;
        let location = trace.location(&format!("job {zone}"), "a.rs:1");
        trace.begin(&location, start);
        for offset in (0..10).map(|turn| start + 1000 * turn) {
            trace.begin(&tick, offset);
            trace.end(offset + 1000);
        }
        trace.end(start + MS / 2);
        trace.ran(start + 500, start + 10_000 + zone);
    }
    trace.ran(ZONES * MS, ZONES * MS + 1);
    (0..60).for_each(|turn| trace.sample((ZONES - 1) * MS + 20_000 + turn, stack));
    let file = std::io::Cursor::new(trace.save());
    let report = json(&Profile::read_file(file, &Options::default()).unwrap());
    let cpu = cpu_by_name(&report);
    assert!((0..ZONES).all(|zone| cpu[format!("job {zone}")] == zone));
    // The first 500 ns are unknown.
    assert_eq!(cpu["tick"], ZONES * 9500 + 500);
    assert_eq!(report["hot_lines"][0]["zones"][0]["name"], "job 39999");
}

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const LAST_TIME: usize = 6000;

/// Each step comes with the nanoseconds before it.
#[derive(Clone, Debug)]
struct Script {
    /// A name to begin a zone, or nothing to end one. What is left stays open.
    zones: Vec<(usize, Option<usize>)>,
    /// With its length.
    spans: Vec<(usize, usize)>,
    /// With its line.
    samples: Vec<(usize, u32)>,
}

fn script() -> impl Strategy<Value = Script> {
    use prop::collection::vec;
    let zones = vec((0..3usize, prop::option::weighted(0.45, 0..NAMES.len())), 0..2900);
    let spans = vec((0..60usize, 0..60usize), 0..50);
    (zones, spans, vec((0..60usize, 1..4u32), 60..90)).prop_map(|(zones, spans, samples)| Script {
        zones,
        spans,
        samples,
    })
}

/// What one thread did in each nanosecond.
struct Truth {
    innermost: Vec<Option<usize>>,
    is_running: Vec<bool>,
    /// The start of the first span and the end of the last.
    spans: Option<(usize, usize)>,
    last_edge: usize,
    samples: Vec<(usize, u32)>,
}

fn plant(trace: &mut Planted, script: &Script) -> Truth {
    let mut innermost = vec![None; LAST_TIME];
    let mut open = Vec::new();
    let mut time = 0;
    let mut last_edge = 0;
    for &(pause, name) in &script.zones {
        time += pause;
        if let Some(name) = name {
            let location = trace.location(NAMES[name], "zones.rs:1");
            trace.begin(&location, time as i64);
            open.push(name);
        } else if open.pop().is_some() {
            trace.end(time as i64);
        } else {
            continue;
        }
        innermost[time..].fill(open.last().copied());
        last_edge = time;
    }
    let mut is_running = vec![false; LAST_TIME];
    let mut spans = None;
    time = 0;
    for &(pause, length) in &script.spans {
        let start = time + pause;
        time = start + length;
        trace.ran(start as i64, time as i64);
        is_running[start..time].fill(true);
        spans.get_or_insert((start, time)).1 = time;
    }
    let mut samples = Vec::new();
    time = 0;
    for &(pause, line) in &script.samples {
        time += pause;
        let stack = trace.stack(&[("f", &format!("a.rs:{line}"), "game")]);
        trace.sample(time as i64, stack);
        samples.push((time, line));
    }
    Truth { innermost, is_running, spans, last_edge, samples }
}

fn wild_time() -> impl Strategy<Value = i64> {
    prop_oneof![Just(i64::MIN), Just(i64::MAX), -2..2i64, 0..400 * MS, any::<i64>()]
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(13), failure_persistence: None, ..Config::default() })]

    #[test]
    fn wild_times_cause_no_panic_and_no_more_running_than_self_time(
        times in prop::collection::vec(prop::option::weighted(0.3, wild_time()), 40),
    ) {
        let mut trace = waiting_trace();
        let stack = trace.stack(&[("f", "a.rs:1", "game")]);
        let location = trace.location("nested", "a.rs:3");
        (100..105).for_each(|time| trace.begin(&location, time * MS));
        (105..110).for_each(|time| trace.end(time * MS));
        (0..9).for_each(|time| trace.sample(time * 13 * MS, stack));
        let options = Options::default();
        let mut analysis = Analysis::new(&options);
        let mut times = times.into_iter();
        let mut change = |time: &mut i64| *time = times.next().flatten().unwrap_or(*time);
        let version = tracy_trace::for_each(&trace.save()[..], |mut record| {
            match &mut record {
                Record::ZoneStart(zone) => change(&mut zone.time),
                Record::ZoneEnd(end) => change(&mut end.time),
                Record::Sample(sample) => change(&mut sample.time),
                Record::RunSpan(span) => [&mut span.start, &mut span.end].into_iter().for_each(&mut change),
                _ => {}
            }
            _ = analysis.record(record);
        });
        let profile = analysis.finish(version.unwrap());
        page(&profile);
        text(&profile, |options| options.tree = true);
        for zone in rows(&json(&profile), "zones") {
            prop_assert!(zone["cpu_ns"].as_u64() <= zone["self_ns"].as_u64());
        }
    }

    #[test]
    fn running_times_and_the_zones_of_lines_match_a_count_by_nanosecond(
        scripts in prop::collection::vec(script(), 1..4),
        from in prop::option::of(0..1000usize),
        to in prop::option::of(1000..3000usize),
        only_first in any::<bool>(),
    ) {
        let mut trace = Planted::new();
        let mut threads = Vec::new();
        for (id, script) in (1..).zip(&scripts) {
            trace.use_thread(id, &format!("worker-{id}"));
            threads.push(plant(&mut trace, script));
        }
        trace.builder.program_ended_at(ORIGIN + LAST_TIME as i64);
        let mut options = range(from.map(|ns| ns as i64), to.map(|ns| ns as i64));
        options.threads.extend(only_first.then(|| "worker-1".into()));
        let report = report(&trace.save(), &options);

        let spans = || threads.iter().filter_map(|thread| thread.spans);
        let earliest = spans().map(|(start, _)| start).min();
        let latest = spans().map(|(_, end)| end).max().unwrap_or(0);
        let chosen = &threads[..if only_first { 1 } else { threads.len() }];
        let times = from.unwrap_or(0)..to.unwrap_or(LAST_TIME);
        for zone in rows(&report, "zones") {
            let [mut own, mut waiting, mut unknown] = [0, 0, 0];
            for thread in chosen {
                let is_inside = |&time: &usize| thread.innermost[time].is_some_and(|name| zone["name"] == NAMES[name]);
                for time in times.clone().filter(is_inside) {
                    own += 1;
                    if thread.spans.is_none() || Some(time) < earliest || (time >= latest && thread.last_edge > latest) {
                        unknown += 1;
                    } else if !thread.is_running[time] {
                        waiting += 1;
                    }
                }
            }
            prop_assert_eq!(&zone["self_ns"], own);
            let is_known = earliest.is_some() && unknown * 100 <= own;
            prop_assert_eq!(&zone["cpu_ns"], &json!(is_known.then_some(own - waiting)));
        }

        let mut expected = BTreeMap::new();
        for thread in chosen {
            for &(time, line) in thread.samples.iter().filter(|(time, _)| times.contains(time)) {
                let name = thread.innermost[time].map_or("(no zone)", |name| NAMES[name]);
                *expected.entry((u64::from(line), name)).or_insert(0) += PERIOD;
            }
        }
        let mut found = BTreeMap::new();
        for line in rows(&report, "hot_lines") {
            for zone in rows(line, "zones") {
                let key = (line["line"].as_u64().unwrap(), zone["name"].as_str().unwrap());
                found.insert(key, zone["self_ns"].as_i64().unwrap());
            }
        }
        let has_zones = scripts.iter().flat_map(|script| &script.zones).any(|(_, name)| name.is_some());
        if has_zones && report["hot_lines"][0]["from"] == "samples" {
            prop_assert_eq!(found, expected);
        }
    }
}
