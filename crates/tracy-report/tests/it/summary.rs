//! The summaries of traces that Tracy's own capture program wrote.

use std::fs::{self, File};
use std::path::Path;

use tracy_report::{Options, Profile, Stacks, TextOptions};
use unicode_width::UnicodeWidthStr;

use crate::planted::{json, range, report, warning_codes, written};

const EXPORTED: [&str; 5] = ["0.11.0", "0.11.1", "0.12.2", "0.13.1", "0.14.0"];
const SAMPLED: [&str; 5] = ["0.11.0", "0.11.1", "0.12.2", "0.14.0", "0.15.0"];

fn read(reference: &Path, version: &str) -> Profile {
    let trace = File::open(reference.join(format!("traces/{version}.tracy"))).unwrap();
    Profile::read(trace, &Options::default()).unwrap()
}

#[test]
#[ignore = "needs TRACY_REFERENCE_DIR"]
fn counts_and_times_equal_upstreams_with_reference() {
    let reference = test_support::reference_dir();
    for version in EXPORTED {
        let report = json(&read(&reference, version));
        for (suffix, field) in [("csv", "total_ns"), ("self.csv", "self_ns")] {
            let table = reference.join(format!("csvexport/{version}.{suffix}"));
            let table = fs::read_to_string(table).unwrap();
            // Upstream does not quote names, so its fields are counted from the right.
            let rows = table.lines().skip(1).map(|row| row.rsplitn(10, ',').collect::<Vec<_>>());
            let mut theirs: Vec<_> =
                rows.map(|row| [row[9], row[7], row[4], row[6]].join(" ")).collect();
            let zones = report["zones"].as_array().unwrap().iter();
            let mut ours: Vec<_> = zones
                .map(|zone| {
                    let name = zone["name"].as_str().unwrap();
                    format!("{name} {} {} {}", zone["line"], zone["count"], zone[field])
                })
                .collect();
            theirs.sort();
            ours.sort();
            assert_eq!(ours, theirs, "{version} {field}");
        }
    }
}

#[test]
#[ignore = "needs TRACY_REFERENCE_DIR"]
fn the_hottest_sampled_line_is_inside_spin_with_reference() {
    let reference = test_support::reference_dir();
    let source = fs::read_to_string(reference.join("scenario.cpp")).unwrap();
    let first = 1 + source.lines().position(|line| line.contains("void spin(")).unwrap();
    let length = source.lines().skip(first - 1).position(|line| line == "}").unwrap();
    for version in SAMPLED {
        let hottest = &json(&read(&reference, version))["hot_lines"][0];
        let line = hottest["line"].as_u64().unwrap() as usize;
        assert!((first..=first + length).contains(&line), "{version}: {hottest}");
        assert!(hottest["file"].as_str().unwrap().ends_with("scenario.cpp"));
        assert_eq!(hottest["from"], "samples");
    }
}

#[test]
#[ignore = "needs TRACY_REFERENCE_DIR"]
fn text_fits_every_width_with_reference() {
    let reference = test_support::reference_dir();
    for profile in ["0.13.1", "0.15.0"].map(|version| read(&reference, version)) {
        for (width, tree) in (20..160).flat_map(|width| [(width, false), (width, true)]) {
            let mut options = TextOptions::default();
            options.width = width;
            options.tree = tree;
            let text = written(|out| profile.write_text(&options, out));
            assert!(text.contains("leaf") && text.contains("saxpy"), "{text}");
            assert!(text.lines().all(|line| line.width() <= width), "{width}:\n{text}");
        }
    }
}

#[test]
#[ignore = "needs TRACY_REFERENCE_DIR"]
fn folded_zones_add_up_to_the_self_times_with_reference() {
    let reference = test_support::reference_dir();
    let profile = read(&reference, "0.15.0");
    let folded = written(|out| profile.write_folded(Stacks::Zones, out));
    let times = folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap());
    let report = json(&profile);
    let zones = report["zones"].as_array().unwrap().iter();
    assert_eq!(
        times.sum::<u64>(),
        zones.map(|zone| zone["self_ns"].as_u64().unwrap()).sum::<u64>()
    );
    assert!(written(|out| profile.write_folded(Stacks::Auto, out)).contains("spin"));
}

#[test]
#[ignore = "needs TRACY_REFERENCE_DIR"]
fn a_range_says_that_it_leaves_out_samples_without_times_with_reference() {
    let reference = test_support::reference_dir();
    for version in SAMPLED {
        let trace = fs::read(reference.join(format!("traces/{version}.tracy"))).unwrap();
        let whole = report(&trace, &Options::default());
        let part = report(&trace, &range(Some(1), None));
        assert_eq!(warning_codes(&whole), [""; 0], "{version}");
        assert_eq!(warning_codes(&part), ["untimed-samples"], "{version}");
        assert!(whole["sample_count"].as_u64().unwrap() > 100 && part["sample_count"] == 0);
    }
    assert_eq!(warning_codes(&json(&read(&reference, "0.13.1"))), ["no-samples"]);
}
