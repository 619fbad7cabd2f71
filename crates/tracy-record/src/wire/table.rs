//! Every kind of event: its layout in each protocol, and what it means.
//!
//! An event is one byte for its kind, then its fields. That byte is the kind's position among those that
//! the protocol has. A row lists the fields in wire order, and after a `;` the run of bytes that some kinds
//! end with. They are all read before the right-hand side is evaluated.
//!
//! The kinds have the names of the client's `QueueType`, and a test holds their numbers and sizes against
//! each client's header.

use tracy_builder::{
    ContextSwitch, Counter, Cpu, GpuInfo, Location, LockAction, LockKind, PlotFormat, PlotStyle,
    Sender, Severity,
};

use super::event::Time::{Absolute, Serial, System, Thread};
use super::event::{
    Answer, Event, FrameEvent, GpuEvent, GpuQuery, LockEvent, LogEvent, MemoryEvent, Message,
    PlotEvent, SampleEvent, SectionEvent, Site, StackEvent, StackSource, SystemEvent, Time,
    ZoneEvent,
};
use super::fields::{
    Before, Color, Delta16, Delta32, Delta64, Field, Literal, Metadata, Reader, Since, Tail, U48,
};

macro_rules! events {
    (
        $($kind:ident $([since $since:literal])? ($($field:ident: $type:ty),* $(; $bytes:ident: $tail:ident)?) => $event:expr,)*
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($kind,)* }

        /// The kinds that a protocol has, by their first byte.
        pub fn kinds(protocol: u32) -> Vec<Kind> {
            let all: &[(Kind, u32)] = &[$((Kind::$kind, 0 $(+ $since)?),)*];
            all.iter().filter(|(_, since)| protocol >= *since).map(|(kind, _)| *kind).collect()
        }

        /// A function for each kind, which reads what follows its first byte.
        #[allow(non_snake_case, unused_variables, reason = "generated from the table")]
        pub mod read {
            use super::*;

            $(#[inline(always)]
            pub fn $kind<'a>(reader: &mut Reader<'a>) -> Option<Event<'a>> {
                $(let $field = reader.read::<$type>()?;)*
                $(let $bytes = reader.tail(Tail::$tail)?;)?
                Some($event)
            })*
        }

        impl Kind {
            /// Reads what follows the event's first byte, and hands it to `take`. `None` means that the
            /// bytes ran out.
            ///
            /// Each kind has its own call, which can be inlined. Returning the event would copy it through
            /// memory, which takes longer than handling most events.
            #[inline(always)]
            pub fn read<'a>(self, reader: &mut Reader<'a>, mut take: impl FnMut(Event<'a>)) -> Option<()> {
                match self {
                    $(Self::$kind => take(read::$kind(reader)?),)*
                }
                Some(())
            }

            /// The size of the fixed fields, and how any bytes after them give their length.
            #[cfg(all(test, unix))]
            pub fn shape(self, dialect: super::dialect::Dialect) -> (usize, Option<Tail>) {
                let zeros = [0; 64];
                let mut reader = Reader { rest: &zeros, dialect };
                let tail = match self {
                    $(Self::$kind => {
                        $(reader.read::<$type>();)*
                        None$(.or(Some(Tail::$tail)))?
                    })*
                };
                (zeros.len() - reader.rest.len(), tail)
            }
        }
    };
}

