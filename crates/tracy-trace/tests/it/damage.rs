use proptest::prelude::*;
use tracy_trace::{Error, FileVersion, LocationId, Record};

use crate::{pack, read, sample, unpack, write};

fn file() -> Vec<u8> {
    write(&sample::records(&[(true, 1), (true, 2), (false, 3), (true, 4)]), FileVersion::NEWEST)
}

#[test]
fn a_file_cut_anywhere_is_an_error_that_names_the_place() {
    let file = file();
    let bytes = unpack(&file);
    assert!((0..file.len()).all(|length| read(&file[..length]).is_err()));
    let mut parts = Vec::new();
    for length in (8..bytes.len()).step_by(3) {
        match read(&pack(&bytes[..length], 1)) {
            Err(Error::Damaged { part, offset, .. }) if offset == length as u64 => parts.push(part),
            other => panic!("cut at {length}: {other:?}"),
        }
    }
    parts.dedup();
    assert_eq!((parts.len(), parts[0], parts[parts.len() - 1]), (19, "header", "source files"));
}

#[test]
fn other_files_and_extra_bytes_are_refused() {
    for other in [
        &b""[..],
        b"PK\x03\x04 a zip file",
        b"tr\xfdP\x01\x00",
        b"tr\xfdP\x07\x01",
        &pack(b"not a trace at all", 1),
    ] {
        assert!(matches!(read(other), Err(Error::NotATrace)));
    }
    let longer = pack(&[unpack(&file()), vec![0]].concat(), 1);
    assert!(read(&longer).unwrap_err().to_string().contains("left over"));
    let huge_block = b"tr\xfdP\x01\x01\xff\xff\xff\xff";
    assert!(read(huge_block).unwrap_err().to_string().contains("4294967295 bytes"));
}

#[test]
fn a_zone_of_an_undeclared_location_is_refused_however_long_the_tables_are() {
    let mut records = sample::records(&[(true, 1), (false, 2), (true, 3), (false, 4)]);
    for record in &mut records {
        if let Record::Locations(all) = record {
            all.keys.resize(40_000, 0);
        }
    }
    assert!(read(&write(&records, FileVersion::NEWEST)).is_ok());
    for record in &mut records {
        if let Record::ZoneStart(zone) = record {
            zone.location = LocationId(-30_000);
        }
    }
    let error = read(&write(&records, FileVersion::NEWEST)).unwrap_err();
    assert!(error.to_string().contains("unknown source location -30000"), "{error}");
}

proptest! {
    #![proptest_config(test_support::seeded(600))]

    /// The format has no checksum, so some changes make another valid trace.
    #[test]
    fn a_changed_file_is_refused_or_read_faithfully(
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![Just(0xFF), Just(0), any::<u8>()]), 1..4),
        is_inside: bool,
    ) {
        let mut bytes = if is_inside { unpack(&file()) } else { file() };
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        let changed = if is_inside { pack(&bytes, 1) } else { bytes };
        match read(&changed) {
            Ok(records) => prop_assert_eq!(read(&write(&records, FileVersion::NEWEST)).unwrap().len(), records.len()),
            Err(error) => prop_assert!(!matches!(error, Error::Io(_)), "{}", error),
        }
    }
}
