//! What a comparison measures: calls, running time and samples, and the executables of a suite.

use serde_json::{Value, json};
use test_support::{Zone, trace_of};
use tracy_builder::Run;
use tracy_report::diff::{Comparison, Per, Rules};
use tracy_report::{Options, Profile};
use tracy_trace::FileVersion;

use crate::planted::*;

const US: i64 = 1000;

fn read(trace: &[u8]) -> Profile {
    Profile::read(trace, &Options::for_comparison()).unwrap()
}

fn compare(base: &[Profile], new: &[Profile], per: Option<Per>) -> Comparison {
    let mut rules = Rules::default();
    rules.fail_above = Some(0.05);
    rules.per = per;
    Comparison::new(base, new, &rules, |_, _, _| Err("these runs are small")).unwrap()
}

fn as_json(comparison: &Comparison) -> Value {
    serde_json::from_str(&written(|out| comparison.write_json(out))).unwrap()
}

fn verdicts(report: &Value) -> Value {
    let pair = |zone: &Value| (zone["name"].as_str().unwrap().to_owned(), zone["verdict"].clone());
    rows(report, "zones").map(pair).collect()
}

fn five(run: impl Fn(i64) -> Profile) -> Vec<Profile> {
    (0..5).map(run).collect()
}

/// Each zone comes with its number of calls.
fn repeated(zones: &[(&[Zone], usize)], is_bench: bool) -> Profile {
    let mut run = read(&trace_of(&Vec::from_iter(
        zones.iter().flat_map(|(zones, calls)| zones.repeat(*calls)),
    )));
    run.label_mut().is_bench = is_bench;
    run
}

/// `parse` and `emit` for 4 ms each.
fn timed(parse_us: i64, is_bench: bool) -> Vec<Profile> {
    five(|noise| {
        let parse = [(0, "parse", "a.rs:1", parse_us * US + noise)];
        repeated(
            &[(&parse, 4000 / parse_us as usize), (&[(0, "emit", "a.rs:2", 10 * US)], 400)],
            is_bench,
        )
    })
}

#[test]
fn a_benchmark_that_runs_for_a_fixed_time_is_compared_per_call() {
    for (is_bench, per) in [(true, None), (false, Some(Per::Call))] {
        let comparison = compare(&timed(40, is_bench), &timed(80, is_bench), per);
        assert_eq!(
            comparison.regressions(),
            ["`parse` at a.rs:1 (+100%, from 40.0 µs to 80.0 µs per call)"]
        );
        let report = as_json(&comparison);
        assert_eq!(
            columns(&json!([report["zones"][0]["new"]]), &["count", "call_ns", "self_ns"]),
            json!([[50, 80_002.0, 4_000_100]])
        );
        assert_eq!(report["together"]["change_percent"].as_f64().unwrap().round(), 50.0);
        // Twice the calls of a faster zone are no loss.
        let faster = as_json(&compare(&timed(80, is_bench), &timed(40, is_bench), per));
        assert_eq!(verdicts(&faster), json!({"parse": "faster", "emit": "noise"}));
        assert_eq!(warning_codes(&faster), [""; 0]);
    }
}

#[test]
fn neither_measure_passes_in_silence_what_the_other_shows() {
    for runs in [1, 5] {
        let per_run = compare(&timed(40, true)[..runs], &timed(80, true)[..runs], Some(Per::Run));
        assert_eq!(verdicts(&as_json(&per_run)), json!({"parse": "unsure", "emit": "noise"}));
        assert_eq!(warning_codes(&as_json(&per_run)), ["fewer-slower-calls"]);
        assert!(per_run.warnings()[0].message.contains("from 100 to 50"));
    }
    let counted = |calls| five(|_| repeated(&[(&[(0, "parse", "a.rs:1", 40 * US)], calls)], true));
    let per_call = as_json(&compare(&counted(100), &counted(200), None));
    assert_eq!(verdicts(&per_call), json!({"parse": "unsure"}));
    assert_eq!(warning_codes(&per_call), ["more-calls"]);
}

