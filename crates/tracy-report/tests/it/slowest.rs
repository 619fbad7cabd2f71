//! The slowest frames and zones, and what ran inside them.

use proptest::prelude::*;
use serde_json::{Value, json};
use tracy_trace::{Record, Visitor};

use crate::planted::*;
use crate::programs::{SPIKE_START, US, bevy, game};

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn zone<'a>(report: &'a Value, name: &str) -> &'a Value {
    rows(report, "zones").find(|zone| zone["name"].as_str().unwrap().contains(name)).unwrap()
}

#[test]
fn a_slow_frame_has_its_zones_beside_a_typical_ones_with_its_lines_messages_and_waiting() {
    let report = json(&profile(&game()));
    let frames = &report["frames"][0];
    assert_eq!(frames["typical"]["duration_ns"], 2 * MS);
    let frame = &frames["slowest"][0];
    assert_eq!(
        columns(
            &frames["slowest"],
            &["number", "start_ns", "duration_ns", "thread", "waiting_ns", "cause"]
        )[0],
        json!([137, SPIKE_START, 80 * MS, "main", 75 * MS, "load texture"])
    );
    assert_eq!(
        columns(
            &frame["inside"],
            &["name", "text", "line", "self_ns", "typical_self_ns", "waiting_ns"]
        ),
        json!([
            ["load texture", "rock.png", 5, 78 * MS, 0, 75 * MS],
            ["physics", null, 3, 1_500 * US, 1_500 * US, 0],
            ["update", null, 2, 300 * US, 300 * US, 0],
            ["(no zone)", null, null, 200 * US, 200 * US, 0],
        ])
    );
    assert_eq!(frame["lines"], json!([{"file": "game.cpp", "line": 6, "self_ns": 3 * MS}]));
    assert_eq!(
        columns(&frame["messages"], &["text"]),
        json!([["texture cache miss"], ["drew frame 137"]])
    );
    assert_eq!(
        columns(
            &zone(&report, "load texture")["slowest"],
            &["start_ns", "duration_ns", "thread", "name", "text"]
        )[0],
        json!([SPIKE_START + 1_800 * US, 78 * MS, "main", "load texture", "rock.png"])
    );
}

#[test]
fn the_summary_names_a_spike_once_and_slowest_shows_it_in_full() {
    let profile = profile(&game());
    let summary = one_line(&text(&profile, |_| {}));
    let spike = "2 of 300 frames took 40 times the median, in `load texture` (rock.png) at game.cpp:5, mostly \
        waiting: frames 137 and 274.";
    assert!(
        summary.contains(spike) && summary.matches("times the median").count() == 1,
        "{summary}"
    );
    for name in ["", "frame", "UPD"] {
        let shown = one_line(&text(&profile, |options| options.slowest = Some(name.into())));
        for part in [
            "75.0 ms waiting",
            "78.0 ms 0 ns 75.0 ms 1 load texture rock.png game.cpp:5",
            "3.00 ms game.cpp:6 decode();",
            "texture cache miss",
        ] {
            assert!(shown.contains(part), "`{part}` is not in {shown}");
        }
    }
    assert!(profile.has_slowest("texture") && !profile.has_slowest("sound"));
}

#[test]
fn even_frames_have_no_spike_and_spikes_of_two_causes_are_counted_apart() {
    let spikes = |slow: fn(i64) -> Option<&'static str>| {
        let mut trace = Planted::new();
        let mut time = 0;
        for frame in 1..=1_000 {
            trace.zone("work", "a.rs:1", time, time + 10 * MS + frame * US);
            time += 11 * MS;
            if let Some(name) = slow(frame) {
                trace.zone(name, "a.rs:2", time, time + 33 * MS);
                time += 33 * MS;
            }
            trace.frame_mark(time);
        }
        let report = json(&profile(&trace.save()));
        Value::from_iter(
            rows(&report, "spikes")
                .map(|one| json!([one["count"], one["is_lower_bound"], one["longest"]["cause"]])),
        )
    };
    assert_eq!(spikes(|_| None), json!([]));
    let two = |frame| {
        [(100, "save"), (33, "collect")]
            .into_iter()
            .find(|(every, _)| frame % every == 0)
            .map(|(_, name)| name)
    };
    assert_eq!(spikes(two), json!([[30, false, "collect"], [10, false, "save"]]));
    let four = |frame| {
        [(100, "a"), (91, "b"), (143, "c"), (199, "d")]
            .into_iter()
            .find(|(every, _)| frame % every == 0)
            .map(|(_, name)| name)
    };
    assert_eq!([0, 1, 2].map(|rank| spikes(four)[rank][0].clone()), [10, 10, 11]);
    assert_eq!(spikes(|frame| (frame % 4 == 0).then_some("save")), json!([[200, true, "save"]]));
}

