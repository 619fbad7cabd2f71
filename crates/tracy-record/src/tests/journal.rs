//! Journals are spelled out here byte by byte, since files of every version must stay readable.

use std::fs;

use test_support::Contents;

use super::script::{PLACE, Script, send};
use crate::journal::{ClientEntry, Entry};
use crate::{Destination, Ending, Error, Options, Recording, Saved};

pub const MAGIC: &[u8] = b"tracy-tools part";

/// A journal in pieces: up to the welcome, a frame with one zone, and the stop.
struct Journal {
    start: Vec<u8>,
    frame: Vec<u8>,
    stop: Vec<u8>,
}

fn script() -> Script {
    let mut script = Script::new(83);
    send!(script, ZoneBegin16, 1u16, PLACE);
    script
}

pub fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn version_1() -> Journal {
    Journal {
        start: [MAGIC, &[1, 0, 0, 0], &[83, 0, 0, 0], &sized(&script().welcome())].concat(),
        frame: sized(&script().frames()[0]),
        stop: vec![0; 4],
    }
}

fn version_2() -> Journal {
    let welcome = [&[83, 0, 0, 0], &script().welcome()[..]].concat();
    Journal {
        start: [MAGIC, &[2, 0, 0, 0], &[1, 1], &sized(&welcome)].concat(),
        frame: [&[1, 2], &sized(&script().frames()[0])[..]].concat(),
        stop: vec![1, 3, 0, 0, 0, 0],
    }
}

/// Later versions have only added kinds of entry.
fn version(number: u8) -> Journal {
    let mut journal = version_2();
    journal.start[MAGIC.len()] = number;
    journal
}

/// Returns the contents too, which shows that Tracy's viewer could open the trace.
pub fn recover(pieces: &[&[u8]]) -> Result<(Saved, Contents), Error> {
    let folder = tempfile::tempdir().unwrap();
    let partial = folder.path().join("partial");
    fs::write(&partial, pieces.concat()).unwrap();
    let recording = crate::recover(&partial, &folder.path().join("out.tracy"), &Options::default());
    let saved = recording.and_then(Recording::save)?;
    let contents = Contents::read(&saved.path);
    Ok((saved, contents))
}

#[test]
fn what_is_written_is_version_4() {
    let folder = tempfile::tempdir().unwrap();
    let mut destination = Destination::create(&folder.path().join("out.tracy")).unwrap();
    let welcome = script().welcome();
    let frames = script().frames();
    let first = ClientEntry::Welcome { protocol: 83, bytes: &welcome };
    destination.append([Entry::Client(first)]).unwrap();
    destination.append([]).unwrap();
    destination
        .append([ClientEntry::Frame(&frames[0]), ClientEntry::Stop].map(Entry::Client))
        .unwrap();
    drop(destination);
    let Journal { start, frame, stop } = version(4);
    assert_eq!(
        fs::read(folder.path().join("out.tracy.partial")).unwrap(),
        [start, frame, stop].concat()
    );
}

#[test]
fn all_versions_give_the_same_records_and_take_no_event_after_the_stop() {
    let [first, later @ ..] = [version_1(), version_2(), version(3), version(4)].map(|journal| {
        let Journal { start, frame, stop } = journal;
        let (saved, contents) = recover(&[&start, &frame, &frame, &stop, &frame]).unwrap();
        assert_eq!((saved.ending, saved.zone_count), (Ending::Recovered, 2));
        contents.records
    });
    assert_eq!(later.each_ref(), [&first; 3]);
}

#[test]
fn a_journal_cut_anywhere_is_recovered_or_refused() {
    for Journal { start, frame, .. } in [version_1(), version_2()] {
        let whole = [&start[..], &frame].concat();
        for length in (0..40).chain(start.len() - 2..=whole.len()) {
            match recover(&[&whole[..length]]) {
                Ok((saved, _)) => {
                    assert!(length >= start.len());
                    assert_eq!(saved.ending, Ending::Recovered);
                    assert_eq!(saved.zone_count, u64::from(length == whole.len()));
                }
                Err(error) => {
                    assert!(length < start.len());
                    assert!(error.to_string().contains("nothing was recorded"), "{error}");
                }
            }
        }
    }
}

#[test]
fn zeros_from_a_power_failure_end_a_journal() {
    for Journal { start, frame, .. } in [version_1(), version_2()] {
        let (saved, _) = recover(&[&start, &frame, &[0; 4097]]).unwrap();
        assert_eq!((saved.ending, saved.zone_count), (Ending::Recovered, 1));
    }
}

#[test]
fn damage_is_named_and_keeps_what_came_before() {
    let Journal { start, frame, .. } = version_2();
    let damages: [(&[u8], _); 3] = [
        (&[9, 2, 0, 0, 0, 0], "source 9 and kind 2"),
        (&[1, 2, 0xFF, 0xFF, 0xFF, 0xFF], "4294967295 bytes"),
        (&start[MAGIC.len() + 4..], "a second welcome"),
    ];
    for (damage, problem) in damages {
        let (saved, _) = recover(&[&start, &frame, damage, &frame]).unwrap();
        assert_eq!(saved.zone_count, 1);
        assert!(
            matches!(&saved.ending, Ending::Garbage(text) if text.contains(problem)),
            "{saved:?}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_replayed_is_refused_with_the_cause() {
    let Journal { frame, .. } = version_2();
    let files: [(&[&[u8]], _); 5] = [
        (&[b"fn main() { todo!() }"], "not the partial file"),
        (&[MAGIC, &[5, 0, 0, 0]], "format 5, which needs a newer tracy-tools"),
        (
            &[MAGIC, &[2, 0, 0, 0], &[1, 1], &sized(&[99, 0, 0, 0])],
            "protocol 99, which needs a newer",
        ),
        (&[MAGIC, &[2, 0, 0, 0], &[1, 1], &sized(&[83, 0, 0, 0])], "welcome is cut short"),
        (&[MAGIC, &[2, 0, 0, 0], &frame], "welcome is missing"),
    ];
    for (pieces, cause) in files {
        let error = recover(pieces).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