#[test]
fn a_benchmarks_call_that_makes_more_calls_fails() {
    let side = |tokens: usize| {
        let mut call = vec![(1, "parse", "a.rs:1", US)];
        call.extend([(2, "token", "a.rs:2", 10 * US)].repeat(tokens));
        five(|_| repeated(&[(&[(0, "main", "a.rs:3", 0)], 1), (&call, 600 / tokens)], true))
    };
    assert_eq!(
        compare(&side(2), &side(4), None).regressions(),
        ["`parse` at a.rs:1, with the zones inside it (+95.2%, from 21.0 µs to 41.0 µs per call)"]
    );
    assert_eq!(compare(&side(4), &side(2), None).regressions(), [""; 0]);
}

/// `work` runs for `running_ms`, and in its middle is off its CPU for `off_ms`.
fn interrupted(running_ms: i64, off_ms: i64, is_blocked: bool) -> Profile {
    let mut trace = Planted::new();
    let end = (running_ms + off_ms) * MS;
    trace.zone("work", "a.rs:1", 0, end);
    trace.builder.thread_ran(
        trace.thread,
        Run { start: ORIGIN, end: ORIGIN + MS, cpu: 0, then_waits: is_blocked },
    );
    trace.ran((1 + off_ms) * MS, end);
    read(&trace.save())
}

#[test]
fn on_a_busy_machine_waiting_for_a_cpu_is_left_out_and_being_blocked_is_not() {
    let quiet = five(|_| interrupted(100, 0, false));
    let outcome = |base: &[Profile], new: Vec<Profile>| {
        let report = as_json(&compare(base, &new, None));
        json!([
            report["zones"][0]["verdict"],
            report["zones"][0]["change_percent"],
            report["executables"][0]["by_running_time"]
        ])
    };
    assert_eq!(
        outcome(&quiet, five(|run| interrupted(100, 80 + run, false))),
        json!(["noise", 0.0, true])
    );
    assert_eq!(
        outcome(&quiet, five(|_| interrupted(100, 80, true))),
        json!(["regression", 80.0, false])
    );
    let busy = five(|run| interrupted(100, 30 * run, false));
    assert_eq!(
        outcome(&busy, five(|_| interrupted(110, 0, false))),
        json!(["regression", 10.0, true])
    );
    assert_eq!(
        outcome(&busy, five(|_| interrupted(100, 20, true))),
        json!(["regression", 20.0, true])
    );
}

/// Of twenty calls, those from `quiet_calls` on take half as long again, as beside a busy core.
fn disturbed(call_us: i64, quiet_calls: usize) -> Profile {
    let call = |ns| [(0, "step", "a.rs:1", ns)];
    let steady = [(0, "steady", "a.rs:2", 5 * US)];
    repeated(
        &[
            (&call(call_us * US), quiet_calls),
            (&call(call_us * 1500), 20 - quiet_calls),
            (&steady, 20),
        ],
        false,
    )
}

#[test]
fn the_fastest_call_sees_through_a_busy_core_and_the_columns_keep_the_sums() {
    let base = [20, 2, 18, 1, 9].map(|quiet| disturbed(100, quiet));
    let new = |call_us| [3, 20, 1, 19, 12].map(|quiet| disturbed(call_us, quiet));
    assert_eq!(compare(&base, &new(100), None).regressions(), [""; 0]);
    let report = as_json(&compare(&base, &new(110), None));
    let step = &report["zones"][0];
    assert_eq!(
        columns(&json!([step]), &["verdict", "by_fastest", "call_interval_percent"]),
        json!([["regression", true, [10.0, 10.0]]])
    );
    for side in ["base", "new"] {
        let parts: f64 =
            rows(&report, "zones").map(|zone| zone[side]["self_ns"].as_f64().unwrap()).sum();
        assert!(
            (parts / report["together"][side]["self_ns"].as_f64().unwrap() - 1.0).abs() < 0.001
        );
    }
    // The middle three runs have 2, 9 and 18 quiet calls.
    assert_eq!(
        step["base"]["self_ns"].as_f64().unwrap(),
        (2.9e6 * 2.55e6 * 2.1e6_f64).cbrt().round()
    );
}

