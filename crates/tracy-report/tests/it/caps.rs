//! Every cap keeps what is largest, and the totals still add up.

use std::convert::Infallible;
use std::io::Cursor;

use tracy_builder::{LocationHandle, PlotName};
use tracy_report::diff::{Comparison, Rules};
use tracy_report::{Options, Profile, Stacks};

use crate::planted::*;

/// A run with far more paths than a tree holds.
struct Maze {
    trace: Planted,
    turns: [LocationHandle; 2],
    random: u64,
    now: i64,
}

impl Maze {
    const DEPTH: i64 = 40;

    fn new() -> Self {
        let mut trace = Planted::new();
        let turns = ["left", "right"].map(|name| trace.location(name, "maze.rs:1"));
        Self { trace, turns, random: 7, now: 0 }
    }

    /// Adds about 30 new paths, and runs `work` at the end of the longest.
    fn wander(&mut self, work: impl FnOnce(&mut Self)) {
        for _ in 0..Self::DEPTH {
            self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1);
            self.trace.begin(&self.turns[(self.random >> 63) as usize], self.now);
            self.now += 100;
        }
        work(self);
        (0..Self::DEPTH).for_each(|_| self.trace.end(self.now));
    }

    fn run(&mut self, name: &str, ns: i64) {
        self.trace.zone(name, "work.rs:1", self.now, self.now + ns);
        self.now += ns;
    }
}

#[test]
fn the_hottest_paths_are_kept_however_late_they_come() {
    let mut maze = Maze::new();
    (0..4_000).for_each(|_| maze.wander(|_| {}));
    for _ in 0..4_000 {
        maze.wander(|_| {});
        maze.run("often", 300);
    }
    maze.run("once", 100 * MS);
    let whole = maze.now;
    let profile = profile(&maze.trace.save());

    let paths = folded(&profile, Stacks::Zones);
    assert_eq!((paths["once"], paths["often"]), (100 * MS, 4_000 * 300));
    assert_eq!(paths.values().sum::<i64>(), whole);
    assert!(paths.keys().any(|path| path.ends_with(";(other)")));

    let tree = text(&profile, |options| options.tree = true);
    assert!(tree.lines().nth(4).unwrap().ends_with(" once") && tree.contains("more (other: "));

    let boxes = flame_boxes(&page(&profile));
    assert!((boxes["once"] - (100 * MS) as f64 / whole as f64).abs() < 1e-4);
    let top: f64 =
        boxes.iter().filter(|(path, _)| !path.contains(';')).map(|(_, width)| width).sum();
    assert!((top - 1.0).abs() < 1e-4 && boxes.keys().any(|path| path.ends_with(";(other)")));
}

#[test]
fn the_hottest_sampled_stack_is_kept_however_late_it_comes() {
    let mut trace = Planted::new();
    let turns = ["left", "right"].map(|name| trace.entry((name, "maze.rs:1", "game")));
    for number in 1..=5_000u64 {
        let bits = number.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let entries: Vec<_> = (0..40).map(|bit| turns[(bits >> (24 + bit) & 1) as usize]).collect();
        let stack = trace.builder.stack(&entries);
        trace.sample(number as i64, stack);
    }
    let hot = trace.stack(&[("hot", "work.rs:1", "game")]);
    (0..100).for_each(|time| trace.sample(6_000 + time, hot));
    let paths = folded(&profile(&trace.save()), Stacks::Samples);
    assert_eq!((paths["hot"], paths.values().sum::<i64>()), (100 * PERIOD, 5_100 * PERIOD));
    assert!(paths.keys().any(|path| path.ends_with("(other)")));
}

/// `leaf` takes its time inside 1,000 levels of `recurse`, within `middle`.
fn deep(leaf: &str, ns: i64) -> Vec<u8> {
    let mut zones: Vec<_> = (0..1_000).map(|depth| (depth, "recurse", "a.rs:1", 1)).collect();
    zones.extend([(1_000, "middle", "a.rs:2", MS), (1_001, leaf, "a.rs:3", ns)]);
    test_support::trace_of(&zones)
}

