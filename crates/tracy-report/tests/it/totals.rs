//! Random traces with known totals. Every view of them, and every split into time ranges, must agree.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::Value;
use tracy_builder::{Label, LockAction, LockKind, Message, PlotName, Sender};
use tracy_report::{Extent, Options, Profile, RunSum, Stacks};

use crate::planted::*;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// What a thread does next, after a pause. Pauses are short, so that many events meet a range's edge.
#[derive(Clone, Debug)]
enum Action {
    Begin(usize),
    End,
    Sample(usize),
    Allocate { size: u64, lifetime: Option<i64> },
    Frame,
    Plot,
    Lock { wait: i64, hold: i64 },
}

fn threads() -> impl Strategy<Value = Vec<Vec<(i64, Action)>>> {
    let action = prop_oneof![
        5 => (0..NAMES.len()).prop_map(Action::Begin),
        5 => Just(Action::End),
        2 => (0..NAMES.len()).prop_map(Action::Sample),
        2 => (1..1000u64, proptest::option::of(1..40i64))
            .prop_map(|(size, lifetime)| Action::Allocate { size, lifetime }),
        1 => Just(Action::Frame),
        1 => Just(Action::Plot),
        1 => (0..4i64, 0..4i64).prop_map(|(wait, hold)| Action::Lock { wait, hold }),
    ];
    vec(vec((0..4i64, action), 1..60), 1..4)
}

/// The figures, worked out without the report's code.
#[derive(Default)]
struct Truth {
    /// Each zone's path, start, and end if it has one.
    zones: Vec<(String, i64, Option<i64>)>,
    /// Size, start and end.
    blocks: Vec<(i64, i64, i64)>,
    /// Sums that any split must keep, by their JSON list and field.
    sums: BTreeMap<(&'static str, &'static str), i64>,
    end: i64,
}

impl Truth {
    fn add(&mut self, list: &'static str, field: &'static str, amount: i64) {
        *self.sums.entry((list, field)).or_default() += amount;
    }

    /// By path.
    fn totals(&self, from: i64, to: i64) -> BTreeMap<String, i64> {
        let mut totals = BTreeMap::new();
        for (path, start, end) in &self.zones {
            let ns = end.unwrap_or(self.end).min(to) - from.max(*start);
            *totals.entry(path.clone()).or_default() += ns.max(0);
        }
        totals.retain(|_, ns| *ns > 0);
        totals
    }

    /// By path.
    fn self_times(&self, from: i64, to: i64) -> BTreeMap<String, i64> {
        let mut times = self.totals(from, to);
        for (path, ns) in self.totals(from, to) {
            if let Some((parent, _)) = path.rsplit_once(';') {
                *times.get_mut(parent).unwrap() -= ns;
            }
        }
        times.retain(|_, ns| *ns > 0);
        times
    }

    fn peak(&self, from: i64, to: i64) -> i64 {
        let live =
            |time| self.blocks.iter().filter(move |block| (block.1..block.2).contains(&time));
        (from..to.min(self.end + 1))
            .map(|time| live(time).map(|block| block.0).sum())
            .max()
            .unwrap_or(0)
    }
}