events! {
    ZoneText () => Event::Zone(ZoneEvent::Text),
    ZoneName () => Event::Zone(ZoneEvent::Name),
    Message (ticks: i64, metadata: Metadata) => message(ticks, None, metadata, None, StackSource::None),
    MessageColor (ticks: i64, color: Color, metadata: Metadata) => message(ticks, None, metadata, Some(color), StackSource::None),
    MessageCallstack (ticks: i64, metadata: Metadata) => message(ticks, None, metadata, None, StackSource::Thread),
    MessageColorCallstack (ticks: i64, color: Color, metadata: Metadata) => message(ticks, None, metadata, Some(color), StackSource::Thread),
    MessageAppInfo (_ticks: i64) => Event::Log(LogEvent::AppInfo),
    ZoneBeginAllocSrcLoc (delta: i64) => zone_begin(delta, Site::Staged, StackSource::None),
    ZoneBeginAllocSrcLocCallstack (delta: i64) => zone_begin(delta, Site::Staged, StackSource::Thread),
    CallstackSerial () => Event::Stack(StackEvent::ForSerial),
    Callstack () => Event::Stack(StackEvent::ForThread),
    CallstackAlloc () => Event::Stack(StackEvent::ForThread),
    // The time moved behind the thread when it got its short forms.
    CallstackSample (old: Before<82, i64>, thread: u32, new: Since<82, Delta64>) => running(old + new, thread),
    CallstackSample32 [since 82] (thread: u32, delta: Delta32) => running(delta, thread),
    CallstackSample16 [since 82] (thread: u32, delta: Delta16) => running(delta, thread),
    CallstackSampleContextSwitch (old: Before<82, i64>, thread: u32, new: Since<82, Delta64>) => waiting(old + new, thread),
    CallstackSampleContextSwitch32 [since 82] (thread: u32, delta: Delta32) => waiting(delta, thread),
    CallstackSampleContextSwitch16 [since 82] (thread: u32, delta: Delta16) => waiting(delta, thread),
    FrameImage (frame: u32, width: u16, height: u16, flip: u8) => Event::Frame(FrameEvent::Image { frame, width, height, flip }),

    ZoneBegin (delta: Delta64, at: u64) => zone_begin(delta, Site::Address(at), StackSource::None),
    ZoneBegin32 [since 82] (delta: Delta32, at: u64) => zone_begin(delta, Site::Address(at), StackSource::None),
    ZoneBegin16 [since 82] (delta: Delta16, at: u64) => zone_begin(delta, Site::Address(at), StackSource::None),
    ZoneBeginCallstack (delta: Delta64, at: u64) => zone_begin(delta, Site::Address(at), StackSource::Thread),
    ZoneBeginCallstack32 [since 82] (delta: Delta32, at: u64) => zone_begin(delta, Site::Address(at), StackSource::Thread),
    ZoneBeginCallstack16 [since 82] (delta: Delta16, at: u64) => zone_begin(delta, Site::Address(at), StackSource::Thread),
    ZoneEnd (delta: Delta64) => Event::Zone(ZoneEvent::End { time: Thread(delta) }),
    ZoneEnd32 [since 82] (delta: Delta32) => Event::Zone(ZoneEvent::End { time: Thread(delta) }),
    ZoneEnd16 [since 82] (delta: Delta16) => Event::Zone(ZoneEvent::End { time: Thread(delta) }),

    LockWait (thread: u32, id: u32, delta: i64) => lock_use(delta, id, thread, LockAction::Wait),
    LockObtain (thread: u32, id: u32, delta: i64) => lock_use(delta, id, thread, LockAction::Obtain),
    LockRelease (id: u32, delta: i64) => Event::Lock(LockEvent::Release { time: Serial(delta), id }),
    LockSharedWait (thread: u32, id: u32, delta: i64) => lock_use(delta, id, thread, LockAction::WaitShared),
    LockSharedObtain (thread: u32, id: u32, delta: i64) => lock_use(delta, id, thread, LockAction::ObtainShared),
    LockSharedRelease (id: u32, delta: i64, thread: u32) => lock_use(delta, id, thread, LockAction::ReleaseShared),
    LockName (id: u32) => Event::Lock(LockEvent::Name { id }),

    // A pool's name and a stack are sent just before the kinds that have them.
    MemAlloc (delta: i64, thread: u32, address: u64, size: U48) => allocate(delta, thread, address, size),
    MemAllocNamed (delta: i64, thread: u32, address: u64, size: U48) => allocate(delta, thread, address, size),
    MemFree (delta: i64, thread: u32, address: u64) => free(delta, thread, address),
    MemFreeNamed (delta: i64, thread: u32, address: u64) => free(delta, thread, address),
    MemAllocCallstack (delta: i64, thread: u32, address: u64, size: U48) => allocate(delta, thread, address, size),
    MemAllocCallstackNamed (delta: i64, thread: u32, address: u64, size: U48) => allocate(delta, thread, address, size),
    MemFreeCallstack (delta: i64, thread: u32, address: u64) => free(delta, thread, address),
    MemFreeCallstackNamed (delta: i64, thread: u32, address: u64) => free(delta, thread, address),
    MemDiscard [since 74] (delta: i64, thread: u32, pool: u64) => Event::Memory(MemoryEvent::FreeAll { time: Serial(delta), thread, pool }),
    MemDiscardCallstack [since 74] (delta: i64, thread: u32, pool: u64) => Event::Memory(MemoryEvent::FreeAll { time: Serial(delta), thread, pool }),

    GpuZoneBegin (query: ThreadQuery, at: u64) => gpu_begin(query, Site::Address(at), StackSource::None),
    GpuZoneBeginCallstack (query: ThreadQuery, at: u64) => gpu_begin(query, Site::Address(at), StackSource::Thread),
    GpuZoneBeginAllocSrcLoc (query: ThreadQuery) => gpu_begin(query, Site::Staged, StackSource::None),
    GpuZoneBeginAllocSrcLocCallstack (query: ThreadQuery) => gpu_begin(query, Site::Staged, StackSource::Thread),
    GpuZoneEnd (query: ThreadQuery) => Event::Gpu(GpuEvent::End { query }),
    GpuZoneBeginSerial (query: SerialQuery, at: u64) => gpu_begin(query, Site::Address(at), StackSource::Serial),
    GpuZoneBeginCallstackSerial (query: SerialQuery, at: u64) => gpu_begin(query, Site::Address(at), StackSource::Serial),
    GpuZoneBeginAllocSrcLocSerial (query: SerialQuery) => gpu_begin(query, Site::Staged, StackSource::Serial),
    GpuZoneBeginAllocSrcLocCallstackSerial (query: SerialQuery) => gpu_begin(query, Site::Staged, StackSource::Serial),
    GpuZoneEndSerial (query: SerialQuery) => Event::Gpu(GpuEvent::End { query }),

    PlotDataInt (name: u64, delta: i64, value: i64) => plot_point(delta, name, value as f64),
    PlotDataFloat (name: u64, delta: i64, value: f32) => plot_point(delta, name, value.into()),
    PlotDataDouble (name: u64, delta: i64, value: f64) => plot_point(delta, name, value),
    ContextSwitch (delta: i64, old_thread: u32, new_thread: u32, cpu: u8, reason: i8, state: i8, _power_and_priorities: Since<74, [u8; 3]>) => {
        let switch = ContextSwitch { cpu, old_thread, new_thread, reason, state };
        Event::System(SystemEvent::Switch { time: System(delta), switch })
    },
    ThreadWakeup (delta: i64, thread: u32, cpu: Since<74, u8>, _priority_change: Since<74, [u8; 2]>) => {
        Event::System(SystemEvent::Wake { time: System(delta), thread, cpu })
    },
    GpuTime (difference: i64, query: u16, device: u8) => Event::Gpu(GpuEvent::Timestamp { difference, query, device }),
    GpuContextName (device: u8) => Event::Gpu(GpuEvent::Name { device }),
    GpuAnnotationName [since 76] (note: i64, device: u8) => Event::Gpu(GpuEvent::NameNote { note, device }),
    CallstackFrameSize (address: u64, functions: u8) => Event::Answer(Answer::Instruction { address, functions }),
    SymbolInformation (line: u32, address: u64) => Event::Answer(Answer::Symbol { address, line }),
    // These three never leave the client.
    ExternalNameMetadata () => Event::Ignored,
    SymbolCodeMetadata () => Event::Ignored,
    SourceCodeMetadata () => Event::Ignored,
    FiberEnter (delta: i64, name: u64, thread: u32, group: Since<69, i32>) => {
        Event::System(SystemEvent::EnterFiber { time: Thread(delta), thread, name, group })
    },
    FiberLeave (delta: i64, thread: u32) => Event::System(SystemEvent::LeaveFiber { time: Thread(delta), thread }),
    SectionEnter [since 82] (delta: i64, id: u32, category: u16) => Event::Section(SectionEvent::Enter { time: Thread(delta), id, category }),
    SectionLeave [since 82] (delta: i64, id: u32) => Event::Section(SectionEvent::Leave { time: Thread(delta), id }),
    SectionSetup [since 82] (category: u16) => Event::Section(SectionEvent::NameCategory(category)),

    Terminate () => Event::Terminate,
    KeepAlive () => Event::Ignored,
    ThreadContext (thread: u32) => Event::Thread(thread),
    GpuCalibration (ticks: i64, cpu_ticks: i64, elapsed: i64, device: u8) => {
        Event::Gpu(GpuEvent::Calibrate { time: Absolute(cpu_ticks), ticks, elapsed, device })
    },
    GpuTimeSync [since 66] (ticks: i64, cpu_ticks: i64, device: u8) => Event::Gpu(GpuEvent::Synchronize { time: Absolute(cpu_ticks), ticks, device }),
    // It only follows its report.
    Crash () => Event::Ignored,
    CrashReport (ticks: i64, text: u64) => Event::Log(LogEvent::Crash { time: Absolute(ticks), text }),
    ZoneValidation (id: u32) => Event::Zone(ZoneEvent::Id(id)),
    ZoneColor (color: Color) => Event::Zone(ZoneEvent::Color(color)),
    ZoneValue (value: u64) => Event::Zone(ZoneEvent::Value(value)),
    FrameMarkMsg (ticks: i64, name: u64) => Event::Frame(FrameEvent::Mark { time: Absolute(ticks), name }),
    FrameMarkMsgStart (ticks: i64, name: u64) => Event::Frame(FrameEvent::Start { time: Absolute(ticks), name }),
    FrameMarkMsgEnd (ticks: i64, name: u64) => Event::Frame(FrameEvent::End { time: Absolute(ticks), name }),
    FrameVsync (ticks: i64, display: u32) => Event::Frame(FrameEvent::Vsync { time: Absolute(ticks), display }),
    SourceLocation (name: u64, function: u64, file: u64, line: u32, color: Color) => {
        Event::Answer(Answer::Location(Location { name, function, file, line, color }))
    },
    LockAnnounce (id: u32, ticks: i64, location: u64, is_shared: bool) => {
        let kind = if is_shared { LockKind::ReaderWriter } else { LockKind::Mutex };
        Event::Lock(LockEvent::Create { time: Absolute(ticks), id, location, kind })
    },
    LockTerminate (id: u32, ticks: i64) => Event::Lock(LockEvent::Destroy { time: Absolute(ticks), id }),
    LockMark (thread: u32, id: u32, location: u64) => Event::Lock(LockEvent::Mark { id, thread, location }),
    MessageLiteral (ticks: i64, text: Literal) => message(ticks, Some(text.address), text.metadata, None, StackSource::None),
    MessageLiteralColor (ticks: i64, color: Color, text: Literal) => message(ticks, Some(text.address), text.metadata, Some(color), StackSource::None),
    MessageLiteralCallstack (ticks: i64, text: Literal) => message(ticks, Some(text.address), text.metadata, None, StackSource::Thread),
    MessageLiteralColorCallstack (ticks: i64, color: Color, text: Literal) => message(ticks, Some(text.address), text.metadata, Some(color), StackSource::Thread),
    GpuNewContext (cpu_ticks: i64, ticks: i64, bound_thread: u32, ns_per_tick: f32, device: u8, flags: u8, api: u8) => {
        let info = GpuInfo { bound_thread, calibrated: flags & 1 != 0, ns_per_tick, api };
        Event::Gpu(GpuEvent::Create { time: Absolute(cpu_ticks), ticks, device, info })
    },
    CallstackFrame (line: u32, symbol: u64, size: u32) => Event::Answer(Answer::Function { line, symbol, size }),
    SysTimeReport (ticks: i64, percent: f32) => Event::Plot(PlotEvent::CpuLoad { time: Absolute(ticks), percent }),
    SysPowerReport (ticks: i64, microjoules: u64, name: u64) => Event::Plot(PlotEvent::Energy { time: Absolute(ticks), name, microjoules }),
    TidToPid (thread: u64, process: u64) => Event::System(SystemEvent::Process { thread, process }),
    HwSampleCpuCycle (address: u64, ticks: i64) => hardware(ticks, Counter::Cycles, address),
    HwSampleInstructionRetired (address: u64, ticks: i64) => hardware(ticks, Counter::RetiredInstructions, address),
    HwSampleCacheReference (address: u64, ticks: i64) => hardware(ticks, Counter::CacheReferences, address),
    HwSampleCacheMiss (address: u64, ticks: i64) => hardware(ticks, Counter::CacheMisses, address),
    HwSampleBranchRetired (address: u64, ticks: i64) => hardware(ticks, Counter::RetiredBranches, address),
    HwSampleBranchMiss (address: u64, ticks: i64) => hardware(ticks, Counter::BranchMisses, address),
    PlotConfig (name: u64, format: u8, steps: bool, fill: bool, color: u32) => {
        let style = PlotStyle { format: plot_format(format), steps, fill, color };
        Event::Plot(PlotEvent::Style { name, style })
    },
    ParamSetup (_index: u32, _name: u64, _is_bool: u8, _value: i32) => Event::Log(LogEvent::Parameter),
    AckServerQueryNoop () => Event::Answer(Answer::Empty),
    AckSourceCodeNotAvailable (_id: u32) => Event::Answer(Answer::Empty),
    AckSymbolCodeNotAvailable () => Event::Answer(Answer::Empty),
    CpuTopology (package: u32, die: Since<69, u32>, core: u32, id: u32) => Event::System(SystemEvent::Cpu(Cpu { package, die, core, id })),

    SingleStringData (; text: U16AfterU8) => Event::Text(text),
    SecondStringData (; text: U16AfterU8) => Event::SecondText(text),
    SingleStringData8 [since 82] (; text: U8) => Event::Text(text),
    SecondStringData8 [since 82] (; text: U8) => Event::SecondText(text),
    MemNamePayload (name: u64) => Event::Memory(MemoryEvent::Pool(name)),
    ThreadGroupHint [since 69] (thread: u32, group: i32) => Event::Answer(Answer::ThreadGroup { thread, group }),
    GpuZoneAnnotation [since 76] (note: i64, value: f64, _thread: u32, query: u16, device: u8) => {
        Event::Gpu(GpuEvent::Note { note, value, query, device })
    },
    StringData (address: u64; text: U16) => Event::Answer(Answer::String { address, text }),
    ThreadName (thread: u64; name: U16) => Event::Answer(Answer::ThreadName { thread, name }),
    PlotName (address: u64; text: U16) => Event::Answer(Answer::String { address, text }),
    SourceLocationPayload (_address: u64; bytes: U16) => Event::Location(bytes),
    CallstackPayload (_address: u64; bytes: U16) => Event::Stack(StackEvent::Native(bytes.as_chunks().0)),
    CallstackAllocPayload (_address: u64; bytes: U16) => Event::Stack(StackEvent::Scripted(bytes)),
    FrameName (address: u64; text: U16) => Event::Answer(Answer::String { address, text }),
    FrameImageData (_address: u64; pixels: U32) => Event::Frame(FrameEvent::Pixels(pixels)),
    ExternalName (thread: u64; name: U16) => Event::Answer(Answer::ExternalProcessName { thread, name }),
    ExternalThreadName (thread: u64; name: U16) => Event::Answer(Answer::ExternalThreadName { thread, name }),
    SymbolCode (address: u64; code: U32) => Event::Answer(Answer::SymbolCode { address, code }),
    SourceCode (id: u64; content: U32) => Event::Answer(Answer::SourceFile { id, content }),
    FiberName (address: u64; name: U16) => Event::Answer(Answer::FiberName { address, name }),
}

