//! An empty trace, for testing tools that print no version.

use std::fs::File;
use std::io;
use std::path::Path;

use tracy_trace::records::*;
use tracy_trace::{FileVersion, Writer};
use tracy_versions::Version;

pub(super) fn write_trace(path: &Path, version: Version) -> io::Result<()> {
    let version = FileVersion(version.major, version.minor, version.patch);
    let mut out = Writer::new(File::create(path)?, version).map_err(io::Error::other)?;
    let empty = |out: &mut Writer<File>, lists: &[List]| {
        lists.iter().try_for_each(|&list| out.list(list, 0))
    };
    out.write(Header { ns_per_tick: 1.0, last_time: 1000, ..Default::default() })?;
    out.write(Topology::default())?;
    out.write(Crash::default())?;
    // Tracy requires the main frame set, location key 0, zone extra 0 and the default pool.
    out.list(List::FrameSets, 1)?;
    out.write(FrameSet { name: 0, continuous: true })?;
    out.write_list(List::Frames, [0, 500].map(|start| Frame { start, image: -1 }).into_iter())?;
    empty(&mut out, &[List::SectionCategories, List::SectionNames, List::Strings])?;
    empty(&mut out, &[List::StringAddresses, List::ThreadNames, List::ExternalNames])?;
    out.write(ThreadTables::default())?;
    out.write(Locations { keys: vec![0], ..Default::default() })?;
    empty(&mut out, &[List::Locks, List::Messages])?;
    out.write_list(List::ZoneExtras, [ZoneExtra::default()].into_iter())?;
    out.write(ZoneTotals::default())?;
    empty(&mut out, &[List::Threads])?;
    out.write(GpuTotals::default())?;
    empty(&mut out, &[List::GpuContexts, List::Plots])?;
    out.write(MemoryTotals { pools: 1, ..Default::default() })?;
    out.write(MemoryPool::default())?;
    out.write(MemoryPoolEnd::default())?;
    empty(&mut out, &[List::CallStacks, List::StackFrames, List::AppInfo])?;
    out.write(ImageDictionary::default())?;
    empty(&mut out, &[List::FrameImages, List::ThreadSchedules])?;
    out.write(CpuTotals::default())?;
    empty(&mut out, &[List::CpuSpans; 256])?;
    empty(&mut out, &[List::ThreadProcesses, List::ThreadLoads])?;
    out.write(SymbolTotals::default())?;
    empty(&mut out, &[List::Symbols, List::SymbolCode, List::CodeSymbols])?;
    empty(&mut out, &[List::HardwareSamples, List::Sources])?;
    out.finish().map(drop)
}

#[test]
fn the_trace_is_whole_in_every_release() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for release in tracy_versions::releases() {
        write_trace(file.path(), release.version).unwrap();
        let read = tracy_trace::for_each(file.reopen().unwrap(), drop).unwrap();
        assert_eq!(read.to_string(), release.version.to_string());
    }
}