fn plant(threads: &[Vec<(i64, Action)>]) -> (Vec<u8>, Truth) {
    let mut trace = Planted::new();
    let mut truth = Truth::default();
    let locations = NAMES.map(|name| trace.location(name, "a.rs:1"));
    let stacks = NAMES.map(|name| trace.stack(&[(name, "a.rs:2", "game")]));
    for (number, actions) in (1..).zip(threads) {
        trace.use_thread(number, &format!("thread {number}"));
        let own = trace.builder.label(format!("of thread {number}").as_bytes());
        let lock = trace.builder.add_lock(number, ORIGIN, &locations[0], LockKind::Mutex);
        let mut open: Vec<usize> = Vec::new();
        let mut last_frame = None;
        let mut now = 1;
        for (pause, action) in actions {
            now += pause;
            match *action {
                Action::Begin(name) => {
                    let parent = open.last().map(|&zone| truth.zones[zone].0.clone() + ";");
                    open.push(truth.zones.len());
                    truth.zones.push((parent.unwrap_or_default() + NAMES[name], now, None));
                    trace.begin(&locations[name], now);
                }
                Action::End => {
                    let Some(zone) = open.pop() else { continue };
                    truth.zones[zone].2 = Some(now);
                    trace.end(now);
                }
                Action::Sample(name) => {
                    trace.sample(now, stacks[name]);
                    truth.add("threads", "sample_count", 1);
                }
                Action::Allocate { size, lifetime } => {
                    let end = lifetime.map(|lifetime| now + lifetime);
                    truth.blocks.push((size as i64, now, end.unwrap_or(i64::MAX)));
                    truth.end = truth.end.max(end.unwrap_or(0));
                    truth.add("pools", "allocation_count", 1);
                    truth.add("pools", "allocated_bytes", size as i64);
                }
                Action::Frame => {
                    trace.builder.frame_mark(own, ORIGIN + now);
                    if let Some(start) = last_frame.replace(now) {
                        truth.add("frames", "count", 1);
                        truth.add("frames", "total_ns", now - start);
                    }
                }
                Action::Plot => {
                    trace.builder.plot_point(PlotName::User(own), ORIGIN + now, 1.0);
                    truth.add("plots", "count", 1);
                }
                Action::Lock { wait, hold } => {
                    let steps = [
                        (0, LockAction::Wait),
                        (wait, LockAction::Obtain),
                        (hold, LockAction::Release),
                    ];
                    for (pause, action) in steps {
                        now += pause;
                        trace.builder.lock_event(lock, trace.thread, ORIGIN + now, action);
                    }
                    truth.add("locks", "acquisition_count", 1);
                    truth.add("locks", "wait_ns", wait);
                    truth.add("locks", "hold_ns", hold);
                }
            }
            truth.end = truth.end.max(now);
        }
    }
    plant_blocks(&mut trace, &truth.blocks);
    // The client's own, long after the program's.
    if truth.end > 0 {
        let log = Message { sender: Sender::Profiler, ..Message::new(b"Loaded symbols") };
        trace.builder.message(trace.thread, ORIGIN + 100 * MS, log);
    }
    (trace.save(), truth)
}

/// A pool's events must come in the order of their times.
fn plant_blocks(trace: &mut Planted, blocks: &[(i64, i64, i64)]) {
    let mut events = Vec::new();
    for (address, &(size, start, end)) in (1..).zip(blocks) {
        events.push((start, Some(size as u64), address));
        events.extend((end != i64::MAX).then_some((end, None, address)));
    }
    events.sort();
    for (time, size, address) in events {
        let event = tracy_builder::MemoryEvent {
            pool: Label::DEFAULT,
            thread: trace.thread,
            time: ORIGIN + time,
            stack: Default::default(),
        };
        match size {
            Some(size) => trace.builder.allocate(event, address, size),
            None => trace.builder.free(event, address),
        }
    }
}

/// Total times by path, from the terminal's tree. They are all below a microsecond, and so exact.
fn tree_totals(profile: &Profile) -> BTreeMap<String, i64> {
    let text = text(profile, |options| {
        options.tree = true;
        options.top = usize::MAX;
        options.width = 300;
    });
    let mut lines = text.lines().skip_while(|line| *line != "Zones as a tree").skip(1);
    let Some(column) = lines.next().and_then(|heading| heading.find("name")) else {
        return BTreeMap::new();
    };
    let mut path = Vec::new();
    let mut totals = BTreeMap::new();
    for line in lines.take_while(|line| !line.is_empty()) {
        let label: Vec<char> = line.chars().skip(column).collect();
        path.truncate(label.len() / 2);
        path.push(label[label.len() - 1].to_string());
        totals.insert(path.join(";"), line.split_once(" ns").unwrap().0.trim().parse().unwrap());
    }
    totals
}

/// Checks every view of one range, and returns its JSON.
fn check_views(trace: &[u8], truth: &Truth, from: Option<i64>, to: Option<i64>) -> Value {
    let profile = Profile::read(trace, &range(from, to)).unwrap();
    let report = json(&profile);
    let from = from.unwrap_or(0);
    let to = to.unwrap_or(i64::MAX);
    let self_times = truth.self_times(from, to);
    let totals = truth.totals(from, to);

    assert_eq!(report["duration_ns"], (to.min(truth.end) - from).max(0));
    assert_eq!(report["zone_count"], sum_of(&report, "threads", "zone_count"));
    assert_eq!(report["sample_count"], sum_of(&report, "threads", "sample_count"));
    for name in NAMES {
        let row = rows(&report, "zones").find(|zone| zone["name"] == name);
        for (field, times) in [("self_ns", &self_times), ("total_ns", &totals)] {
            let paths = times.iter().filter(|(path, _)| path.ends_with(name));
            let found = row.map_or(0, |zone| zone[field].as_i64().unwrap());
            assert_eq!(found, paths.map(|(_, ns)| ns).sum::<i64>(), "{field} of {name}");
        }
    }
    assert_eq!(folded(&profile, Stacks::Zones), self_times);
    let sampled: i64 = folded(&profile, Stacks::Samples).values().sum();
    assert_eq!(report["sample_count"], sampled / PERIOD);

    // The terminal stops indenting at some depth.
    if truth.zones.iter().all(|(path, ..)| path.matches(';').count() < 12) {
        let mut tree = tree_totals(&profile);
        tree.retain(|_, ns| *ns > 0);
        assert_eq!(tree, totals);
    }
    if !totals.is_empty() {
        let whole: i64 = self_times.values().sum();
        let boxes = flame_boxes(&page(&profile));
        assert!(boxes.keys().eq(totals.keys()), "{boxes:?} for {totals:?}");
        for (path, width) in boxes {
            assert!((width - totals[&path] as f64 / whole as f64).abs() < 1e-3, "{path}");
        }
    }
    if from < truth.end {
        assert_eq!(sum_of(&report, "pools", "peak_bytes"), truth.peak(from, to));
    }
    report
}