#[test]
fn a_hot_zone_below_the_deepest_level_keeps_its_name() {
    let paths = folded(&profile(&deep("leaf", 50 * MS)), Stacks::Zones);
    let (path, &ns) = paths.iter().max_by_key(|(_, ns)| **ns).unwrap();
    assert!(path.ends_with("recurse;(deeper);leaf") && ns == 50 * MS, "{path}");
    assert_eq!(paths.values().sum::<i64>(), 51 * MS + 1_000);
}

/// The name and the self times of each zone that got slower by more than 100%.
fn regressions(traces: [Vec<u8>; 2]) -> Vec<(String, i64, i64)> {
    regressions_above(1.0, traces)
}

fn regressions_above(limit: f64, traces: [Vec<u8>; 2]) -> Vec<(String, i64, i64)> {
    let mut rules = Rules::default();
    rules.fail_above = Some(limit);
    let [base, new] = traces
        .each_ref()
        .map(|trace| [Profile::read_file(Cursor::new(trace), &Options::for_comparison()).unwrap()]);
    let read_again = |side: usize, _, options: &Options| {
        Ok::<_, Infallible>(Profile::read_file(Cursor::new(&traces[side]), options).unwrap())
    };
    let comparison = Comparison::new(&base, &new, &rules, read_again).unwrap();
    let report = serde_json::from_str(&written(|out| comparison.write_json(out))).unwrap();
    let failed = rows(&report, "zones").filter(|zone| zone["verdict"] == "regression");
    let figures = |zone: &serde_json::Value| {
        let [base, new] = ["base", "new"].map(|side| zone[side]["self_ns"].as_i64().unwrap());
        (zone["name"].as_str().unwrap().into(), base, new)
    };
    failed.map(figures).collect()
}

#[test]
fn new_work_is_charged_to_the_zone_around_it_whatever_the_tree_left_out() {
    // Each occurrence has a path of its own, so none is large enough to be kept.
    let scattered = |new_ns: i64| {
        let mut maze = Maze::new();
        let solve = maze.trace.location("solve", "b.rs:1");
        for _ in 0..5_000 {
            maze.wander(|maze| {
                maze.trace.begin(&solve, maze.now);
                maze.now += 1_000;
                if new_ns > 0 {
                    maze.run("new work", new_ns);
                }
                maze.trace.end(maze.now);
            });
        }
        maze.trace.save()
    };
    assert_eq!(regressions([scattered(0), scattered(3_000)]), [("solve".into(), 5 * MS, 20 * MS)]);
    assert_eq!(
        regressions([deep("old name", MS), deep("new name", 7 * MS)]),
        [("middle".into(), 2 * MS, 8 * MS)]
    );
}

/// `hot` comes after more names than a report keeps.
fn names(hot_ns: i64) -> Vec<u8> {
    let mut trace = Planted::new();
    for number in 0..70_000 {
        trace.zone(&format!("load {number}"), "a.rs:1", number * 1_000, number * 1_000 + 999);
    }
    for start in [100 * MS, 200 * MS] {
        trace.zone("hot", "a.rs:1", start, start + hot_ns);
    }
    trace.save()
}

#[test]
fn a_hot_name_is_kept_though_it_comes_after_a_file_is_full_of_locations() {
    let traces = [names(5 * MS), names(20 * MS)];
    let report = json(&Profile::read_file(Cursor::new(&traces[0]), &Options::default()).unwrap());
    let [hot, rest] = [&report["zones"][0], &report["zones"][1]];
    assert_eq!([&hot["name"], &rest["name"]], ["hot", "function (other names)"]);
    assert_eq!([&hot["count"], &hot["self_ns"]], [2, 10 * MS]);
    assert_eq!(sum_of(&report, "zones", "self_ns"), 70_000 * 999 + 10 * MS);
    assert_eq!(regressions(traces), [("hot".into(), 10 * MS, 40 * MS)]);
}

