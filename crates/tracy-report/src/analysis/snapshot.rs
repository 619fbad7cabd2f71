//! A saved snapshot of `tracy-instrument`'s timings, which holds sums and no timeline.

use std::io::{self, Read};

use serde::Deserialize;
use tracy_trace::conventions::SNAPSHOT_VERSION;

use super::tree::TreeBuilder;
use super::{files, heat};
use crate::demangle::demangle;
use crate::model::{Centre, Costs, Options, Profile};

const LARGEST: u64 = 256 << 20;

#[derive(Deserialize)]
struct Versioned {
    tracy_timings: u32,
}

#[derive(Deserialize)]
struct Snapshot {
    program: String,
    recorded_at_unix_s: u64,
    duration_ns: u64,
    zones: Vec<Zone>,
}

#[derive(Deserialize)]
struct Zone {
    name: String,
    file: String,
    line: u32,
    count: u64,
    outermost_ns: u64,
    self_ns: u64,
    saved_ns: u64,
}

/// Whether a file that starts with these bytes is JSON rather than a trace.
pub fn may_be_one(start: &[u8]) -> bool {
    without_mark(start).trim_ascii_start().starts_with(b"{")
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub fn read(source: impl Read, options: &Options) -> Result<Profile, tracy_trace::Error> {
    let invalid = |problem: String| io::Error::new(io::ErrorKind::InvalidData, problem);
    if !options.threads.is_empty() || options.from.is_some() || options.to.is_some() {
        return Err(invalid(
            "a snapshot has only sums, so no thread or time range can be chosen".into(),
        )
        .into());
    }
    let mut bytes = Vec::new();
    source.take(LARGEST).read_to_end(&mut bytes)?;
    let json = without_mark(&bytes);
    let damaged =
        |error| invalid(format!("it is neither a trace nor a whole snapshot of timings: {error}"));
    match serde_json::from_slice(json).map_err(damaged)? {
        Versioned { tracy_timings: SNAPSHOT_VERSION } => {
            Ok(profile(serde_json::from_slice(json).map_err(damaged)?, options))
        }
        Versioned { tracy_timings } => {
            Err(invalid(format!("snapshot format {tracy_timings} needs a newer tracy-tools"))
                .into())
        }
    }
}

fn profile(
    Snapshot { program, recorded_at_unix_s: date, duration_ns, mut zones }: Snapshot,
    options: &Options,
) -> Profile {
    zones.sort_by_key(|zone| std::cmp::Reverse(zone.self_ns));
    let mut tree = TreeBuilder::default();
    let centre = |(position, zone): (usize, Zone)| {
        let node = tree.child(0, position);
        tree.add(node, zone.count, zone.self_ns);
        Centre {
            name: demangle(&zone.name).into(),
            function: zone.name,
            file: zone.file,
            line: zone.line,
            count: zone.count,
            total_ns: zone.outermost_ns,
            outermost_ns: zone.outermost_ns,
            self_ns: zone.self_ns,
            saved_ns: zone.saved_ns,
            ..Centre::default()
        }
    };
    let centres: Vec<Centre> = zones.into_iter().enumerate().map(centre).collect();
    // When the program was built is not known, but a file that changed after the snapshot is doubtful.
    let files = files::Files::new(
        centres.iter().map(|centre| centre.file.as_str()),
        Vec::new(),
        Vec::new(),
        options,
        date,
    );
    let tree = tree.finish(centres.iter().map(|centre| centre.name.clone()).collect(), Some);
    let mut profile = Profile {
        program,
        date,
        duration_ns,
        zones: Costs { centres, tree },
        ..Profile::default()
    };
    heat::apply(&mut profile, files, heat::Lines::default());
    profile
}

/// Serde takes a field's name only as a literal.
#[test]
fn the_version_is_read_from_the_conventional_field() {
    let json = serde_json::json!({tracy_trace::conventions::SNAPSHOT_VERSION_FIELD: 7});
    assert_eq!(Versioned::deserialize(json).unwrap().tracy_timings, 7);
}
