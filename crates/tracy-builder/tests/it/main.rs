//! Traces made through the builder, with no client.

use std::collections::HashSet;
use std::mem::discriminant;
use std::ops::ControlFlow;

use test_support::{Contents, builder_with_every_event};
use tracy_builder::{Builder, Coverage, Label, Location, MAX_TIME, Message, Options, StackEntry};
use tracy_trace::{FileVersion, Record, Visitor};

/// Panics unless Tracy's viewer could trust the file.
fn save(builder: Builder) -> Contents {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    builder.finish(Coverage::ToProgramEnd).save(&mut file).unwrap();
    Contents::read(file)
}

fn file_versions() -> impl Iterator<Item = FileVersion> {
    let versions = tracy_versions::releases().iter().map(|release| release.version);
    versions.map(|version| FileVersion(version.major, version.minor, version.patch))
}

#[test]
fn every_kind_of_event_is_in_the_saved_trace() {
    let trace = save(builder_with_every_event(FileVersion::NEWEST));
    let stack = "[tick:9 < step:1 < main:2]";
    let expected: [(&[&str], u64); 17] = [
        (&["zone \"main\" update |", "(game.rs:3) ended=true"], 1),
        (
            &[
                "zone \"main\" update > read |",
                "(io.rs:8)",
                "name=\"load\" text=\"level 1\" color=abcdef",
                stack,
            ],
            1,
        ),
        (&["zone \"task\" fiber update"], 1),
        (&["frame Frame"], 3),
        (&["frame Frame image=0"], 1),
        (&["frame audio ended=true"], 1),
        (&["section menu ended=true"], 1),
        (&["message \"no save\"", "severity=4", stack], 1),
        (&["app-info build 42"], 1),
        (&["plot entities", "1..2"], 2),
        (&["lock update", "\"queue\"", "kind=0 at update"], 65),
        (&["allocation", "size=16 live=true by \"main\"", stack], 1),
        (&["gpu \"device\" api=10 update > update | 20 ns"], 1),
        (&["gpu \"device\" api=10 update | 100 ns"], 1),
        (&["sample \"main\"", stack], 2),
        (&["crash \"Segmentation fault\"", stack], 1),
        (&["source game.rs 12 bytes"], 1),
    ];
    for (parts, count) in expected {
        assert_eq!(trace.count(parts), count, "{parts:?} in {:#?}", trace.lines);
    }
    assert_eq!(trace.warning_codes(), ["crashed"].into());
    assert!(matches!(&trace.records[0], Record::Header(header) if header.last_time == 900));
    let kinds: HashSet<_> = trace.records.iter().map(discriminant).collect();
    assert_eq!(kinds.len(), 57, "a kind of record is missing");
}

struct Collector {
    records: Vec<Record>,
    is_last: fn(&Record) -> bool,
}

