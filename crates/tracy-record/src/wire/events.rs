//! Every kind of event, and its size in each protocol.
//!
//! An event is one byte for its kind, a fixed body, and for some kinds a length and that many bytes. The
//! byte is the kind's position among those that the protocol has. The names are those of the client's
//! `QueueType`, and a test holds the table against each client's header.

use super::Dialect;

/// The length field that follows an event's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    None,
    U8,
    U16,
    /// Lengths below 256 have the 8-bit form, so this one counts from there.
    U16From256,
    U32,
}

/// How one protocol sends one kind.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub kind: Kind,
    pub body: u8,
    pub tail: Tail,
}

macro_rules! events {
    ($($kind:ident $body:literal $(+ $tail:ident)? $([since $since:literal])? $((before $change:literal: $old:literal))?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($kind,)* }

        /// The shapes of a protocol's events, by their first byte.
        pub fn shapes(dialect: Dialect) -> Vec<Shape> {
            let mut shapes = Vec::new();
            $(if true $(&& dialect.protocol >= $since)? {
                let body = $(if dialect.protocol < $change { $old } else)? { $body };
                let tail = [$(Tail::$tail,)? Tail::None][0];
                let tail = if tail == Tail::U16From256 && !dialect.compact { Tail::U16 } else { tail };
                shapes.push(Shape { kind: Kind::$kind, body, tail });
            })*
            shapes
        }
    };
}

events! {
    ZoneText 0,
    ZoneName 0,
    Message 9 (before 82: 8),
    MessageColor 12 (before 82: 11),
    MessageCallstack 9 (before 82: 8),
    MessageColorCallstack 12 (before 82: 11),
    MessageAppInfo 8,
    ZoneBeginAllocSrcLoc 8,
    ZoneBeginAllocSrcLocCallstack 8,
    CallstackSerial 0,
    Callstack 0,
    CallstackAlloc 0,
    CallstackSample 12,
    CallstackSample32 8 [since 82],
    CallstackSample16 6 [since 82],
    CallstackSampleContextSwitch 12,
    CallstackSampleContextSwitch32 8 [since 82],
    CallstackSampleContextSwitch16 6 [since 82],
    FrameImage 9,
    ZoneBegin 16,
    ZoneBegin32 12 [since 82],
    ZoneBegin16 10 [since 82],
    ZoneBeginCallstack 16,
    ZoneBeginCallstack32 12 [since 82],
    ZoneBeginCallstack16 10 [since 82],
    ZoneEnd 8,
    ZoneEnd32 4 [since 82],
    ZoneEnd16 2 [since 82],
    LockWait 16,
    LockObtain 16,
    LockRelease 12,
    LockSharedWait 16,
    LockSharedObtain 16,
    LockSharedRelease 16,
    LockName 4,
    MemAlloc 26,
    MemAllocNamed 26,
    MemFree 20,
    MemFreeNamed 20,
    MemAllocCallstack 26,
    MemAllocCallstackNamed 26,
    MemFreeCallstack 20,
    MemFreeCallstackNamed 20,
    MemDiscard 20 [since 74],
    MemDiscardCallstack 20 [since 74],
    GpuZoneBegin 23,
    GpuZoneBeginCallstack 23,
    GpuZoneBeginAllocSrcLoc 15,
    GpuZoneBeginAllocSrcLocCallstack 15,
    GpuZoneEnd 15,
    GpuZoneBeginSerial 23,
    GpuZoneBeginCallstackSerial 23,
    GpuZoneBeginAllocSrcLocSerial 15,
    GpuZoneBeginAllocSrcLocCallstackSerial 15,
    GpuZoneEndSerial 15,
    PlotDataInt 24,
    PlotDataFloat 20,
    PlotDataDouble 24,
    ContextSwitch 22 (before 74: 19),
    ThreadWakeup 15 (before 74: 12),
    GpuTime 11,
    GpuContextName 1,
    GpuAnnotationName 9 [since 76],
    CallstackFrameSize 9,
    SymbolInformation 12,
    ExternalNameMetadata 0,
    SymbolCodeMetadata 0,
    SourceCodeMetadata 0,
    FiberEnter 24 (before 69: 20),
    FiberLeave 12,
    SectionEnter 14 [since 82],
    SectionLeave 12 [since 82],
    SectionSetup 2 [since 82],
    Terminate 0,
    KeepAlive 0,
    ThreadContext 4,
    GpuCalibration 25,
    GpuTimeSync 17,
    Crash 0,
    CrashReport 16,
    ZoneValidation 4,
    ZoneColor 3,
    ZoneValue 8,
    FrameMarkMsg 16,
    FrameMarkMsgStart 16,
    FrameMarkMsgEnd 16,
    FrameVsync 12,
    SourceLocation 31,
    LockAnnounce 21,
    LockTerminate 12,
    LockMark 16,
    MessageLiteral 16,
    MessageLiteralColor 19,
    MessageLiteralCallstack 16,
    MessageLiteralColorCallstack 19,
    GpuNewContext 27,
    CallstackFrame 16,
    SysTimeReport 12,
    SysPowerReport 24,
    TidToPid 16,
    HwSampleCpuCycle 16,
    HwSampleInstructionRetired 16,
    HwSampleCacheReference 16,
    HwSampleCacheMiss 16,
    HwSampleBranchRetired 16,
    HwSampleBranchMiss 16,
    PlotConfig 15,
    ParamSetup 17,
    AckServerQueryNoop 0,
    AckSourceCodeNotAvailable 4,
    AckSymbolCodeNotAvailable 0,
    CpuTopology 16 (before 69: 12),
    SingleStringData 0 + U16From256,
    SecondStringData 0 + U16From256,
    SingleStringData8 0 + U8 [since 82],
    SecondStringData8 0 + U8 [since 82],
    MemNamePayload 8,
    ThreadGroupHint 8 [since 69],
    GpuZoneAnnotation 23 [since 76],
    StringData 8 + U16,
    ThreadName 8 + U16,
    PlotName 8 + U16,
    SourceLocationPayload 8 + U16,
    CallstackPayload 8 + U16,
    CallstackAllocPayload 8 + U16,
    FrameName 8 + U16,
    FrameImageData 8 + U32,
    ExternalName 8 + U16,
    ExternalThreadName 8 + U16,
    SymbolCode 8 + U32,
    SourceCode 8 + U32,
    FiberName 8 + U16,
}

/// Where the 32-bit form of a time difference starts counting.
pub const FROM_16_BITS: i64 = 1 << 16;
/// Where the 64-bit form starts counting, unless it is negative.
pub const FROM_32_BITS: i64 = FROM_16_BITS + (1 << 32);

impl Shape {
    /// Splits the bytes after the kind into the event's body, its tail, and what follows it.
    #[inline(always)]
    pub fn split(self, bytes: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
        let (body, rest) = bytes.split_at_checked(self.body.into())?;
        let u16_length = || {
            rest.split_first_chunk()
                .map(|(length, rest)| (u16::from_le_bytes(*length).into(), rest))
        };
        let (length, rest): (usize, _) = match self.tail {
            Tail::None => return Some((body, &[], rest)),
            Tail::U8 => rest.split_first().map(|(&length, rest)| (length.into(), rest))?,
            Tail::U16 => u16_length()?,
            Tail::U16From256 => u16_length().map(|(length, rest)| (length + 256, rest))?,
            Tail::U32 => rest
                .split_first_chunk()
                .map(|(length, rest)| (u32::from_le_bytes(*length) as usize, rest))?,
        };
        let (tail, rest) = rest.split_at_checked(length)?;
        Some((body, tail, rest))
    }
}