/// The fields that all of a GPU zone's events start with, in a thread's queue.
struct ThreadQuery;
/// The same, in the shared queue.
struct SerialQuery;

impl Field for ThreadQuery {
    type Value = GpuQuery;

    fn read(reader: &mut Reader) -> Option<GpuQuery> {
        read_gpu_query(reader, Thread)
    }
}

impl Field for SerialQuery {
    type Value = GpuQuery;

    fn read(reader: &mut Reader) -> Option<GpuQuery> {
        read_gpu_query(reader, Serial)
    }
}

fn read_gpu_query(reader: &mut Reader, queue: fn(i64) -> Time) -> Option<GpuQuery> {
    let time = queue(reader.read::<i64>()?);
    let thread = reader.read::<u32>()?;
    let id = reader.read::<u16>()?;
    let device = reader.read::<u8>()?;
    Some(GpuQuery { time, thread, id, device })
}

#[inline(always)]
fn zone_begin(delta: i64, site: Site, stack: StackSource) -> Event<'static> {
    Event::Zone(ZoneEvent::Begin { time: Thread(delta), site, stack })
}

fn gpu_begin(query: GpuQuery, site: Site, stack: StackSource) -> Event<'static> {
    Event::Gpu(GpuEvent::Begin { query, site, stack })
}