#[test]
fn a_fast_path_that_got_slower_does_not_stand_for_all_calls() {
    let side = |fast_us: i64, slow_us: [i64; 5]| {
        slow_us.map(|us| {
            repeated(
                &[
                    (&[(0, "get", "a.rs:1", fast_us * US)], 2),
                    (&[(0, "get", "a.rs:1", us * US)], 8),
                ],
                false,
            )
        })
    };
    let comparison =
        compare(&side(10, [100, 150, 110, 140, 120]), &side(12, [150, 100, 120, 110, 140]), None);
    assert_eq!(comparison.regressions(), [""; 0]);
}

#[test]
fn calls_that_became_alike_do_not_fail_by_their_fastest() {
    let side = |times_us: [i64; 2], slowdowns: [i64; 5]| {
        slowdowns.map(|percent| {
            let calls = times_us.map(|us| (0, "get", "a.rs:1", us * 10 * percent));
            repeated(&[(&calls, 10)], false)
        })
    };
    for [base, new] in
        [[[100, 101, 102, 101, 100]; 2], [[100, 101, 102, 101, 100], [112, 111, 113, 112, 111]]]
    {
        let report = as_json(&compare(&side([80, 130], base), &side([100, 100], new), None));
        assert_eq!(report["zones"][0]["by_fastest"], false);
    }
}

const MAIN: Call = ("game::main", "src/main.rs:3", "/bin/game");
const PARSE: Call = ("game::parse", "src/main.rs:10", "/bin/game");
const EMIT: Call = ("game::emit", "src/main.rs:20", "/bin/game");
const SPIN: Call = ("game::spin", "src/main.rs:30", "/bin/game");
const MEMCPY: Call = ("memcpy", "[unknown]:0", "/usr/lib/libc.so.6");

/// Each stack is below `main`, innermost first, and comes with its number of samples.
fn sampled(stacks: &[(&[Call], i64)]) -> Profile {
    let mut options = tracy_builder::Options::new(b"game", FileVersion::NEWEST);
    options.header.sampling_period = PERIOD;
    let mut trace = Planted::with(options);
    let mut time = 0;
    for (calls, count) in stacks {
        let stack = trace.stack(&[calls, &[MAIN][..]].concat());
        for _ in 0..*count {
            time += PERIOD;
            trace.sample(time, stack);
        }
    }
    read(&trace.save())
}

#[test]
fn without_zones_the_sampled_function_of_the_users_that_got_slower_fails() {
    let helper = ("game::helper", "src/main.rs:40", "/bin/game");
    let base = [sampled(&[(&[PARSE], 400), (&[SPIN, PARSE], 300), (&[SPIN, EMIT], 300)])];
    let failures =
        |stacks: &[(&[Call], i64)]| compare(&base, &[sampled(stacks)], None).regressions();
    assert_eq!(
        failures(&[
            (&[PARSE], 400),
            (&[MEMCPY, PARSE], 400),
            (&[SPIN, PARSE], 300),
            (&[SPIN, EMIT], 300)
        ]),
        ["`game::parse` at main.rs:10 (+100%, from 400 ms to 800 ms; mostly in `memcpy`)"]
    );
    assert_eq!(
        failures(&[(&[PARSE], 400), (&[SPIN, PARSE], 300), (&[SPIN, EMIT], 900)]),
        ["`game::spin` at main.rs:30 (+100%, from 600 ms to 1.20 s; mostly under `game::emit`)"]
    );
    // The same work, in a function of its own.
    assert_eq!(
        failures(&[(&[helper, PARSE], 400), (&[SPIN, PARSE], 300), (&[SPIN, EMIT], 300)]),
        [""; 0]
    );
}

