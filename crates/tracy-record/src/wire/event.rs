//! What a client can say, in a form that is the same for every protocol.
//!
//! Addresses are those of texts and locations in the client's process. The recorder asks for what is there.
//!
//! Journals hold events as `postcard` stores them, so the order of every variant and field here, and in the
//! builder's types that they use, is part of the journal's format. Add new variants at the end.

use serde::{Deserialize, Serialize};
use tracy_builder::{
    ContextSwitch, Counter, Cpu, GpuInfo, Location, LockAction, LockKind, PlotStyle, Sender,
    Severity,
};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Event<'a> {
    /// The events that follow come from this thread.
    Thread(u32),
    /// The text of the next event that has one.
    Text(&'a [u8]),
    /// Its second text.
    SecondText(&'a [u8]),
    /// The next event that has no location by address is at this one. See [`super::payload::location`].
    Location(&'a [u8]),
    Zone(ZoneEvent),
    #[serde(borrow)]
    Stack(StackEvent<'a>),
    Log(LogEvent),
    #[serde(borrow)]
    Frame(FrameEvent<'a>),
    Section(SectionEvent),
    Plot(PlotEvent),
    Lock(LockEvent),
    Memory(MemoryEvent),
    Gpu(GpuEvent),
    Sample(SampleEvent),
    System(SystemEvent),
    #[serde(borrow)]
    Answer(Answer<'a>),
    /// The program is ending. From here on the client only answers.
    Terminate,
    /// It says nothing that a trace keeps.
    Ignored,
}

/// A time in the client's ticks. Most are a difference from the previous time in the same queue.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Time {
    Absolute(i64),
    /// In the current thread's queue.
    Thread(i64),
    /// In the queue that all threads share.
    Serial(i64),
    /// In the system tracer's queue.
    System(i64),
}

/// Where a zone is in the source.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Site {
    Address(u64),
    /// At the last [`Event::Location`].
    Staged,
}

/// Which call stack belongs to an event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum StackSource {
    None,
    /// That of the current thread's last [`StackEvent::ForThread`].
    Thread,
    /// That of the last [`StackEvent::ForSerial`], if it is not yet used.
    Serial,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum ZoneEvent {
    /// The client's number for the zone that the thread's next zone event is about.
    Id(u32),
    Begin {
        time: Time,
        site: Site,
        stack: StackSource,
    },
    End {
        time: Time,
    },
    Text,
    Name,
    Color(u32),
    Value(u64),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum StackEvent<'a> {
    /// Return addresses, innermost first.
    Native(#[serde(borrow, with = "super::stored::addresses")] &'a [[u8; 8]]),
    /// For [`script_lines`](super::payload::script_lines). They go on top of a native stack just before.
    Scripted(&'a [u8]),
    /// The stack that was just sent belongs to the current thread's next event.
    ForThread,
    /// It belongs to the next event in the shared queue.
    ForSerial,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum LogEvent {
    Message(Message),
    AppInfo,
    /// A value that a live viewer could change.
    Parameter,
    Crash {
        time: Time,
        text: u64,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Message {
    pub time: Time,
    /// The address of the text. Without one, the text came just before.
    pub literal: Option<u64>,
    pub color: Option<u32>,
    pub stack: StackSource,
    pub sender: Sender,
    pub severity: Severity,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum FrameEvent<'a> {
    Mark {
        time: Time,
        name: u64,
    },
    Start {
        time: Time,
        name: u64,
    },
    End {
        time: Time,
        name: u64,
    },
    Vsync {
        time: Time,
        display: u32,
    },
    /// Those of the next image.
    Pixels(&'a [u8]),
    Image {
        frame: u32,
        width: u16,
        height: u16,
        flip: u8,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum SectionEvent {
    Enter { time: Time, id: u32, category: u16 },
    Leave { time: Time, id: u32 },
    NameCategory(u16),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum PlotEvent {
    Point {
        time: Time,
        name: u64,
        value: f64,
    },
    Style {
        name: u64,
        style: PlotStyle,
    },
    CpuLoad {
        time: Time,
        percent: f32,
    },
    /// The energy used since the last reading with this name.
    Energy {
        time: Time,
        name: u64,
        microjoules: u64,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum LockEvent {
    Create {
        time: Time,
        id: u32,
        location: u64,
        kind: LockKind,
    },
    Destroy {
        time: Time,
        id: u32,
    },
    Name {
        id: u32,
    },
    Use {
        time: Time,
        id: u32,
        thread: u32,
        action: LockAction,
    },
    /// An exclusive release names no thread.
    Release {
        time: Time,
        id: u32,
    },
    Mark {
        id: u32,
        thread: u32,
        location: u64,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum MemoryEvent {
    /// The name of the next event's pool.
    Pool(u64),
    Allocate {
        time: Time,
        thread: u32,
        address: u64,
        size: u64,
    },
    Free {
        time: Time,
        thread: u32,
        address: u64,
    },
    FreeAll {
        time: Time,
        thread: u32,
        pool: u64,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum GpuEvent {
    Create {
        time: Time,
        ticks: i64,
        device: u8,
        info: GpuInfo,
    },
    Name {
        device: u8,
    },
    Begin {
        query: GpuQuery,
        site: Site,
        stack: StackSource,
    },
    End {
        query: GpuQuery,
    },
    /// The device's time for a query, as a difference from the previous one of any device.
    Timestamp {
        difference: i64,
        query: u16,
        device: u8,
    },
    /// `elapsed` is the CPU's nanoseconds since the previous calibration.
    Calibrate {
        time: Time,
        ticks: i64,
        elapsed: i64,
        device: u8,
    },
    Synchronize {
        time: Time,
        ticks: i64,
        device: u8,
    },
    NameNote {
        note: i64,
        device: u8,
    },
    Note {
        note: i64,
        value: f64,
        query: u16,
        device: u8,
    },
}

/// The CPU asks a device to take its time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GpuQuery {
    pub time: Time,
    pub thread: u32,
    pub id: u16,
    pub device: u8,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum SampleEvent {
    /// The stack that was just sent is what a thread was running.
    Running {
        time: Time,
        thread: u32,
    },
    /// It was taken as the thread stopped running.
    Waiting {
        time: Time,
        thread: u32,
    },
    Hardware {
        time: Time,
        counter: Counter,
        address: u64,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum SystemEvent {
    Cpu(Cpu),
    Switch {
        time: Time,
        switch: ContextSwitch,
    },
    Wake {
        time: Time,
        thread: u32,
        cpu: u8,
    },
    Process {
        thread: u64,
        process: u64,
    },
    /// A fiber is known by the address of its name.
    EnterFiber {
        time: Time,
        thread: u32,
        name: u64,
        group: i32,
    },
    LeaveFiber {
        time: Time,
        thread: u32,
    },
}

/// An answer to a query, or a part of one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Answer<'a> {
    String {
        address: u64,
        text: &'a [u8],
    },
    ThreadName {
        thread: u64,
        name: &'a [u8],
    },
    /// May follow a thread's name.
    ThreadGroup {
        thread: u32,
        group: i32,
    },
    FiberName {
        address: u64,
        name: &'a [u8],
    },
    /// Precedes the name of the thread's process.
    ExternalThreadName {
        thread: u64,
        name: &'a [u8],
    },
    ExternalProcessName {
        thread: u64,
        name: &'a [u8],
    },
    /// It has no address: locations come in the order asked.
    Location(Location<u64>),
    /// The text is its image. That many [`Answer::Function`]s follow.
    Instruction {
        address: u64,
        functions: u8,
    },
    /// The texts are its name and its file.
    Function {
        line: u32,
        symbol: u64,
        size: u32,
    },
    /// The text is its file.
    Symbol {
        address: u64,
        line: u32,
    },
    SymbolCode {
        address: u64,
        code: &'a [u8],
    },
    SourceFile {
        id: u64,
        content: &'a [u8],
    },
    /// There is nothing to tell.
    Empty,
}
