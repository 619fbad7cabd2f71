use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use serde_json::json;
use tracy_trace::{FileVersion, LocationId, Names, Record, Warning};

/// Where a trace's time went.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// The file's version.
    pub version: FileVersion,
    /// The name of the recorded executable.
    pub program: String,
    /// Largest self time first.
    pub zones: Vec<Zone>,
    /// What the recorder found doubtful.
    pub warnings: Vec<Warning>,
}

/// All occurrences of the zones at one source location.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Zone {
    /// Its name, or its function's.
    pub name: String,
    /// The path as the compiler saw it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// How often it ran.
    pub count: u64,
    /// The sum over every occurrence.
    pub total_ns: u64,
    /// The same with recursion counted once.
    pub outermost_ns: u64,
    /// The time not spent in other zones.
    pub self_ns: u64,
    /// How many never ended, and are counted up to the last known time.
    pub open_count: u64,
}

struct Open {
    location: LocationId,
    start: i64,
    inner_ns: u64,
}

impl Profile {
    /// Reads a whole trace.
    pub fn read(source: impl Read) -> Result<Self, tracy_trace::Error> {
        let (mut profile, mut names, mut last_time) = (Self::default(), Names::default(), 0);
        let (mut open, mut zones) =
            (Vec::<Open>::new(), BTreeMap::<LocationId, (Zone, u64)>::new());
        profile.version = tracy_trace::for_each(source, |record| {
            names.observe(&record);
            match record {
                Record::Header(header) => {
                    (profile.program, last_time) =
                        (String::from_utf8_lossy(&header.program).into(), header.last_time);
                }
                Record::AppInfo(info) => profile
                    .warnings
                    .extend(names.text(info.text).and_then(|text| Warning::from_app_info(&text))),
                Record::ZoneStart(zone) => {
                    zones.entry(zone.location).or_default().1 += 1;
                    open.push(Open { location: zone.location, start: zone.time, inner_ns: 0 });
                }
                Record::ZoneEnd(end) => {
                    let Some(ended) = open.pop() else { return };
                    let time = if end.time < 0 { last_time } else { end.time }
                        .saturating_sub(ended.start)
                        .max(0) as u64;
                    let (zone, depth) = zones.entry(ended.location).or_default();
                    *depth -= 1;
                    zone.count += 1;
                    zone.open_count += u64::from(end.time < 0);
                    zone.total_ns = zone.total_ns.saturating_add(time);
                    zone.outermost_ns =
                        zone.outermost_ns.saturating_add(if *depth == 0 { time } else { 0 });
                    zone.self_ns = zone.self_ns.saturating_add(time.saturating_sub(ended.inner_ns));
                    open.last_mut()
                        .into_iter()
                        .for_each(|parent| parent.inner_ns = parent.inner_ns.saturating_add(time));
                }
                _ => {}
            }
        })?;
        profile.zones.extend(zones.into_iter().map(|(id, (zone, _))| {
            let place = names.place(id);
            Zone { name: place.name.into(), file: place.file.into(), line: place.line, ..zone }
        }));
        profile.zones.sort_by_key(|zone| std::cmp::Reverse(zone.self_ns));
        Ok(profile)
    }

    /// How many zones the trace holds.
    pub fn zone_count(&self) -> u64 {
        self.zones.iter().map(|zone| zone.count).sum()
    }

    /// Writes the versioned JSON form.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let warnings = self
            .warnings
            .iter()
            .map(|warning| json!({"code": warning.code, "message": warning.message}));
        let report = json!({
            "schema": 1,
            "tracy_version": self.version.to_string(),
            "program": self.program,
            "zone_count": self.zone_count(),
            "zones": self.zones,
            "warnings": warnings.collect::<Vec<_>>(),
        });
        writeln!(out, "{report:#}")
    }
}
