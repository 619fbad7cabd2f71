//! A saved snapshot of `tracy-instrument`'s timings, which holds sums and no timeline.

use std::io::{self, Read};

use encoding_rs::UTF_8;
use serde::Deserialize;
use tracy_trace::conventions::SNAPSHOT_VERSION;
use tracy_trace::demangle;

use super::tree::{ROOT, TreeBuilder};
use super::{files, heat};
use crate::model::{Centre, Costs, Options, Profile};

const MAX_FILE_BYTES: u64 = 256 << 20;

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

/// Why a snapshot cannot be used.
#[derive(Debug, thiserror::Error)]
enum SnapshotError {
    #[error("a snapshot has only sums, so no thread or time range can be chosen")]
    NoTimeline,
    #[error(
        "a snapshot has only sums, so its zones cannot be frames or be grouped; record a trace"
    )]
    NoZones,
    #[error("it has bytes that are not valid {0}; save it as UTF-8, or copy it again")]
    InvalidText(&'static str),
    #[error(
        "it has NUL bytes, so it is damaged or is UTF-16 without a byte-order mark; save it as UTF-8, or copy it again"
    )]
    NulBytes,
    #[error("it is neither a trace nor a whole snapshot of timings: {0}")]
    InvalidJson(#[from] serde_json::Error),
    #[error("snapshot format {0} needs a newer tracy-tools")]
    UnsupportedVersion(u32),
}

impl From<SnapshotError> for io::Error {
    fn from(error: SnapshotError) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}

/// Whether a file that starts with these bytes is JSON rather than a trace.
pub fn is_json(start: &[u8]) -> bool {
    let (text, ..) = UTF_8.decode(start);
    // NULs are skipped so that such a file gets the error that names them.
    text.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '\0').starts_with('{')
}

pub fn read(source: impl Read, options: &Options) -> io::Result<Profile> {
    if !options.threads.is_empty() || options.from.is_some() || options.to.is_some() {
        return Err(SnapshotError::NoTimeline.into());
    }
    if options.frame_zone.is_some() || options.group_by.is_some() {
        return Err(SnapshotError::NoZones.into());
    }
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(to_profile(parse(&bytes)?, options))
}

fn parse(bytes: &[u8]) -> Result<Snapshot, SnapshotError> {
    // A byte-order mark overrides UTF-8. PowerShell's `>` writes UTF-16 with one.
    let (json, encoding, has_errors) = UTF_8.decode(bytes);
    if json.contains('\0') {
        return Err(SnapshotError::NulBytes);
    }
    if has_errors {
        return Err(SnapshotError::InvalidText(encoding.name()));
    }
    // The version is read alone, as another version can have other fields.
    match serde_json::from_str::<Versioned>(&json)?.tracy_timings {
        SNAPSHOT_VERSION => Ok(serde_json::from_str(&json)?),
        version => Err(SnapshotError::UnsupportedVersion(version)),
    }
}

fn to_profile(snapshot: Snapshot, options: &Options) -> Profile {
    let Snapshot { program, recorded_at_unix_s: date, duration_ns, mut zones } = snapshot;
    zones.sort_by_key(|zone| std::cmp::Reverse(zone.self_ns));
    let mut tree = TreeBuilder::default();
    let centre = |(position, zone): (usize, Zone)| {
        let step = tree.step(ROOT, position);
        tree.add(step.node, zone.count, zone.self_ns);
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
    // When the program was built is not known, but a file that changed after the snapshot may not match it.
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
        run_ns: duration_ns,
        has_zones: true,
        zones: Costs { centres, tree },
        ..Profile::default()
    };
    heat::apply(&mut profile, files, heat::Lines::default(), heat::LineZones::Unknown);
    profile
}

/// Serde takes a field's name only as a literal.
#[test]
fn the_version_is_read_from_the_conventional_field() {
    let json = serde_json::json!({tracy_trace::conventions::SNAPSHOT_VERSION_FIELD: 7});
    assert_eq!(Versioned::deserialize(json).unwrap().tracy_timings, 7);
}