#[test]
fn a_zone_becomes_the_frame_and_keeps_its_number_in_a_range() {
    let profile = profile_with(&game(), |options| {
        *options = range(Some(SPIKE_START + 100 * MS), None);
        options.frame_zone = Some("Update".into());
    });
    let report = json(&profile);
    assert_eq!(
        columns(&report["frames"], &["name", "is_zone", "count"]),
        json!([["update", true, 153], ["Frame", false, 153]])
    );
    assert_eq!(
        columns(&report["frames"][0]["slowest"], &["number", "duration_ns"])[0],
        json!([274, 79_800 * US])
    );
    assert_eq!(rows(&report, "spikes").count(), 1, "{}", report["spikes"]);
    assert!(
        !profile_with(&game(), |options| options.frame_zone = Some("upd".into())).has_frame_zone()
    );
}

#[test]
fn a_bevy_app_gets_frames_and_its_systems_their_own_lines() {
    let profile = profile(&bevy());
    let summary = one_line(&text(&profile, |_| {}));
    let spike = "4 of 200 frames took 11 times the median, in `system{name=\"game::rebuild_navmesh\"}` at \
        src/main.rs:5 on the thread `worker`: frames 50, 100, 150 and 200.";
    assert!(summary.contains(spike) && !summary.contains("--group-by"), "{summary}");
    let report = json(&profile);
    let place = |name| json!([zone(&report, name)["file"], zone(&report, name)["line"]]);
    assert_eq!(
        ["steer", "think"].map(place),
        [json!(["src/main.rs", 10]), json!(["src/ai/mod.rs", 2])]
    );
    // Bevy's own, although the game has a function of that name.
    assert_eq!(zone(&report, "time_system")["line"], 52);
}

#[test]
fn a_zone_that_never_ended_and_a_gpu_zone_are_among_the_slowest() {
    let mut trace = Planted::new();
    let [blur, stuck] =
        [("blur", "a.rs:1"), ("stuck", "a.rs:2")].map(|(name, place)| trace.location(name, place));
    trace.gpu_zone(&blur, 0, MS, 8 * MS);
    trace.begin(&stuck, MS);
    trace.zone("tick", "a.rs:3", 2 * MS, 3 * MS);
    trace.builder.program_ended_at(ORIGIN + 10 * MS);
    let report = json(&profile(&trace.save()));
    assert_eq!(
        columns(
            &zone(&report, "stuck")["slowest"][0]["inside"],
            &["name", "self_ns", "typical_self_ns"]
        ),
        json!([["stuck", 8 * MS, null], ["tick", MS, null]])
    );
    assert_eq!(
        columns(&report["gpu_zones"][0]["slowest"], &["start_ns", "duration_ns", "thread"]),
        json!([[MS, 7 * MS, "GPU 1"]])
    );
}

#[test]
fn a_zone_whose_end_may_not_have_been_sent_is_no_spike() {
    let spikes = |warning: Option<&str>, slow_ns: i64, open_ns: i64| {
        let mut trace = Planted::new();
        for number in 0..50 {
            trace.zone("match", "a.rs:1", number * MS, number * MS + US);
        }
        trace.zone("match", "a.rs:1", 50 * MS, 50 * MS + slow_ns);
        let location = trace.location("match", "a.rs:1");
        trace.begin(&location, 100 * MS);
        trace.use_thread(2, "other");
        trace.zone("pack", "a.rs:2", 0, 100 * MS + open_ns);
        let mut trace = trace.builder.finish(tracy_builder::Coverage::ToProgramEnd);
        trace.warnings.extend(warning.map(|code| tracy_trace::Warning::new(code, "It was cut.")));
        let mut file = Vec::new();
        trace.save(&mut file).unwrap();
        let report = json(&profile(&file));
        let spike = |spike: &Value| json!([spike["count"], spike["longest"]["duration_ns"]]);
        Value::from_iter(rows(&report, "spikes").map(spike))
    };
    assert_eq!(spikes(None, US, 25 * MS), json!([[1, 25 * MS]]));
    for code in ["stopped-early", "still-recording", "connection-lost", "bad-stream", "recovered"] {
        assert_eq!(spikes(Some(code), US, 25 * MS), json!([]), "{code}");
        assert_eq!(spikes(Some(code), 20 * MS, 25 * MS), json!([[1, 20 * MS]]), "{code}");
        assert_eq!(spikes(Some(code), US, 300 * MS), json!([[1, 300 * MS]]), "{code}");
    }
}

