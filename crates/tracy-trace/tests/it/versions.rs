use std::io::Cursor;

use proptest::prelude::*;
use tracy_trace::{Conversion, Error, FileVersion, Record};

use crate::{pack, pack_old, read, releases, sample, unpack, write};

const NEWEST: FileVersion = FileVersion::NEWEST;
const V0_10: FileVersion = FileVersion(0, 10, 0);

pub fn convert(file: &[u8], to: FileVersion) -> (Vec<u8>, Conversion) {
    let mut converted = Vec::new();
    let conversion = tracy_trace::convert(Cursor::new(file), &mut converted, to).unwrap();
    (converted, conversion)
}

proptest! {
    #![proptest_config(test_support::seeded(12))]

    /// Long enough to put zones across block borders, at every alignment in the end.
    #[test]
    fn what_is_written_is_read_with_either_codec_and_any_streams(shape in prop::collection::vec(any::<(bool, i64)>(), 0..30_000), streams in 1..=255u8) {
        let records = sample::records(&shape);
        let file = write(&records, NEWEST);
        prop_assert!(read(&file).unwrap() == records);
        for streams in [1, 3, streams] {
            prop_assert!(read(&pack(&unpack(&file), streams)).unwrap() == records);
        }
    }
}

#[test]
fn zones_a_million_deep_do_not_overflow_the_stack() {
    let records = sample::records(&vec![(true, 1); 1_000_000]);
    let (converted, _) = convert(&write(&records, NEWEST), NEWEST);
    assert!(read(&converted).unwrap() == records);
}

#[test]
fn a_downgrade_says_what_it_drops_and_keeps_the_rest() {
    let records = sample::records(&[(true, 1), (true, 2), (false, 3)]);
    let file = write(&records, NEWEST);
    let kinds_dropped = |to| convert(&file, to).1.dropped.into_keys().collect::<Vec<_>>();
    assert_eq!(
        releases().map(|to| kinds_dropped(to).len()).collect::<Vec<_>>(),
        [8, 8, 7, 5, 5, 4, 4, 1, 1, 0]
    );
    assert_eq!(
        kinds_dropped(FileVersion(0, 14, 0)),
        ["lock events of threads beyond a lock's first 64"]
    );

    let is_in_every_version = |record: &&Record| {
        matches!(
            record,
            Record::ZoneStart(_)
                | Record::ZoneEnd(_)
                | Record::Allocation(_)
                | Record::StackFrame(_)
                | Record::SourceFile(_)
        )
    };
    for (down, up) in releases().flat_map(|down| releases().map(move |up| (down, up))) {
        let (converted, conversion) = convert(&convert(&file, down).0, up);
        assert_eq!(
            (conversion.from, tracy_trace::read_version(&converted[..]).unwrap()),
            (down, up)
        );
        assert!(
            read(&converted)
                .unwrap()
                .iter()
                .filter(is_in_every_version)
                .eq(records.iter().filter(is_in_every_version))
        );
    }
}

#[test]
fn an_upgrade_sorts_what_newer_viewers_take_to_be_sorted() {
    let mut records = sample::records(&[]);
    let first = records.iter().position(|record| matches!(record, Record::PlotPoint(_))).unwrap();
    records.swap(first, first + 1);
    let old = convert(&write(&records, NEWEST), FileVersion(0, 13, 1)).0;
    let times = |file: &[u8]| {
        let times = read(file).unwrap().into_iter().filter_map(|record| match record {
            Record::PlotPoint(point) => Some(point.time),
            _ => None,
        });
        times.collect::<Vec<_>>()
    };
    assert_eq!((times(&old), times(&convert(&old, NEWEST).0)), (vec![21, 20], vec![20, 21]));
}

#[test]
fn version_0_10_has_the_old_container_and_the_contents_of_0_11() {
    // More than the compressor takes in one batch.
    let records = sample::records(&Vec::from_iter((0..100_000).map(|time| (time % 2 == 0, time))));
    let newest = write(&records, NEWEST);
    let old = convert(&newest, V0_10).0;
    assert!(old.starts_with(b"tZst"));
    let bytes = unpack(&old);
    assert!(bytes.starts_with(b"tracy\0\x0a\0") && bytes.len() > 1 << 20);
    assert!(bytes[8..] == unpack(&convert(&newest, FileVersion(0, 11, 0)).0)[8..]);
    assert!(read(&pack_old(&bytes)).unwrap() == read(&old).unwrap());
}

#[test]
fn gpu_locations_that_0_10_did_not_count_are_listed() {
    let mut records = read(&convert(&write(&sample::records(&[]), NEWEST), V0_10).0).unwrap();
    for record in &mut records {
        if let Record::Locations(all) = record {
            all.gpu_zone_counts.clear();
        }
    }
    let upgraded = convert(&write(&records, V0_10), NEWEST).0;
    let mut listed = Vec::new();
    let mut used = Vec::new();
    for record in read(&upgraded).unwrap() {
        match record {
            Record::Locations(all) => listed.extend(all.gpu_zone_counts.iter().map(|row| row.0)),
            Record::GpuZoneStart(zone) => used.push(zone.location),
            _ => {}
        }
    }
    assert!(!used.is_empty() && used.iter().all(|id| listed.contains(id)), "{used:?} {listed:?}");
}

#[test]
fn older_and_newer_files_are_refused_with_their_version() {
    let newer = pack(b"tracy\0\x10\x02", 1);
    let older = pack_old(b"tracy\0\x09\x01");
    for (file, version) in [(newer, "0.16.2"), (older, "0.9.1")] {
        let error = read(&file).unwrap_err();
        assert!(
            matches!(error, Error::UnsupportedVersion(_)) && error.to_string().contains(version),
            "{error}"
        );
    }
}