#[test]
fn the_interval_of_a_function_holds_its_sampling_error() {
    let outcome = |samples: i64, runs| {
        let side = |samples| Vec::from_iter((0..runs).map(|_| sampled(&[(&[PARSE], samples)])));
        let report = as_json(&compare(&side(samples), &side(samples * 6 / 5), None));
        let low = report["zones"][0]["interval_percent"][0].as_f64().unwrap();
        (report["regressed"] == true, low.round())
    };
    // 2.26 standard errors, of √(1/100 + 1/120) and so on.
    assert_eq!(outcome(100, 1), (false, -12.0));
    assert_eq!(outcome(100, 10), (true, 9.0));
    assert_eq!(outcome(1000, 1), (true, 9.0));
}

#[test]
fn a_function_that_had_no_samples_of_its_own_can_fail() {
    let base = five(|_| sampled(&[(&[SPIN, PARSE], 200)]));
    let new = five(|_| sampled(&[(&[SPIN, PARSE], 200), (&[PARSE], 10)]));
    assert_eq!(verdicts(&as_json(&compare(&base, &new, None)))["game::parse"], "regression");
}

#[test]
fn runs_that_took_turns_fail_for_time_outside_all_zones() {
    let side = |pause_ms: i64, has_turns: bool| {
        five(|turn| {
            let mut trace = Planted::new();
            trace.zone("work", "a.rs:1", pause_ms * MS, (pause_ms + 100) * MS);
            let mut run = read(&trace.save());
            run.label_mut().turn = has_turns.then(|| turn.to_string());
            run
        })
    };
    let failures =
        |has_turns| compare(&side(0, has_turns), &side(50, has_turns), None).regressions();
    assert_eq!(failures(true), ["the whole run (+50.0%, from 100 ms to 150 ms)"]);
    assert_eq!(failures(false), [""; 0]);

    let mut but_one = side(50, true);
    but_one[0] = side(0, true).remove(0);
    let comparison = compare(&side(0, true), &but_one, None);
    assert_eq!((comparison.regressions().len(), comparison.open_members().count()), (0, 1));
}

#[test]
fn a_pass_at_the_bound_says_what_is_still_open() {
    let side = |times: [i64; 5]| times.map(|ms| member("", "work", ms, None));
    let mut rules = Rules::default();
    rules.fail_above = Some(0.05);
    rules.looks = 2;
    let runs = side([100, 150, 120, 180, 110]);
    let comparison = Comparison::new(&runs, &runs, &rules, |_, _, _| Err(())).unwrap();
    let markdown = written(|out| comparison.write_markdown(20, out));
    let (open, _) = markdown.split_once("<details>").unwrap();
    assert!(open.contains("but 1 may be") && open.contains("`work` at a.rs:1"), "{open}");
}

#[test]
fn samples_of_a_fixed_time_are_not_taken_for_a_pass() {
    let iterate = ("criterion::bencher::Bencher::iter", "[unknown]:0", "/bin/game");
    let runs = [sampled(&[(&[PARSE, iterate], 500)])];
    let comparison = compare(&runs, &runs, None);
    assert!(!comparison.is_judged() && comparison.warnings()[0].message.contains("fixed time"));
    assert!(compare(&runs, &runs, Some(Per::Run)).is_judged());

    let mut other_harness = [sampled(&[(&[PARSE], 500)])];
    other_harness[0].label_mut().is_bench = true;
    assert_eq!(
        warning_codes(&as_json(&compare(&other_harness, &other_harness, None))),
        ["no-zones"]
    );
}

