//! The order of the records in a file.

use std::ops::Range;

use super::rows::{ReadResult, RowReader};
use super::timeline::{TimelineReader, read_gpu_timeline};
use crate::codec::Io;
use crate::locations;
use crate::records::*;

/// A file has this many lists of [`CpuSpan`]s, whatever the machine.
const CPU_COUNT: usize = 256;
const HARDWARE_COUNTER_COUNT: usize = 6;

pub fn read_all(reader: &mut RowReader) -> ReadResult {
    reader.row::<Header>()?;
    reader.part("CPU topology").row::<Topology>()?;
    reader.part("crash report").row::<Crash>()?;
    frames(reader.part("frames"))?;
    sections(reader.part("sections"))?;
    strings(reader.part("strings"))?;
    let locations = source_locations(reader.part("source locations"))?;
    reader.part("locks").each(List::Locks, |reader| {
        reader.row::<Lock>()?;
        reader.rows::<LockEvent>(List::LockEvents)
    })?;
    reader.part("messages").rows::<Message>(List::Messages)?;
    threads(reader.part("threads"), locations)?;
    gpu(reader.part("GPU zones"))?;
    reader.part("plots").each(List::Plots, |reader| {
        reader.row::<Plot>()?;
        reader.rows::<PlotPoint>(List::PlotPoints)
    })?;
    memory(reader.part("memory pools"))?;
    reader.part("call stacks").rows::<CallStack>(List::CallStacks)?;
    reader.rows::<StackFrame>(List::StackFrames)?;
    reader.part("app info").rows::<AppInfo>(List::AppInfo)?;
    reader.part("frame images").row::<ImageDictionary>()?;
    reader.rows::<FrameImage>(List::FrameImages)?;
    scheduling(reader.part("context switches"))?;
    symbols(reader.part("symbols"))?;
    reader.part("source files").rows::<SourceFile>(List::Sources)?;
    if reader.input.is_at_end()? { Ok(()) } else { reader.damaged("bytes are left over".into()) }
}

fn frames(reader: &mut RowReader) -> ReadResult {
    reader.each(List::FrameSets, |reader| {
        match reader.row_with(|set: &FrameSet| set.continuous)? {
            true => reader.rows::<Frame>(List::Frames),
            false => reader.rows::<FrameSpan>(List::Frames),
        }
    })
}

fn sections(reader: &mut RowReader) -> ReadResult {
    if reader.input.layout().flat_sections {
        let count = reader.field::<u64>()?;
        reader.emit(Record::List(List::SectionCategories, 1))?;
        reader.emit(SectionCategory::default().into())?;
        reader.emit(Record::List(List::Sections, count))?;
        (0..count).try_for_each(|_| reader.row::<Section>())?;
        reader.emit(Record::List(List::SectionNames, 1))?;
        return reader.emit(SectionName::default().into());
    }
    reader.each(List::SectionCategories, |reader| {
        reader.row::<SectionCategory>()?;
        reader.rows::<Section>(List::Sections)
    })?;
    reader.rows::<SectionName>(List::SectionNames)
}

fn strings(reader: &mut RowReader) -> ReadResult {
    reader.rows::<PooledString>(List::Strings)?;
    reader.rows::<StringAddress>(List::StringAddresses)?;
    reader.rows::<ThreadName>(List::ThreadNames)?;
    reader.rows::<ExternalName>(List::ExternalNames)?;
    reader.row::<ThreadTables>()
}

/// Returns the location ids that the file declares.
fn source_locations(reader: &mut RowReader) -> ReadResult<Range<i32>> {
    let mut all = reader.field::<Locations>()?;
    locations::complete_gpu_counts(&mut all, reader.input.layout());
    let ids = locations::location_ids(&all);
    reader.emit(all.into())?;
    Ok(ids)
}

fn threads(reader: &mut RowReader, locations: Range<i32>) -> ReadResult {
    let extras = reader.list(List::ZoneExtras)?;
    (0..extras).try_for_each(|_| reader.row::<ZoneExtra>())?;
    let declared = reader.row_with(|totals: &ZoneTotals| totals.zones)?;
    let mut timelines = TimelineReader::new(locations, extras);
    reader.each(List::Threads, |reader| {
        let top_level = reader.row_with(|thread: &Thread| thread.top_level_zones)?;
        timelines.read(reader, top_level)?;
        reader.rows::<ThreadMessage>(List::ThreadMessages)?;
        reader.rows::<WaitSample>(List::WaitSamples)?;
        reader.rows::<Sample>(List::Samples)
    })?;
    let found = timelines.zone_count();
    if found != declared {
        return reader.damaged(format!("{declared} zones are declared but {found} are there"));
    }
    Ok(())
}

fn gpu(reader: &mut RowReader) -> ReadResult {
    reader.row::<GpuTotals>()?;
    reader.each(List::GpuContexts, |reader| {
        reader.row::<GpuContext>()?;
        reader.each(List::GpuTimelines, |reader| {
            let top_level = reader.row_with(|timeline: &GpuTimeline| timeline.top_level_zones)?;
            read_gpu_timeline(reader, top_level)
        })?;
        reader.row::<GpuNotes>()
    })
}

fn memory(reader: &mut RowReader) -> ReadResult {
    for _ in 0..reader.row_with(|totals: &MemoryTotals| totals.pools)? {
        for _ in 0..reader.row_with(|pool: &MemoryPool| pool.allocations)? {
            reader.row::<Allocation>()?;
        }
        reader.row::<MemoryPoolEnd>()?;
    }
    Ok(())
}

fn scheduling(reader: &mut RowReader) -> ReadResult {
    reader.each(List::ThreadSchedules, |reader| {
        reader.row::<ThreadSchedule>()?;
        reader.rows::<RunSpan>(List::RunSpans)
    })?;
    reader.row::<CpuTotals>()?;
    (0..CPU_COUNT).try_for_each(|_| reader.rows::<CpuSpan>(List::CpuSpans))?;
    reader.rows::<ThreadProcess>(List::ThreadProcesses)?;
    reader.rows::<ThreadLoad>(List::ThreadLoads)
}

fn symbols(reader: &mut RowReader) -> ReadResult {
    reader.row::<SymbolTotals>()?;
    reader.rows::<Symbol>(List::Symbols)?;
    reader.rows::<SymbolCode>(List::SymbolCode)?;
    reader.rows::<CodeSymbol>(List::CodeSymbols)?;
    reader.each(List::HardwareSamples, |reader| {
        reader.row::<HardwareSamples>()?;
        (0..HARDWARE_COUNTER_COUNT)
            .try_for_each(|_| reader.rows::<HardwareSampleTime>(List::HardwareSampleTimes))
    })
}
