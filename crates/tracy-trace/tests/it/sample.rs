//! A trace with every kind of record, and with something for each older version to drop.

use tracy_trace::records::*;
use tracy_trace::{LocationId, StackId, StringId, StringRef};

/// Each step of `shape` opens a zone, or closes one if it is false and one is open.
pub fn records(shape: &[(bool, i64)]) -> Vec<Record> {
    let text = StringId(1);
    let stack = StackId(1);
    let location = LocationId(-1);
    let place = Location {
        name: text.into(),
        function: text.into(),
        file: StringRef::at_address(9),
        line: 3,
        color: 4,
    };
    let die = |id| Die { id, cores: vec![Core { id: 0, cpus: vec![id] }] };
    let (zones, top_level_zones) = timeline(shape);
    let zone_count = zones.len() as u64 / 2;
    let mut all = Vec::new();
    macro_rules! add {
        () => {};
        ([$list:ident $count:expr] $($rest:tt)*) => { all.push(Record::List(List::$list, $count)); add!($($rest)*) };
        ($row:expr; $($rest:tt)*) => { all.push($row.into()); add!($($rest)*) };
    }
    add! {
        Header { last_time: 900, program: b"sample".into(), ns_per_tick: 0.5, on_demand: true, ..Header::default() };
        Topology { packages: vec![Package { id: 0, dies: vec![die(0), die(1)] }] };
        Crash { thread: 7, time: 8, message: 9, stack: 1 };
        [FrameSets 2] FrameSet { name: 0, continuous: true }; [Frames 2] Frame { start: 0, image: -1 }; Frame { start: 5, image: 0 };
        FrameSet { name: 9, continuous: false }; [Frames 1] FrameSpan { start: 6, end: -1, image: -1 };
        [SectionCategories 1] SectionCategory { category: 2 }; [Sections 1] Section { start: 1 << 40, end: -3, text };
        [SectionNames 1] SectionName { category: 2, name: text };
        [Strings 1] PooledString { key: 77, text: b"text".into() };
        [StringAddresses 1] StringAddress { address: 9, key: 77 };
        [ThreadNames 1] ThreadName { thread: 7, key: 77 };
        [ExternalNames 1] ExternalName { thread: 8, process_key: 77, thread_key: 77 };
        ThreadTables { local: vec![0, 7], external: vec![0, 8] };
        Locations { keys: vec![0], dynamic: vec![place], zone_counts: vec![(location, zone_count)], ..Locations::default() };
        [Locks 1] Lock { id: 1, name: text, location, valid: true, created: 10, late_releases: true, threads: (0..70).collect(), ..Lock::default() };
        [LockEvents 2] LockEvent { time: 11, location, slot: 3, kind: 1 }; LockEvent { time: 12, location, slot: 69, kind: 2 };
        [Messages 1] Message { key: 5, time: 13, text: text.into(), color: 6, stack, source: 0, severity: 4 };
        [ZoneExtras 2] ZoneExtra::default(); ZoneExtra { stack, text, name: text, color: 0xABCDEF };
        ZoneTotals { zones: zone_count, zones_with_children: zone_count };
        [Threads 1] Thread { id: 7, zones: zone_count, kernel_samples: 0, fiber: true, group: -2, top_level_zones };
    }
    all.extend(zones);
    add! {
        [ThreadMessages 1] ThreadMessage { key: 5 }; [WaitSamples 1] WaitSample { time: 14, stack }; [Samples 1] Sample { time: 15, stack };
        GpuTotals { zones: 2, zones_with_children: 1 };
        [GpuContexts 1] GpuContext { zones: 2, ns_per_tick: 1.0, api: 10, name: text, note_names: vec![(1, text)], ..GpuContext::default() };
        [GpuTimelines 1] GpuTimeline { thread: 7, top_level_zones: 1 };
        GpuZoneStart { cpu_time: 16, gpu_time: 100, location, stack, thread: 1, children: 1 };
        GpuZoneStart { cpu_time: 17, gpu_time: -1, location, stack, thread: 1, children: 0 };
        GpuZoneEnd { cpu_time: 18, gpu_time: -1, query: 2 }; GpuZoneEnd { cpu_time: 19, gpu_time: 200, query: 1 };
        GpuNotes { notes: vec![(1, vec![(1, 2.5)])] };
        [Plots 1] Plot { name: 9, min: 1.0, max: 2.0, sum: 3.0, ..Plot::default() };
        [PlotPoints 2] PlotPoint { time: 21, value: 1.0 }; PlotPoint { time: 20, value: 2.0 };
    }
    add! {
        MemoryTotals { pools: 1, allocations: 1 }; MemoryPool { name: 0, allocations: 1, live: 0, freed: 1 };
        Allocation { address: 64, size: 8, stack, free_stack: stack, time: 22, lifetime: 3, thread: 1, free_thread: 1 };
        MemoryPoolEnd { highest_address: 72, lowest_address: 64, live_bytes: 0, name: 0 };
        [CallStacks 1] CallStack { frames: vec![30, 31] };
        [StackFrames 1] StackFrame { frame: 30, image: text, functions: vec![FrameFunction { name: text, file: text, line: 1, symbol: 28 }] };
        [AppInfo 1] AppInfo { text: text.into() };
        ImageDictionary { bytes: vec![1, 2] }; [FrameImages 1] FrameImage { width: 4, height: 4, flip: 1, pixels: vec![9; 8] };
        [ThreadSchedules 1] ThreadSchedule { thread: 7 };
        [RunSpans 1] RunSpan { wake: 23, start: 24, end: 25, cpu: 1, reason: -1, state: 2, host_thread: 0, waking_cpu: 3 };
        CpuTotals { spans: 1 }; [CpuSpans 1] CpuSpan { start: 24, end: 25, thread: 1 };
    }
    all.extend(vec![Record::List(List::CpuSpans, 0); 255]);
    add! {
        [ThreadProcesses 1] ThreadProcess { thread: 8, process: 1 };
        [ThreadLoads 1] ThreadLoad { thread: 7, running_time: 1, spans: 1, migrations: 0 };
        SymbolTotals { plain: 1, inlined: 0 }; [Symbols 1] Symbol { address: 28, name: text, size: 4, ..Symbol::default() };
        [SymbolCode 1] SymbolCode { address: 28, code: vec![0xC3; 4] }; [CodeSymbols 1] CodeSymbol { instruction: 30, symbol: 28 };
        [HardwareSamples 1] HardwareSamples { address: 30 }; [HardwareSampleTimes 1] HardwareSampleTime { time: 26 };
    }
    all.extend(vec![Record::List(List::HardwareSampleTimes, 0); 5]);
    add! { [Sources 1] SourceFile { path: b"text".into(), content: b"fn main() {}".into() }; }
    all
}

fn timeline(shape: &[(bool, i64)]) -> (Vec<Record>, u32) {
    let mut records = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut top_level = 0;
    for &(opens, time) in shape {
        if !opens && open.pop().is_some() {
            records.push(ZoneEnd { time }.into());
            continue;
        }
        match open.last().map(|&parent| &mut records[parent]) {
            Some(Record::ZoneStart(parent)) => parent.children += 1,
            _ => top_level += 1,
        }
        open.push(records.len());
        records.push(
            ZoneStart { location: LocationId(-1), time, extra: time as u32 % 2, children: 0 }
                .into(),
        );
    }
    records.extend(open.iter().map(|_| Record::from(ZoneEnd { time: -1 })));
    (records, top_level)
}
