//! A trace with every kind of record, and with something for each older version to drop.

use tracy_builder::{Coverage, Location};
use tracy_trace::{FileVersion, Record};

/// Each step of `shape` opens a zone, or closes one if it is false and one is open.
pub fn records(shape: &[(bool, i64)]) -> Vec<Record> {
    let mut builder = test_support::builder_with_every_event(FileVersion::NEWEST);
    let thread = builder.thread(999);
    let location = builder.location(Location { function: b"zone", ..Location::default() });
    let mut depth = 0;
    for &(opens, time) in shape {
        if !opens && depth > 0 {
            builder.zone_end(thread, 0);
            depth -= 1;
            continue;
        }
        builder.zone_begin(thread, 0, &location);
        if time % 2 != 0 {
            builder.set_zone_color(thread, 1);
        }
        depth += 1;
    }
    let mut records = test_support::records_of(builder.finish(Coverage::StoppedEarly));
    set_zone_times(&mut records, shape);
    records
}

/// The builder keeps times in order and in range, but the file's encoding must take any.
fn set_zone_times(records: &mut [Record], shape: &[(bool, i64)]) {
    let last_thread = records.iter().rposition(|record| matches!(record, Record::Thread(_)));
    for (record, &(_, time)) in records[last_thread.unwrap() + 1..].iter_mut().zip(shape) {
        match record {
            Record::ZoneStart(zone) => zone.time = time,
            Record::ZoneEnd(end) => end.time = time,
            other => panic!("{other:?} is among the zones"),
        }
    }
}