#[test]
fn a_name_is_ranked_by_all_its_time_however_far_apart_its_zones_are() {
    let mut trace = Planted::new();
    for number in 0..150_000 {
        let start = number * 2_000;
        trace.zone(&format!("load {number}"), "a.rs:1", start, start + 999);
        if number > 40_000 && number % 50_000 == 49_000 {
            trace.zone("spread", "a.rs:1", start + 1_000, start + 1_400);
        }
    }
    let report = json(&Profile::read_file(Cursor::new(trace.save()), &Options::default()).unwrap());
    let spread = &report["zones"][1];
    assert_eq!((&spread["name"], &spread["self_ns"]), (&"spread".into(), &1_200.into()));
}

#[test]
fn a_name_that_was_too_small_to_be_kept_is_judged_once_it_is_hot() {
    assert_eq!(regressions([names(400), names(20 * MS)]), [("hot".into(), 800, 40 * MS)]);
}

#[test]
fn very_many_names_that_are_new_in_each_run_are_judged_together() {
    let requests = |prefix: &str, ns: i64| {
        let mut maze = Maze::new();
        (0..70_000).for_each(|number| maze.run(&format!("request {prefix}{number}"), ns));
        maze.trace.save()
    };
    assert_eq!(
        regressions_above(0.05, [requests("a", 1_000), requests("b", 1_100)]),
        [("function (other names)".into(), 70 * MS, 77 * MS)]
    );
}

#[test]
fn a_name_that_became_hot_is_judged_though_each_name_is_at_many_sites() {
    let assets = |hot_ns: i64| {
        let mut trace = Planted::new();
        let mut now = 0;
        for number in 0..12_000 {
            for line in 1..=8 {
                let ns = if (number, line) == (11_999, 8) { hot_ns } else { 1_000 };
                trace.zone(&format!("asset {number}"), &format!("a.rs:{line}"), now, now + ns);
                now += ns;
            }
        }
        trace.save()
    };
    assert_eq!(regressions([assets(10), assets(20 * MS)]), [("asset 11999".into(), 10, 20 * MS)]);
}

#[test]
fn a_single_pass_marks_the_names_that_it_cannot_tell_apart() {
    let report = json(&Profile::read(names(MS).as_slice(), &Options::default()).unwrap());
    assert_eq!(report["zones"][0]["name"], "function (other names)");
}

#[test]
fn the_zone_around_very_many_names_is_judged_by_its_own_time() {
    // The runs meet the names in opposite orders, so each would keep different ones.
    let run = |new_ns: Option<i64>| {
        let mut maze = Maze::new();
        let mut numbers = Vec::from_iter(0..70_000);
        if new_ns.is_some() {
            numbers.reverse();
        }
        for parent in ["level", "menu"] {
            let location = maze.trace.location(parent, "b.rs:1");
            maze.trace.begin(&location, maze.now);
            maze.now += 3 * MS;
            if let Some(ns) = new_ns.filter(|_| parent == "menu") {
                maze.trace.zone("new work", "b.rs:2", maze.now, maze.now + ns);
                maze.now += ns;
            }
            numbers.iter().for_each(|number| maze.run(&format!("load {number}"), 1_000));
            maze.trace.end(maze.now);
        }
        maze.trace.save()
    };
    assert_eq!(regressions([run(None), run(Some(9 * MS))]), [("menu".into(), 3 * MS, 12 * MS)]);
}

