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
    records.iter_mut().for_each(set_edge_values);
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

/// The builder's records have been through the encoding once, so they cannot show that it loses something.
/// These values have not.
fn set_edge_values(record: &mut Record) {
    match record {
        Record::Header(header) => header.on_demand = true,
        Record::Crash(crash) => crash.message = u64::MAX,
        Record::Section(section) => {
            section.start = 1 << 40;
            section.end = -3;
        }
        Record::FrameSpan(frame) => frame.end = -1,
        Record::GpuZoneStart(zone) if zone.children == 0 => zone.gpu_time = -1,
        Record::Thread(thread) => thread.group = -2,
        Record::Allocation(allocation) => allocation.size = 1 << 40,
        Record::RunSpan(span) => span.reason = -1,
        Record::ZoneExtra(extra) if extra.color != 0 => extra.color = 0xAB_CDEF,
        Record::ImageDictionary(dictionary) => dictionary.bytes = vec![1, 2],
        _ => {}
    }
}