#[test]
fn another_thread_is_the_cause_only_if_it_did_more_than_usual_and_a_filter_invents_none() {
    let mut trace = Planted::new();
    let mut time = 0;
    for frame in 1..=20 {
        let end = time + if frame == 7 { 50 * MS } else { 2 * MS };
        trace.use_thread(1, "main");
        trace.zone(if frame == 7 { "read file" } else { "draw" }, "a.rs:1", time + US, end - US);
        trace.ran(time, time + MS);
        trace.frame_mark(end);
        time = end;
    }
    trace.use_thread(2, "audio");
    trace.nest(("mix", "theme.ogg"), "a.rs:2", MS, time - MS, |_| {});
    trace.ran(0, time);
    let trace = trace.save();
    let frame = |options: fn(&mut tracy_report::Options)| {
        json(&profile_with(&trace, options))["frames"][0]["slowest"][0].clone()
    };
    let whole = frame(|_| {});
    assert_eq!([&whole["cause"], &whole["thread"]], ["read file", "main"]);
    // It began before the frame.
    assert_eq!(
        columns(&whole["inside"], &["name", "text", "count"])[1],
        json!(["mix", "theme.ogg", 1])
    );
    let audio = frame(|options| options.threads = vec!["audio".into()]);
    assert!(audio["cause"].is_null() && audio["thread"].is_null(), "{audio}");
}

#[test]
fn a_zone_that_a_range_cuts_says_so_and_is_never_the_typical_one() {
    let report = report(&game(), &range(Some(SPIKE_START + 70 * MS), None));
    let texture = zone(&report, "load texture");
    assert_eq!(
        columns(&texture["slowest"], &["duration_ns", "is_cut"]),
        json!([[78 * MS, false], [9_800 * US, true]])
    );
    assert_eq!(texture["typical"]["duration_ns"], 78 * MS);
}

proptest! {
    #![proptest_config(test_support::seeded(24))]

    /// Each step ends a zone, or starts one of three kinds. There are enough for several blocks of the log.
    #[test]
    fn the_slowest_and_their_insides_are_those_of_a_plain_count(
        steps in prop::collection::vec((0..6usize, 1..5_000i64), 1..4_000),
    ) {
        let mut trace = Planted::new();
        let locations = ["a", "b", "c"].map(|name| trace.location(name, "a.rs:1"));
        let mut open = Vec::new();
        let mut zones = Vec::new();
        // Each stretch of time, with the zone that was innermost.
        let mut stretches = Vec::new();
        let mut time = 0;
        for (kind, pause) in steps.iter().copied().chain(std::iter::repeat_n((5, 1), steps.len())) {
            stretches.extend(open.last().map(|&(kind, _)| (kind, time, pause)));
            time += pause;
            if let Some(location) = locations.get(kind) {
                trace.begin(location, time);
                trace.builder.add_zone_text(trace.thread, time.to_string().as_bytes());
                open.push((kind, time));
            } else if let Some((kind, start)) = open.pop() {
                trace.end(time);
                zones.push((kind, start, time - start));
            }
        }
        zones.sort_by_key(|&(.., duration)| -duration);
        let report = json(&profile(&trace.save()));
        let kind_of = |row: &Value| usize::from(row["name"].as_str().unwrap().as_bytes()[0] - b'a');
        for centre in rows(&report, "zones") {
            let longest = zones.iter().filter(|zone| zone.0 == kind_of(centre)).take(5);
            prop_assert_eq!(columns(&centre["slowest"], &["duration_ns"]), Value::from_iter(longest.map(|zone| json!([zone.2]))));
            for found in rows(centre, "slowest") {
                let [start, duration] = ["start_ns", "duration_ns"].map(|field| found[field].as_i64().unwrap());
                prop_assert_eq!(&found["text"], &json!(start.to_string()));
                prop_assert_eq!(sum_of(found, "inside", "self_ns"), duration);
                for part in rows(found, "inside").filter(|part| part["name"] != "(other)") {
                    let inside = stretches.iter().filter(|one| one.0 == kind_of(part) && (start..start + duration).contains(&one.1));
                    prop_assert_eq!(&part["self_ns"], inside.map(|one| one.2).sum::<i64>());
                }
                if let Some(typical) = centre["typical"]["duration_ns"].as_i64() {
                    prop_assert_eq!(sum_of(found, "inside", "typical_self_ns"), typical);
                    prop_assert!(typical.abs_diff(centre["median_ns"].as_i64().unwrap()) <= typical as u64 / 30 + 1);
                }
            }
        }
    }
}

#[test]
fn any_times_in_a_damaged_trace_give_a_report() {
    let mut records = Vec::new();
    let version = tracy_trace::for_each(&game()[..], |record| records.push(record)).unwrap();
    for (every, wrong) in [(7, 1), (11, -1), (13, i64::MAX), (17, i64::MIN), (5, 1 << 41)] {
        let options = tracy_report::Options::default();
        let mut analysis = tracy_report::Analysis::new(&options);
        for (number, mut record) in records.iter().cloned().enumerate() {
            match &mut record {
                _ if number % every != 0 => {}
                Record::ZoneStart(zone) => zone.time = wrong,
                Record::ZoneEnd(end) => end.time = wrong,
                Record::Frame(frame) => frame.start = wrong,
                Record::Message(message) => message.time = wrong,
                _ => {}
            }
            assert!(analysis.record(record).is_continue());
        }
        assert!(page(&analysis.finish(version)).contains("Slowest of update"));
    }
}