fn message(
    ticks: i64,
    literal: Option<u64>,
    metadata: Option<u8>,
    color: Option<u32>,
    stack: StackSource,
) -> Event<'static> {
    let sender = match metadata.map(|bits| bits & 0xF) {
        None | Some(0) => Sender::Program,
        Some(_) => Sender::Profiler,
    };
    let severity = match metadata.map(|bits| bits >> 4) {
        Some(0) => Severity::Trace,
        Some(1) => Severity::Debug,
        Some(2) | None => Severity::Info,
        Some(3) => Severity::Warning,
        Some(4) => Severity::Error,
        Some(_) => Severity::Fatal,
    };
    let time = Absolute(ticks);
    Event::Log(LogEvent::Message(Message { time, literal, color, stack, sender, severity }))
}

fn running(delta: i64, thread: u32) -> Event<'static> {
    Event::Sample(SampleEvent::Running { time: System(delta), thread })
}

fn waiting(delta: i64, thread: u32) -> Event<'static> {
    Event::Sample(SampleEvent::Waiting { time: System(delta), thread })
}

fn hardware(ticks: i64, counter: Counter, address: u64) -> Event<'static> {
    Event::Sample(SampleEvent::Hardware { time: Absolute(ticks), counter, address })
}

fn lock_use(delta: i64, id: u32, thread: u32, action: LockAction) -> Event<'static> {
    Event::Lock(LockEvent::Use { time: Serial(delta), id, thread, action })
}

fn allocate(delta: i64, thread: u32, address: u64, size: u64) -> Event<'static> {
    Event::Memory(MemoryEvent::Allocate { time: Serial(delta), thread, address, size })
}

fn free(delta: i64, thread: u32, address: u64) -> Event<'static> {
    Event::Memory(MemoryEvent::Free { time: Serial(delta), thread, address })
}

fn plot_point(delta: i64, name: u64, value: f64) -> Event<'static> {
    Event::Plot(PlotEvent::Point { time: Thread(delta), name, value })
}

fn plot_format(number: u8) -> PlotFormat {
    match number {
        0 => PlotFormat::Number,
        1 => PlotFormat::Bytes,
        2 => PlotFormat::Percent,
        _ => PlotFormat::Watts,
    }
}
