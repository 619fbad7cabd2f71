//! Records that are their fields, one after the other.

use crate::codec::{Field, Io, rows};
use crate::error::CodecResult;
use crate::{LocationId, StackId, StringId, StringRef};

rows! {
    /// The first record. Its texts must be shorter than 1,024 bytes.
    Header {
        queue_delay: i64 where queue_delay,
        timer_resolution: i64,
        ns_per_tick: f64,
        /// In our traces, the program's last known activity; the client's own events can be later. In
        /// upstream's, the last event of any kind.
        last_time: i64,
        /// Frames that an on-demand client had marked before the connection.
        frame_offset: u64,
        process_id: u64,
        /// Nanoseconds between samples; 0 when the client did not sample.
        sampling_period: i64,
        cpu_architecture: u8,
        cpu_id: u32,
        cpu_maker: [u8; 12],
        on_demand: bool,
        capture_name: Vec<u8> as blob64,
        program: Vec<u8> as blob64,
        /// Seconds since 1970, as is `executable_date`.
        capture_date: u64,
        executable_date: u64,
        host: Vec<u8> as blob64,
    }

    /// How the program crashed. `thread` is 0 when it did not.
    Crash {
        thread: u64,
        time: i64,
        /// The address of the text.
        message: u64,
        stack: u32,
    }

    /// A series of [`Frame`]s if `continuous`, else of [`FrameSpan`]s. The first set has the name 0, and
    /// opens with a frame at 0 and one at the end of the client's start-up.
    FrameSet {
        /// The address of the name.
        name: u64,
        continuous: bool,
    }

    /// A frame that lasts until the next one.
    Frame {
        start: i64 as delta,
        /// A position among the [`FrameImage`](super::FrameImage)s, or -1.
        image: i32,
    }

    /// A frame with an end of its own.
    FrameSpan {
        start: i64 as delta,
        end: i64 as delta,
        image: i32,
    }

    /// Heads the [`Section`]s of one category.
    SectionCategory {
        category: u16 where sections,
    }

    /// A named stretch of the run. A negative end means that it never ended.
    Section {
        start: i64 as i48 where any_sections,
        end: i64 as i48 where any_sections,
        text: StringId where any_sections,
    }

    /// The name of a category of sections.
    SectionName {
        category: u16 where sections,
        name: StringId where sections,
    }

    /// The next string of the pool. `key` is any number that no other string has.
    PooledString {
        key: u64,
        text: Vec<u8> as blob64,
    }

    /// Which pooled string the program holds at an address.
    StringAddress {
        address: u64,
        key: u64,
    }

    /// Which pooled string names a thread.
    ThreadName {
        thread: u64,
        key: u64,
    }

    /// The names of a thread that was seen in a context switch.
    ExternalName {
        thread: u64,
        process_key: u64,
        thread_key: u64,
    }

    /// Thread ids by their 16-bit position. `local` opens with 0.
    ThreadTables {
        local: Vec<u64>,
        external: Vec<u64>,
    }

    /// Where a zone or a lock is declared.
    Location {
        name: StringRef,
        function: StringRef,
        file: StringRef,
        line: u32,
        /// `0xBBGGRR`.
        color: u32,
    }

    /// Every source location. The counts must name each location that a zone uses.
    Locations {
        /// By address.
        fixed: Vec<(u64, Location)>,
        /// The address behind each positive [`LocationId`], opening with 0.
        keys: Vec<u64>,
        dynamic: Vec<Location>,
        zone_counts: Vec<(LocationId, u64)>,
        gpu_zone_counts: Vec<(LocationId, u64)>,
    }

    /// Text and other details of one zone. The first one is blank.
    ZoneExtra {
        stack: StackId,
        text: StringId,
        name: StringId,
        color: u32 as u24,
    }

    /// Precedes the threads. Tracy sizes its arrays from these.
    ZoneTotals {
        zones: u64,
        zones_with_children: u64,
    }

    /// Followed by its zones, as nested [`ZoneStart`] and [`ZoneEnd`] pairs.
    Thread {
        id: u64 as reset_clocks,
        zones: u64,
        kernel_samples: u64,
        fiber: bool,
        group: i32 where thread_groups,
        top_level_zones: u32,
    }

    /// Followed by `children` whole zones and then its [`ZoneEnd`].
    #[derive(Copy)]
    ZoneStart {
        location: LocationId,
        time: i64 as delta,
        /// A position among the [`ZoneExtra`]s.
        extra: u32,
        children: u32,
    }

    /// Closes the innermost zone.
    #[derive(Copy)]
    ZoneEnd {
        time: i64 as delta,
    }

    /// A [`Message`](super::Message) that this thread sent.
    ThreadMessage {
        key: u64,
    }

    /// A call stack taken as the thread stopped running. It is listed as a [`Sample`] too.
    WaitSample {
        time: i64 as delta,
        stack: StackId,
    }

    /// A call stack taken by the sampler.
    Sample {
        time: i64 as delta,
        stack: StackId,
    }

    /// Precedes the GPU contexts. `zones` counts those whose start time arrived.
    GpuTotals {
        zones: u64,
        zones_with_children: u64,
    }

    /// A device queue. Followed by its [`GpuTimeline`]s and its [`GpuNotes`].
    GpuContext {
        /// The thread that it is bound to, or 0.
        thread: u64,
        calibrated: bool,
        zones: u64,
        ns_per_tick: f32,
        /// 1 OpenGL, 2 Vulkan, 3 OpenCL, 4 Direct3D 12, 5 Direct3D 11, 6 Metal, 7 custom, 8 CUDA, 9 ROCm, 10 WebGPU.
        api: u8,
        name: StringId,
        overflow: u64,
        note_names: Vec<(i64, StringId)> where gpu_notes,
    }

    /// Followed by nested [`GpuZoneStart`] and [`GpuZoneEnd`] pairs.
    GpuTimeline {
        thread: u64 as reset_clocks,
        top_level_zones: u64,
    }

    /// Followed by `children` whole zones and then its [`GpuZoneEnd`]. A time that never arrived is -1.
    GpuZoneStart {
        cpu_time: i64 as delta,
        gpu_time: i64 as gpu_delta,
        location: LocationId,
        stack: StackId,
        /// A position in the local thread table.
        thread: u16,
        children: u64,
    }

    /// Closes the innermost GPU zone.
    GpuZoneEnd {
        cpu_time: i64 as delta,
        gpu_time: i64 as gpu_delta,
        query: u16 where gpu_notes,
    }

    /// Counter values by query id and then by note id.
    GpuNotes {
        notes: Vec<(u16, Vec<(i64, f64)>)> where gpu_notes,
    }

    /// A series of [`PlotPoint`]s.
    Plot {
        /// 0 the program's own, 2 CPU load, 3 power.
        kind: u8,
        /// 0 number, 1 bytes, 2 percent, 3 watts.
        format: u8,
        steps: u8,
        fill: u8,
        color: u32,
        /// The address of the name.
        name: u64,
        min: f64,
        max: f64,
        sum: f64,
    }

    /// One value of a plot.
    PlotPoint {
        time: i64 as delta,
        value: f64,
    }

    /// Followed by `pools` memory pools, among which the one named 0 must be.
    MemoryTotals {
        pools: u64,
        allocations: u64,
    }

    /// Followed by its [`Allocation`]s and a [`MemoryPoolEnd`].
    MemoryPool {
        /// The address of the name.
        name: u64 as reset_clocks,
        allocations: u64,
        live: u64,
        freed: u64,
    }

    /// One block of memory, from allocation to free.
    Allocation {
        address: u64,
        size: u64,
        stack: StackId,
        free_stack: StackId,
        time: i64 as delta,
        /// Negative if it was never freed.
        lifetime: i64,
        /// A position in the local thread table, as is `free_thread`.
        thread: u16,
        free_thread: u16,
    }

    /// Closes a memory pool.
    MemoryPoolEnd {
        highest_address: u64,
        lowest_address: u64,
        live_bytes: u64,
        name: u64,
    }

    /// Frames, innermost first. A frame is the low 62 bits of an address; bit 62 marks a scripted one.
    CallStack {
        frames: Vec<u64> as list16,
    }

    /// One function of a [`StackFrame`](super::StackFrame).
    FrameFunction {
        name: StringId,
        file: StringId,
        line: u32,
        symbol: u64,
    }

    /// A text that the program gave about itself.
    AppInfo {
        text: StringRef,
    }

    /// A zstd dictionary that Tracy's viewer uses for frame images. May be empty.
    ImageDictionary {
        bytes: Vec<u8> as blob32,
    }

    /// Heads the [`RunSpan`]s of a thread or a fiber.
    ThreadSchedule {
        thread: u64,
    }

    /// A stretch in which a thread ran on a CPU, or a fiber on a thread.
    RunSpan {
        wake: i64 as delta,
        start: i64 as delta,
        end: i64 as delta,
        cpu: u8,
        reason: i8,
        state: i8,
        /// The thread that ran the fiber.
        host_thread: u64,
        waking_cpu: u8 where waking_cpu,
    }

    /// Precedes the [`CpuSpan`]s.
    CpuTotals {
        spans: u64,
    }

    /// A stretch in which a CPU ran one thread.
    CpuSpan {
        start: i64 as delta,
        end: i64 as delta,
        /// A position in the external thread table.
        thread: u16,
    }

    /// The process that a thread belongs to.
    ThreadProcess {
        thread: u64,
        process: u64,
    }

    /// How much a thread ran.
    ThreadLoad {
        thread: u64,
        running_time: i64,
        spans: u32,
        migrations: u32,
    }

    /// Precedes the [`Symbol`]s. Tracy sizes its arrays from these.
    SymbolTotals {
        plain: u64,
        inlined: u64,
    }

    /// A function of the program.
    Symbol {
        address: u64,
        name: StringId,
        file: StringId,
        line: u32,
        image: StringId,
        call_file: StringId,
        call_line: u32,
        inlined: bool,
        size: u32 as u24,
    }

    /// A function's machine code.
    SymbolCode {
        address: u64,
        code: Vec<u8> as blob32,
    }

    /// The innermost symbol that an instruction belongs to.
    CodeSymbol {
        instruction: u64,
        symbol: u64,
    }

    /// Heads the hardware counter samples of one instruction.
    HardwareSamples {
        address: u64,
    }

    /// When a hardware counter fired.
    HardwareSampleTime {
        time: i64 as delta,
    }

    /// A source file as it was during the recording.
    SourceFile {
        path: Vec<u8> as blob32,
        content: Vec<u8> as blob32,
    }
}

impl Plot {
    pub const USER: u8 = 0;
    pub const CPU_LOAD: u8 = 2;
    pub const POWER: u8 = 3;
}

impl CallStack {
    /// The bits of an address that a frame keeps.
    pub const ADDRESS_MASK: u64 = (1 << 62) - 1;
    /// Marks a frame that comes from a scripting language.
    pub const SCRIPTED: u64 = 1 << 62;
}
