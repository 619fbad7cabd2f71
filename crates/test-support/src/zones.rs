//! Traces with exact times, for tests that a real clock would make flaky.

use tracy_trace::records::*;
use tracy_trace::{FileVersion, LocationId, StringRef, Writer};

/// One zone: its depth, its name, its `FILE:LINE` and its self time in nanoseconds.
pub type Zone<'a> = (usize, &'a str, &'a str, i64);

/// A trace of one thread that runs `zones`, each parent before its children.
pub fn trace_of(zones: &[Zone]) -> Vec<u8> {
    let (mut places, mut timeline, mut time) = (Vec::new(), Vec::<Record>::new(), 0);
    for (index, &(depth, name, place, ns)) in zones.iter().enumerate() {
        if !places.contains(&(name, place)) {
            places.push((name, place));
        }
        let location =
            LocationId(!(places.iter().position(|&at| at == (name, place)).unwrap() as i16));
        let inside = zones[index + 1..].iter().take_while(|zone| zone.0 > depth);
        let children = inside.filter(|zone| zone.0 == depth + 1).count() as u32;
        timeline.push(ZoneStart { location, time, extra: 0, children }.into());
        time += ns;
        let next_depth = zones.get(index + 1).map_or(0, |next| next.0);
        timeline.extend((next_depth..=depth).map(|_| Record::from(ZoneEnd { time })));
    }
    let (mut strings, mut dynamic) = (Vec::new(), Vec::new());
    for (name, place) in places {
        let (file, line) = place.rsplit_once(':').unwrap();
        let [name, file] = [name, file].map(|text| {
            let key = strings.len() as u64;
            strings.push(PooledString { key, text: text.into() });
            StringRef::pooled(key)
        });
        dynamic.push(Location {
            name,
            function: name,
            file,
            line: line.parse().unwrap(),
            color: 0,
        });
    }

    let empty = |lists: &[List]| lists.iter().map(|&list| Record::List(list, 0)).collect();
    let (count, top_level_zones) =
        (zones.len() as u64, zones.iter().filter(|zone| zone.0 == 0).count() as u32);
    let header = Header { last_time: time, program: b"game".into(), ..Header::default() };
    let parts: [Vec<Record>; _] = [
        vec![header.into(), Topology::default().into(), Crash::default().into()],
        empty(&[List::FrameSets, List::SectionCategories, List::SectionNames]),
        vec![Record::List(List::Strings, strings.len() as u64)],
        strings.into_iter().map(Into::into).collect(),
        empty(&[List::StringAddresses, List::ThreadNames, List::ExternalNames]),
        vec![ThreadTables { local: vec![0, 7], external: vec![0] }.into()],
        vec![Locations { keys: vec![0], dynamic, ..Locations::default() }.into()],
        empty(&[List::Locks, List::Messages]),
        vec![Record::List(List::ZoneExtras, 1), ZoneExtra::default().into()],
        vec![ZoneTotals { zones: count, zones_with_children: count }.into()],
        vec![Record::List(List::Threads, 1)],
        vec![Thread { id: 7, zones: count, top_level_zones, ..Thread::default() }.into()],
        timeline,
        empty(&[List::ThreadMessages, List::WaitSamples, List::Samples]),
        vec![GpuTotals::default().into()],
        empty(&[List::GpuContexts, List::Plots]),
        vec![MemoryTotals::default().into()],
        empty(&[List::CallStacks, List::StackFrames, List::AppInfo]),
        vec![ImageDictionary::default().into()],
        empty(&[List::FrameImages, List::ThreadSchedules]),
        vec![CpuTotals::default().into()],
        empty(&[List::CpuSpans; 256]),
        empty(&[List::ThreadProcesses, List::ThreadLoads]),
        vec![SymbolTotals::default().into()],
        empty(&[
            List::Symbols,
            List::SymbolCode,
            List::CodeSymbols,
            List::HardwareSamples,
            List::Sources,
        ]),
    ];
    let mut writer = Writer::new(Vec::new(), FileVersion::NEWEST).unwrap();
    parts.into_iter().flatten().for_each(|record| writer.write_record(record).unwrap());
    writer.finish().unwrap()
}
