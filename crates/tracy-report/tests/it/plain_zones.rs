//! The loop for plain zones must agree with the code for single edges.

use tracy_builder::{Builder, Coverage, Location, StackEntry};
use tracy_report::{Analysis, Options, Profile};
use tracy_trace::{FileVersion, Visitor};

/// With recursion, deep nests, texts, samples, rare long pauses, and zones that never end.
fn random_trace(seed: u64) -> Vec<u8> {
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
    let mut file = Vec::new();
    builder.finish(Coverage::ToProgramEnd).save(&mut file).unwrap();
    file
}

fn json_and_page(profile: &Profile) -> [Vec<u8>; 2] {
    let [mut json, mut page] = [Vec::new(), Vec::new()];
    profile.write_json(&mut json).unwrap();
    profile.write_html(&mut page).unwrap();
    [json, page]
}

#[test]
fn runs_of_zones_give_the_same_reports_as_single_records() {
    let options = Options::default();
    for seed in 0..3 {
        let file = random_trace(seed);
        let mut analysis = Analysis::new(&options);
        let version = tracy_trace::for_each(&file[..], |record| _ = analysis.record(record));
        let expected = json_and_page(&analysis.finish(version.unwrap()));
        let found = json_and_page(&Profile::read(&file[..], &options).unwrap());
        assert!(found == expected, "seed {seed}");
    }
}