#[test]
fn traces_with_nothing_in_common_get_a_warning() {
    let zones = |name| read(&trace_of(&[(0, name, "a.rs:1", MS)]));
    for [base, new] in
        [[zones("a"), zones("b")], [sampled(&[(&[PARSE], 500)]), sampled(&[(&[EMIT], 500)])]]
    {
        let comparison = compare(&[base], &[new], None);
        assert_eq!(warning_codes(&as_json(&comparison)), ["nothing-in-common"]);
        assert!(!comparison.is_judged());
    }
}

fn member(name: &str, zone: &str, ms: i64, turn: Option<i64>) -> Profile {
    let mut run = read(&trace_of(&[(0, zone, "src/a.rs:1", ms * MS)]));
    run.label_mut().member = name.into();
    run.label_mut().turn = turn.map(|turn| turn.to_string());
    run
}

#[test]
fn a_suites_executables_are_paired_by_name() {
    let side = |all: &[(&str, i64)]| {
        Vec::from_iter(all.iter().map(|&(name, ms)| member(name, "work", ms, None)))
    };
    let comparison = compare(
        &side(&[("small", 10), ("large", 900), ("old", 5)]),
        &side(&[("added", 50), ("large", 900), ("small", 20)]),
        None,
    );
    assert_eq!(
        comparison.regressions(),
        ["small: `work` at a.rs:1 (+100%, from 10.0 ms to 20.0 ms)"]
    );
    let report = as_json(&comparison);
    assert_eq!(
        columns(&report["zones"], &["executable", "verdict"]),
        json!([["small", "regression"], ["large", "noise"]])
    );
    assert_eq!(report["together"]["new"]["self_ns"], 920 * MS);
    assert_eq!(warning_codes(&report), ["unpaired", "unpaired"]);
}

#[test]
fn runs_that_took_turns_are_compared_turn_by_turn_and_each_look_widens_the_interval() {
    let side = |percent: i64, has_turns: bool, turns: [i64; 5]| {
        turns.map(|turn| {
            member("", "work", (1 + turn) * (percent + turn % 3), has_turns.then_some(turn))
        })
    };
    let compared = |has_turns, looks| {
        let mut rules = Rules::default();
        rules.fail_above = Some(0.05);
        rules.looks = looks;
        let base = side(100, has_turns, [0, 1, 2, 3, 4]);
        Comparison::new(&base, &side(120, has_turns, [4, 2, 0, 3, 1]), &rules, |_, _, _| Err(()))
            .unwrap()
    };
    let state = |comparison: Comparison| {
        (comparison.regressions().len(), comparison.open_members().count())
    };
    assert_eq!(state(compared(true, 1)), (1, 0));
    assert_eq!(state(compared(false, 1)), (0, 1));
    let low = |looks| as_json(&compared(true, looks))["zones"][0]["interval_percent"][0].as_f64();
    assert!(low(5) < low(1));
}

#[test]
fn markdown_leads_with_the_regressions_and_fits_a_comment() {
    let side = |count: usize, ms: i64| {
        let name = |number| format!("{number} {}", "long ".repeat(50));
        let slow = (0..count).map(|number| member(&name(number), "slow", ms, None));
        Vec::from_iter(slow.chain([member("calm", "steady", 10, None)]))
    };
    let markdown = |count| {
        written(|out| compare(&side(count, 10), &side(count, 20), None).write_markdown(20, out))
    };
    let few = markdown(1);
    let (open, folded) = few.split_once("<details>").unwrap();
    assert!(open.starts_with("### Failed: 1 zone got more than 5% slower."), "{open}");
    assert!(open.contains("| `slow` | `src/a.rs:1` |") && !open.contains("steady"), "{open}");
    assert!(folded.contains("`steady`") && folded.ends_with("</details>\n"), "{folded}");
    let many = markdown(400);
    assert!(
        many.len() < 65_536 && many.contains("more of the suite with regressions"),
        "{}",
        many.len()
    );
}
