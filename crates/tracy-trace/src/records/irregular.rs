//! Records whose encoding is more than their fields in order.

use super::regular::FrameFunction;
use crate::codec::{Field, Io, delta, items, length, sized_blob};
use crate::error::CodecResult;
use crate::{LocationId, StackId, StringId, StringRef};

/// A mutex or a reader-writer lock. Followed by its [`LockEvent`]s.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lock {
    pub id: u32,
    pub name: StringId,
    pub location: LocationId,
    pub shared: bool,
    pub valid: bool,
    pub created: i64,
    pub destroyed: i64,
    /// Whether the client may report a release after the next thread's acquire, as all did before 0.14.2.
    pub late_releases: bool,
    /// The thread behind each [`LockEvent::slot`].
    pub threads: Vec<u64>,
}

impl Field for Lock {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        self.id.transfer(io)?;
        self.name.transfer(io)?;
        self.location.transfer(io)?;
        self.shared.transfer(io)?;
        self.valid.transfer(io)?;
        self.created.transfer(io)?;
        self.destroyed.transfer(io)?;
        let threads = length::<u64>(self.threads.len(), io)?;
        if io.layout().wide_locks {
            self.late_releases.transfer(io)?;
        } else {
            self.late_releases = true;
        }
        io.clocks().cpu = self.created;
        items(&mut self.threads, threads, io)
    }
}

/// A thread's wait for, hold of or release of a lock.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LockEvent {
    pub time: i64,
    /// Where the program marked this use, or 0.
    pub location: LocationId,
    /// A position in [`Lock::threads`].
    pub slot: u16,
    /// One of this type's constants.
    pub kind: u8,
}

impl LockEvent {
    pub const WAIT: u8 = 0;
    pub const OBTAIN: u8 = 1;
    pub const RELEASE: u8 = 2;
    pub const WAIT_SHARED: u8 = 3;
    pub const OBTAIN_SHARED: u8 = 4;
    pub const RELEASE_SHARED: u8 = 5;
}

impl Field for LockEvent {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        delta(&mut self.time, io)?;
        self.location.transfer(io)?;
        if io.layout().wide_locks {
            self.slot.transfer(io)?;
        } else {
            self.slot = length::<u8>(self.slot.into(), io)? as u16;
        }
        self.kind.transfer(io)
    }
}

/// A line of the program's log. Exactly one thread lists its `key`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub key: u64,
    pub time: i64,
    pub text: StringRef,
    /// `0xAABBGGRR`.
    pub color: u32,
    pub stack: StackId,
    /// 0 the program, 1 the Tracy client.
    pub source: u8,
    /// 0 trace, 1 debug, 2 info, 3 warning, 4 error, 5 fatal.
    pub severity: u8,
}

impl Message {
    /// The severity of every message before 0.13.2.
    pub const INFO: u8 = 2;
}

impl Field for Message {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        self.key.transfer(io)?;
        delta(&mut self.time, io)?;
        self.text.transfer(io)?;
        self.color.transfer(io)?;
        self.stack.transfer(io)?;
        if !io.layout().message_severity {
            self.severity = Self::INFO;
            return Ok(());
        }
        self.source.transfer(io)?;
        self.severity.transfer(io)
    }
}

/// The functions behind one frame of a [`CallStack`](super::CallStack), inlined ones first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StackFrame {
    pub frame: u64,
    pub image: StringId,
    pub functions: Vec<FrameFunction>,
}

impl Field for StackFrame {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        self.frame.transfer(io)?;
        let functions = length::<u8>(self.functions.len(), io)?;
        self.image.transfer(io)?;
        items(&mut self.functions, functions, io)
    }
}

/// A screenshot: `width * height / 2` bytes of DXT1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrameImage {
    pub width: u16,
    pub height: u16,
    pub flip: u8,
    pub pixels: Vec<u8>,
}

impl Field for FrameImage {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        self.width.transfer(io)?;
        self.height.transfer(io)?;
        self.flip.transfer(io)?;
        sized_blob(&mut self.pixels, u64::from(self.width) * u64::from(self.height) / 2, io)
    }
}
