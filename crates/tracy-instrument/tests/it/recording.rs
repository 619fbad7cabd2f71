//! Recording programs that make no start-up call.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use test_support::Contents;
use tracy_trace::{Names, Record};

use crate::downstream::{Downstream, Tracy};
use crate::recorder::{Client, Recorder};

const EVERYTHING: &str = include_str!("../programs/everything.rs");
const SIGABRT: i32 = 6;

#[test]
fn every_macro_arrives() {
    for recorder in [Recorder::Upstream, Recorder::Builtin] {
        check_every_macro(&Trace::record("everything", EVERYTHING, recorder));
    }
}

fn check_every_macro(trace: &Trace) {
    assert!(trace.status.success());

    let line_of = |text| EVERYTHING.lines().position(|line| line.contains(text)).unwrap() + 1;
    let factorial = line_of("fn factorial");
    let step = line_of(r#"zone!("step")"#);
    let mut expected = vec![format!("Main thread: whole:{}", line_of(r#""whole""#))];
    expected.extend((1..=5).map(|depth| {
        format!("Main thread: {}everything_on::factorial:{factorial}", "  ".repeat(depth))
    }));
    expected.extend([
        format!("Main thread:   unwrap:{}", line_of("fn get")),
        format!("Main thread:   generated:{}", line_of("define!(")),
        format!("Main thread:     everything_on::generated:{}", line_of("define!(")),
    ]);
    let step = format!("Main thread:   step:{step}");
    let late = format!("Main thread:     late:{}", line_of(r#""late""#));
    expected.extend([&step, &step, &late, &step, &late].map(String::clone));
    expected.push(format!("worker\u{fffd}3: unwound:{}", line_of(r#""unwound""#)));
    assert_eq!(trace.zones(), expected);
    assert!(!trace.records.iter().any(|r| matches!(r, Record::ZoneEnd(end) if end.time < 0)));

    assert_eq!(trace.messages(), ["plain", "call 2", &"é".repeat(32_767)]);

    let mut series: Vec<(String, Vec<f64>)> = Vec::new();
    for record in &trace.records {
        match record {
            Record::FrameSet(set) if set.name == 0 => series.push(("frames".into(), Vec::new())),
            Record::FrameSet(set) => {
                series.push((trace.names.at_address(set.name).into(), Vec::new()))
            }
            Record::Plot(plot) => {
                series.push((trace.names.at_address(plot.name).into(), Vec::new()))
            }
            Record::Frame(frame) => series.last_mut().unwrap().1.push(frame.start as f64),
            Record::PlotPoint(point) => series.last_mut().unwrap().1.push(point.value),
            _ => {}
        }
    }
    let series = BTreeMap::from_iter(series);
    // Tracy opens the main series with two frames of its own.
    assert_eq!((series["frames"].len(), series["physics"].len()), (2 + 3, 3));
    assert_eq!(series["progress"], [0.0, 1.0, 2.0, 3.5]);
}

#[test]
fn a_crash_is_reported_with_the_events_before_it() {
    let trace = Trace::record("crash", include_str!("../programs/crash.rs"), Recorder::Upstream);
    assert_eq!(trace.status.signal(), Some(SIGABRT));
    let crash = trace.records.iter().find_map(|record| match record {
        Record::Crash(crash) => Some(trace.names.at_address(crash.message)),
        _ => None,
    });
    assert!(crash.as_ref().unwrap().contains("Fault address: 0x8"), "{crash:?}");
    assert!(matches!(&trace.zones()[..], [zone] if zone.ends_with(": doomed:5")));
    assert_eq!(trace.messages(), ["last words"]);
}

#[test]
fn the_crates_own_tables_are_not_the_programs_allocations() {
    // Upstream's recorder stops at a free that has no allocation.
    let trace = Trace::record("leak", include_str!("../programs/leak.rs"), Recorder::Upstream);
    let sizes = trace.records.iter().filter_map(|record| match record {
        Record::Allocation(block) => Some(block.size),
        _ => None,
    });
    let from_the_first = sizes.skip_while(|&size| size != 1001).take(2);
    assert_eq!(Vec::from_iter(from_the_first), [1001, 1002]);
}

struct Trace {
    status: ExitStatus,
    names: Names,
    records: Vec<Record>,
}

impl Trace {
    fn record(name: &str, source: &str, recorder: Recorder) -> Self {
        let project = Downstream::new(name, source, Tracy::On);
        let file = project.folder().join("out.tracy");
        let status = Client::start(&mut Command::new(project.build())).record(recorder, &file);
        let Contents { names, records, .. } = Contents::read(file);
        Self { status, names, records }
    }

    /// `thread: name:line` for each zone, indented by its depth.
    fn zones(&self) -> Vec<String> {
        let mut thread = 0;
        let mut depth = 0;
        let mut zones = Vec::new();
        for record in &self.records {
            match record {
                Record::Thread(next) => thread = next.id,
                Record::ZoneStart(zone) => {
                    let place = self.names.place(zone.location);
                    assert_eq!(place.file, "src/main.rs");
                    let thread = self.names.thread(thread);
                    let indent = "  ".repeat(depth);
                    zones.push(format!("{thread}: {indent}{}:{}", place.name, place.line));
                    depth += 1;
                }
                Record::ZoneEnd(_) => depth -= 1,
                _ => {}
            }
        }
        zones.sort_by_key(|zone| zone.split(':').next().map(String::from));
        zones
    }

    /// The program's messages, without the client's own.
    fn messages(&self) -> Vec<String> {
        let text = |record: &Record| match record {
            Record::Message(message) if message.source == 0 => self.names.text(message.text),
            _ => None,
        };
        self.records.iter().filter_map(text).map(String::from).collect()
    }
}