impl Visitor for Collector {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        let is_last = (self.is_last)(&record);
        self.records.push(record);
        if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[test]
fn a_tap_gives_what_the_file_holds_in_every_version() {
    for version in file_versions() {
        let saved = save(builder_with_every_event(version));
        assert_eq!(saved.version, version);
        let (tap, tapped) = tracy_trace::tap();
        let mut visitor = Collector { records: Vec::new(), is_last: |_| false };
        std::thread::scope(|scope| {
            scope.spawn(|| tracy_trace::read_tapped(tapped, &mut visitor).unwrap());
            let trace = builder_with_every_event(version).finish(Coverage::ToProgramEnd);
            trace.save_tapped(&mut Vec::new(), Some(tap)).unwrap();
        });
        assert_eq!(visitor.records, saved.records, "{version}");
    }
}

#[test]
fn a_trace_is_saved_whole_when_the_reader_of_its_tap_stops_early() {
    // Several megabytes, so that the writer would wait for the reader.
    const ZONES: i64 = 250_000;
    let mut builder = Builder::new(Options::new(b"game", FileVersion::NEWEST));
    let thread = builder.thread(5);
    let location = builder.location(Location { function: b"work", ..Location::default() });
    for time in 100..100 + ZONES {
        builder.zone_begin(thread, time, &location);
        builder.zone_end(thread, time);
    }
    let (tap, tapped) = tracy_trace::tap();
    let is_last = |record: &Record| matches!(record, Record::ZoneStart(_));
    let mut visitor = Collector { records: Vec::new(), is_last };
    let mut file = Vec::new();
    std::thread::scope(|scope| {
        scope.spawn(|| tracy_trace::read_tapped(tapped, &mut visitor).unwrap());
        builder.finish(Coverage::ToProgramEnd).save_tapped(&mut file, Some(tap)).unwrap();
    });
    assert!(matches!(visitor.records.last(), Some(Record::ZoneStart(zone)) if zone.time == 100));
    let mut count = 0;
    tracy_trace::for_each(&file[..], |record| count += i64::from(is_last(&record))).unwrap();
    assert_eq!(count, ZONES);
}

#[test]
fn an_empty_trace_is_whole_and_says_that_it_is_empty() {
    for version in file_versions() {
        let trace = save(Builder::new(Options::new(b"idle", version)));
        assert_eq!(trace.warning_codes(), ["empty-trace"].into());
    }
}

#[test]
fn what_is_never_defined_gets_a_placeholder_and_a_warning() {
    let mut builder = Builder::new(Options::new(b"game", FileVersion::NEWEST));
    let thread = builder.thread(5);
    let location = builder.declare_location(0x40).unwrap();
    let frames = builder.declare_label(0x50);
    let stack = builder.stack(&[StackEntry::at(0x60)]);
    builder.zone_begin(thread, 1, &location);
    builder.frame_mark(frames, 2);
    builder.sample(thread, 3, stack);
    let trace = save(builder);
    assert_eq!(trace.count(&["zone \"(unknown thread 5)\" (unknown zone 0x40)", "ended=false"]), 1);
    assert_eq!(trace.count(&["frame (unknown 0x50)"]), 1);
    assert_eq!(trace.warning_codes(), ["open-zones", "unanswered-names"].into());
    assert!(trace.warnings[1].message.contains("3 names"), "{:?}", trace.warnings);
}

#[test]
fn a_zone_that_ends_out_of_order_ends_those_inside_it() {
    let mut builder = Builder::new(Options::new(b"game", FileVersion::NEWEST));
    let thread = builder.thread(5);
    builder.set_thread_name(thread, b"main");
    let location = builder.location(Location { function: b"work", ..Location::default() });
    builder.zone_begin(thread.zone_tagged(1), 10, &location);
    builder.zone_begin(thread.zone_tagged(2), 20, &location);
    builder.zone_end(thread.zone_tagged(1), 30);
    builder.zone_end(thread.zone_tagged(2), 40);
    let trace = save(builder);
    assert_eq!(zone_times(&trace), [10, 20, 30, 30]);
    assert_eq!(trace.warning_codes(), ["misnested-zones"].into());
}

#[test]
fn what_a_file_cannot_hold_is_brought_into_range() {
    let mut builder = Builder::new(Options::new(&[b'x'; 2000], FileVersion::NEWEST));
    let thread = builder.thread(5);
    let location = builder.location(Location { function: b"work", ..Location::default() });
    builder.zone_begin(thread, -7, &location);
    builder.zone_begin(thread, 20, &location);
    builder.zone_end(thread, 10);
    builder.zone_end(thread, i64::MAX);
    builder.frame_mark(Label::DEFAULT, i64::MIN);
    let deep = builder.stack(&vec![StackEntry::at(1); 70_000]);
    let empty = builder.stack(&[]);
    builder.sample(thread, 1, deep);
    builder.sample(thread, 2, empty);
    let trace = save(builder);
    assert_eq!(zone_times(&trace), [0, 20, 20, MAX_TIME]);
    assert_eq!(trace.count(&["sample"]), 1);
    let Record::Header(header) = &trace.records[0] else { panic!("no header") };
    assert_eq!((header.last_time, header.program.len()), (MAX_TIME, 1023));
}

#[test]
fn a_file_that_is_too_long_is_cut_and_the_trace_is_kept() {
    let limit = tracy_trace::MAX_BLOB_BYTES as usize;
    let mut builder = Builder::new(Options::new(b"game", FileVersion::NEWEST));
    builder.add_source_file(b"huge.rs", &vec![b' '; limit + 1]);
    assert_eq!(save(builder).count(&[&format!("source huge.rs {limit} bytes")]), 1);
}

fn zone_times(trace: &Contents) -> Vec<i64> {
    let time = |record: &Record| match record {
        Record::ZoneStart(zone) => Some(zone.time),
        Record::ZoneEnd(end) => Some(end.time),
        _ => None,
    };
    trace.records.iter().filter_map(time).collect()
}

#[test]
fn many_distinct_texts_messages_and_stacks_are_each_stored_once() {
    const DISTINCT: u64 = 20_000;
    let mut builder = Builder::new(Options::new(b"test", FileVersion::NEWEST));
    let thread = builder.thread(1);
    let location = builder.location(Location { function: b"draw", ..Location::default() });
    // Long ones, so that no cache of their bytes would hold them.
    let text = |kind: &str, number: u64| format!("{kind} {number:0400}");
    for number in (0..2 * DISTINCT).map(|turn| turn % DISTINCT) {
        builder.zone_begin(thread, 1, &location);
        builder.add_zone_text(thread, text("text", number).as_bytes());
        builder.zone_end(thread, 1);
        builder.message(thread, 1, Message::new(text("message", number).as_bytes()));
        let mut entries = [StackEntry::at(1); 110];
        entries[0] = StackEntry::at(number);
        builder.stack(&entries);
    }
    let trace = save(builder);
    let count =
        |wanted: fn(&Record) -> bool| trace.records.iter().filter(|row| wanted(row)).count();
    let strings =
        count(|row| matches!(row, Record::PooledString(string) if string.text.len() > 400));
    assert_eq!(strings as u64, 2 * DISTINCT);
    assert_eq!(count(|row| matches!(row, Record::CallStack(_))) as u64, DISTINCT);
    // The reader has most of these in its temporary file.
    for number in [0, 9_999, DISTINCT - 1] {
        assert_eq!(trace.count(&["zone", &text("text", number)]), 2);
        assert_eq!(trace.count(&["message", &text("message", number)]), 2);
    }
}

#[test]
fn an_exit_that_was_not_seen_exactly_says_by_how_much_open_zones_may_be_short() {
    let warning = |latest: i64| {
        let mut builder = Builder::new(Options::new(b"game", FileVersion::NEWEST));
        let thread = builder.thread(1);
        let place: Location<&[u8]> =
            Location { name: b"run", function: b"main", file: b"a.rs", line: 1, color: 0 };
        let location = builder.location(place);
        builder.zone_begin(thread, 0, &location);
        builder.program_ended_between(2_000_000, latest);
        save(builder).warnings.remove(0).message
    };
    assert!(warning(5_210_000).contains("may be up to 3.3 ms too short"));
    assert!(warning(2_400_000).contains("up to the program's exit. To close them"));
}
