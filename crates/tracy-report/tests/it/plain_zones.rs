//! The fast ways to a profile must agree with the ordinary one.

use std::io::{self, Write};

use tracy_builder::{Builder, Coverage, Location, StackEntry, Trace};
use tracy_report::{Analysis, Options, Profile};
use tracy_trace::{FileVersion, Visitor};

/// With recursion, deep nests, texts, samples, rare long pauses, and zones that never end.
fn random_trace(seed: u64) -> Trace {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut options = tracy_builder::Options::new(b"game", FileVersion::NEWEST);
    options.header.sampling_period = 1_000;
    let mut builder = Builder::new(options);
    let locations = Vec::from_iter((0..[2, 5, 300][seed as usize % 3]).map(|line| {
        let name = format!("zone {line}");
        let function = name.as_bytes();
        builder.location(Location { function, file: b"game.rs", line, ..Location::default() })
    }));
    let stack = builder.stack(&[StackEntry::at(0x60)]);
    for (id, usual_depth) in [(1, 2), (2, 40)] {
        let thread = builder.thread(id);
        let mut time = 0;
        let mut depth = 0;
        for _ in 0..6_000 {
            time += match random.u32(..2_000) {
                0 => 1 << random.u32(20..42),
                1..100 => random.i64(0..100_000),
                _ => random.i64(0..6),
            };
            if random.u32(..usual_depth + depth) < usual_depth {
                builder.zone_begin(thread, time, &locations[random.usize(..locations.len())]);
                depth += 1;
            } else {
                builder.zone_end(thread, time);
                depth -= 1;
            }
            match random.u8(..20) {
                0 if depth > 0 => builder.add_zone_text(thread, time.to_string().as_bytes()),
                1 => builder.sample(thread, time, stack),
                _ => {}
            }
        }
    }
    builder.finish(Coverage::ToProgramEnd)
}

/// Saves it, and returns the profile that was read meanwhile.
fn save_and_read(trace: Trace, file: &mut dyn Write) -> (io::Result<()>, Option<Profile>) {
    let (tap, tapped) = tracy_trace::tap();
    let reader = std::thread::spawn(|| Profile::read_tapped(tapped, &Options::default()));
    (trace.save_tapped(file, Some(tap)), reader.join().unwrap())
}

fn json_and_page(profile: &Profile) -> [Vec<u8>; 2] {
    let [mut json, mut page] = [Vec::new(), Vec::new()];
    profile.write_json(&mut json).unwrap();
    profile.write_html(&mut page).unwrap();
    [json, page]
}

#[test]
fn runs_of_zones_and_a_tap_give_the_same_reports_as_single_records() {
    let options = Options::default();
    for seed in 0..3 {
        let mut file = Vec::new();
        let (saved, tapped) = save_and_read(random_trace(seed), &mut file);
        saved.unwrap();
        let mut analysis = Analysis::new(&options);
        let version = tracy_trace::for_each(&file[..], |record| _ = analysis.record(record));
        let expected = json_and_page(&analysis.finish(version.unwrap()));
        let found = json_and_page(&Profile::read(&file[..], &options).unwrap());
        assert!(found == expected, "seed {seed}");
        assert!(json_and_page(&tapped.unwrap()) == expected, "seed {seed}");
    }
}

/// `count` zones, with that many names or with one.
fn flat_trace(count: i64, has_many_names: bool) -> Trace {
    let mut builder = Builder::new(tracy_builder::Options::new(b"game", FileVersion::NEWEST));
    let thread = builder.thread(1);
    for number in 0..count {
        let name = format!("load {}", if has_many_names { number } else { 0 });
        let location = builder.location(Location { name: name.as_bytes(), ..Location::default() });
        builder.zone_begin(thread, number, &location);
        builder.zone_end(thread, number + 1);
    }
    builder.finish(Coverage::ToProgramEnd)
}

#[test]
fn a_tap_gives_no_profile_of_a_trace_that_must_be_read_again() {
    let (saved, profile) = save_and_read(flat_trace(31_000, true), &mut Vec::new());
    assert!(saved.is_ok() && profile.is_none());
}

#[test]
fn a_full_disk_ends_the_reader_of_a_tap_too() {
    // The first blocks are written after some megabytes.
    let (saved, profile) = save_and_read(flat_trace(200_000, false), &mut &mut [0; 100][..]);
    assert_eq!(saved.unwrap_err().kind(), io::ErrorKind::WriteZero);
    assert!(profile.is_none());
}
