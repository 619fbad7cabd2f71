//! Spans with fields, and their polls.

use serde_json::json;

use crate::planted::*;
use crate::programs::{US, game, service};

#[test]
fn requests_come_longest_first_with_their_busy_time_and_their_reason() {
    let profile = profile_with(&service(), |options| options.group_by = Some("id".into()));
    let report = json(&profile);
    let groups = columns(
        &report["groups"],
        &["name", "value", "latency_ns", "busy_ns", "zone_count", "cause"],
    );
    assert_eq!(groups.as_array().unwrap().len(), 4_000);
    assert_eq!(
        groups[0],
        json!(["request", "3137", 250 * MS + 25 * US, 35 * US, 2, "(between polls)"])
    );
    assert_eq!(
        groups[1],
        json!(["request", "1234", 40 * MS + 35 * US, 40 * MS + 15 * US, 2, "render"])
    );
    assert_eq!(groups[3_999], json!(["request", "3999", 55 * US, 35 * US, 2, null]));
    assert_eq!(report["groups"][1]["start_ns"], 1234 * 150 * US);
    assert_eq!(
        columns(&report["groups"][0]["messages"], &["text"]),
        json!([["pool exhausted, retrying"]])
    );

    assert_eq!(
        columns(&report["groups"][0]["inside"], &["name", "line"])[0],
        json!(["(between polls)", 1])
    );

    let shown = text(&profile, |_| {});
    for (value, reason) in
        [("3137", "waiting between polls, last zone: db_query"), ("1234", "in render")]
    {
        assert!(
            shown.lines().any(|line| line.contains(value) && line.ends_with(reason)),
            "{shown}"
        );
    }
}

#[test]
fn a_request_counts_whole_in_the_range_in_which_it_ends() {
    let longest = |from, to| {
        let profile = profile_with(&service(), |options| {
            *options = range(from, to);
            options.group_by = Some("id".into());
        });
        columns(&json(&profile)["groups"], &["value", "latency_ns"])[0].clone()
    };
    assert_eq!(longest(None, Some(600 * MS)), json!(["1234", 40 * MS + 35 * US]));
    assert_eq!(longest(Some(600 * MS), None), json!(["3137", 250 * MS + 25 * US]));
}

#[test]
fn the_summary_tells_polls_from_calls_and_suggests_the_field() {
    let profile = profile(&service());
    let shown = text(&profile, |_| {});
    for part in ["request (polls)", "not of calls", "`report TRACE --group-by id`", "`id=3137`"] {
        assert!(shown.replace('\n', " ").contains(part), "`{part}` is not in {shown}");
    }
    let report = json(&profile);
    assert_eq!(
        columns(&report["zones"], &["name", "counts_polls"]),
        json!([["render", false], ["db_query", true], ["request", true]])
    );
    assert_eq!(report["groups"], json!([]));

    let mut without_source = Planted::new();
    without_source.span("request", "src/server.rs:5", 0, MS, |_| {});
    assert!(
        text(&crate::planted::profile(&without_source.save()), |_| {})
            .contains("each time that it is entered")
    );
}

#[test]
fn nested_zones_with_one_value_are_busy_once_and_fields_may_be_in_texts() {
    let mut trace = Planted::new();
    for (start, user) in [(0, "a b"), (10 * MS, "c"), (20 * MS, "a b")] {
        trace.nest(
            ("serve", &format!("user=\"{user}\"")),
            "a.rs:1",
            start,
            start + 4 * MS,
            |trace| {
                trace.zone(&format!("load{{try=1 user=\"{user}\"}}"), "a.rs:2", start, start + MS);
            },
        );
    }
    let report =
        json(&profile_with(&trace.save(), |options| options.group_by = Some("user".into())));
    assert_eq!(
        columns(&report["groups"], &["name", "value", "latency_ns", "busy_ns", "zone_count"]),
        json!([["serve", "a b", 24 * MS, 8 * MS, 4], ["serve", "c", 4 * MS, 4 * MS, 2]])
    );
}

#[test]
fn a_spike_that_is_a_whole_request_is_shown_once() {
    let mut trace = Planted::new();
    for id in 0..40 {
        let start = id * 200 * MS;
        let end = start + if id == 7 { 105 * MS } else { MS };
        trace.nest(("input", &format!("id={id}")), "a.rs:1", start, end, |_| {});
    }
    let shown = text(&profile(&trace.save()), |options| options.slowest = Some(String::new()));
    assert!(shown.contains("105 times the median"), "{shown}");
    assert_eq!(shown.matches("105 ms, 105 times a typical one").count(), 1, "{shown}");
}

#[test]
fn the_filter_finds_full_names_texts_and_messages() {
    let found = |trace: &[u8], filter: &str| {
        let profile = profile_with(trace, |options| options.search = Some(filter.into()));
        text(&profile, |options| options.filter = Some(filter.into()))
    };
    let request = found(&service(), "id=1234");
    assert!(
        request.matches("request{id=1234 ").count() >= 2 && !request.contains("none match"),
        "{request}"
    );
    // Its polls are short, so only the request shows that it was slow.
    assert!(found(&service(), "id=3137").contains("waiting between polls, last zone: db_query"));
    assert!(!found(&service(), "id=123").contains("id=1234"));
    assert!(found(&service(), "id=3999").contains("(between polls)"));
    assert_eq!(found(&game(), "ROCK.png").matches("load texture  rock.png").count(), 2);
    assert!(found(&game(), "frame 217").contains("drew frame 217"));
}