proptest! {
    #![proptest_config(test_support::seeded(96))]

    #[test]
    fn every_view_and_every_split_agrees_with_the_planted_totals(
        threads in threads(),
        cuts in proptest::collection::btree_set(1..130i64, 1..5),
    ) {
        let (trace, truth) = plant(&threads);
        let whole = check_views(&trace, &truth, None, None);
        prop_assert_eq!(&whole["zone_count"], truth.zones.len());

        let edges: Vec<_> = [None].into_iter().chain(cuts.into_iter().map(Some)).chain([None]).collect();
        let parts: Vec<_> =
            edges.windows(2).map(|edge| check_views(&trace, &truth, edge[0], edge[1])).collect();
        for (&(list, field), &expected) in &truth.sums {
            prop_assert_eq!(sum_of(&whole, list, field), expected, "{} of {}", field, list);
            let of_parts: i64 = parts.iter().map(|part| sum_of(part, list, field)).sum();
            prop_assert_eq!(of_parts, expected, "{} of {} in parts", field, list);
        }
    }

    #[test]
    fn the_sum_of_runs_has_the_sum_of_their_planted_totals(runs in vec(threads(), 2..4)) {
        let mut sum = RunSum::default();
        let mut all = Truth::default();
        let mut self_times = BTreeMap::new();
        let mut reports = Vec::new();
        for threads in &runs {
            let (trace, truth) = plant(threads);
            sum.add(profile_with(&trace, |options| options.extent = Extent::RunningTimes));
            reports.push(json(&profile(&trace)));
            truth.sums.iter().for_each(|(&(list, field), &amount)| all.add(list, field, amount));
            all.end += truth.end;
            for (path, ns) in truth.self_times(0, i64::MAX) {
                *self_times.entry(path).or_default() += ns;
            }
        }
        let profile = sum.finish();
        let report = json(&profile);
        prop_assert_eq!(&report["duration_ns"], all.end);
        prop_assert_eq!(folded(&profile, Stacks::Zones), self_times);
        for (&(list, field), &expected) in &all.sums {
            prop_assert_eq!(sum_of(&report, list, field), expected, "{} of {}", field, list);
        }
        let peaks = reports.iter().map(|run| sum_of(run, "pools", "peak_bytes"));
        prop_assert_eq!(Some(sum_of(&report, "pools", "peak_bytes")), peaks.max());
        for (list, field) in [("zones", "count"), ("zones", "total_ns"), ("functions", "self_ns"), ("zones", "max_ns")] {
            for row in rows(&report, list) {
                let same = reports.iter().flat_map(|run| rows(run, list)).filter(|one| one["name"] == row["name"]);
                let parts = same.map(|one| one[field].as_i64().unwrap());
                let expected = if field == "max_ns" { parts.max().unwrap() } else { parts.sum() };
                prop_assert_eq!(&row[field], expected, "{} of {}", field, row["name"]);
            }
        }
        let sampled: i64 = folded(&profile, Stacks::Samples).values().sum();
        prop_assert_eq!(&report["sample_count"], sampled / PERIOD);
        for view in [page(&profile), text(&profile, |_| {})] {
            prop_assert!(view.contains("The sum of"));
        }
    }

    #[test]
    fn the_threads_reports_add_up_to_the_whole(threads in threads()) {
        let (trace, truth) = plant(&threads);
        let mut self_times = BTreeMap::new();
        for number in 1..=threads.len() {
            let mut options = Options::default();
            options.threads = vec![format!("thread {number}")];
            let profile = Profile::read(&trace[..], &options).unwrap();
            prop_assert_eq!(&json(&profile)["duration_ns"], truth.end);
            for (path, ns) in folded(&profile, Stacks::Zones) {
                *self_times.entry(path).or_default() += ns;
            }
        }
        prop_assert_eq!(self_times, truth.self_times(0, i64::MAX));
    }
}