#[test]
fn lists_show_what_they_leave_out() {
    let mut trace = Planted::new();
    for line in 1..=150 {
        let place = format!("a.rs:{line}");
        let stack = trace.stack(&[("leak", &place, "game")]);
        trace.block(1_000 + line as u64, line, None, stack);
        trace.sample(line, stack);
        trace.zone(&format!("zone {line}"), &place, line * MS, line * MS + 1_000);
        let library = trace.stack(&[
            (&format!("f{line}"), "/usr/include/a.h:1", "game"),
            ("hot", "a.rs:200", "game"),
        ]);
        trace.sample(line, library);
    }
    let profile = profile(&trace.save());

    let report = json(&profile);
    let listed = sum_of(&report, "hot_lines", "self_ns");
    assert_eq!(listed + report["other_lines"]["self_ns"].as_i64().unwrap(), 300 * PERIOD);
    assert_eq!(report["other_lines"]["count"], 51);
    assert_eq!(sum_of(&report["hot_lines"][0], "functions", "self_ns"), 150 * PERIOD);

    let text = text(&profile, |_| {});
    assert!(text.contains("and 130 more (other: 130 µs self"), "{text}");
    assert!(text.contains("and 141 more (other: 141 ms self"), "{text}");

    let page = page(&profile);
    assert!(page.contains("(other) 139 lines"));
}

#[test]
fn a_page_stays_small_however_many_names_and_places_the_zones_have() {
    type NameAndPlace<'a> = &'a dyn Fn(usize) -> (String, String);
    let long = "<\"&>".repeat(500);
    let shapes: [(usize, NameAndPlace); 4] = [
        (30_000, &|n| (format!("load {n}"), format!("generated.rs:{n}"))),
        (30_000, &|n| (format!("load {n}"), "a.rs:1".into())),
        (30_000, &|n| (format!("load {n}"), format!("scripts/{n}.lua:{n}"))),
        (3_000, &|n| (format!("{long} {n}"), format!("{long}/a.rs:{n}"))),
    ];
    for (count, zone) in shapes {
        let mut trace = Planted::new();
        trace.builder.add_source_file(
            b"generated.rs",
            "zone!(\"load\"); load();\n".repeat(30_000).as_bytes(),
        );
        for number in 1..=count {
            let (name, place) = zone(number);
            let time = number as i64 * 10;
            trace.zone(&name, &place, time, time + 10);
            let stack = trace.stack(&[(&name, &place, "game")]);
            trace.sample(time, stack);
            let plot = PlotName::User(trace.builder.label(name.as_bytes()));
            trace.builder.plot_point(plot, ORIGIN + time, 1.0);
        }
        trace.zone("the hottest", "z.rs:1", MS, 2 * MS);
        let page = page(&profile(&trace.save()));
        assert!(page.len() < 5_000_000, "{} bytes", page.len());
        assert!(page.contains(">the hottest</span>") && page.contains("cost centres: self "));
        assert!(flame_boxes(&page).contains_key("(other)"));
    }
}

#[test]
fn a_large_project_keeps_every_cost_centre_and_its_line_on_a_page_of_bounded_size() {
    let mut trace = Planted::new();
    let body =
        "    let total = self.items.iter().map(|item| item.weight * 2).sum::<u64>();\n".repeat(37);
    let source = format!("fn step() {{\n    zone!(\"step\");\n{body}}}\n").repeat(10);
    for number in 0..5_000 {
        let file = format!("src/unit{}.rs", number / 10);
        trace.builder.add_source_file(file.as_bytes(), source.as_bytes());
        let place = format!("{file}:{}", number % 10 * 40 + 2);
        trace.zone(&format!("step {number}"), &place, number * MS, number * MS + 5_000 - number);
    }
    let page = page(&profile(&trace.save()));
    assert!(page.len() < 20_000_000, "{} bytes", page.len());
    assert!(page.contains(r#"id="centres-4999""#) && page.contains(r#"id="f499-362""#));
    let hottest_file = page.split(r#"<section class="view file""#).nth(1).unwrap();
    assert!(hottest_file.contains("<i>400</i>") && !hottest_file.contains("left out"));
}

#[test]
fn a_folded_name_never_reads_as_a_figure_or_a_comment() {
    let names = ["load 7", "# first", "v 1.5", "42", "mp3"];
    let trace = test_support::trace_of(&names.map(|name| (0, name, "a.rs:1", 9)));
    let folded = written(|out| profile(&trace).write_folded(Stacks::Zones, out));
    assert_eq!(folded, "#_first 9\n42 9\nload_7 9\nmp3 9\nv_1.5 9\n");
}
