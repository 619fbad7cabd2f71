//! What events use to refer to threads, names, places and stacks. A handle is good only for the builder
//! that made it.

use tracy_trace::records::CallStack;
use tracy_trace::{LocationId, StackId, StringId};

/// A thread or a fiber.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadHandle(pub(crate) u32);

impl ThreadHandle {
    /// Threads are numbered from 0 in the order of their creation, so a source can keep a list by this.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The zone on this thread that begins with `tag`. See [`ZoneRef`].
    #[inline(always)]
    pub fn zone_tagged(self, tag: u32) -> ZoneRef {
        ZoneRef { thread: self, tag }
    }
}

/// An open zone: the innermost one on a thread that has a given tag.
///
/// A source that numbers its zones uses the numbers as tags, and the builder then notices zones that end
/// out of order. Any other source passes just the thread, which stands for the tag 0.
#[derive(Clone, Copy, Debug)]
pub struct ZoneRef {
    pub(crate) thread: ThreadHandle,
    pub(crate) tag: u32,
}

impl From<ThreadHandle> for ZoneRef {
    #[inline(always)]
    fn from(thread: ThreadHandle) -> Self {
        thread.zone_tagged(0)
    }
}

/// A name whose text may be given after its first use. Plots, frame sets and memory pools go by these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(crate) u64);

impl Label {
    /// Names the main frame set, the default memory pool and the plot of CPU load.
    pub const DEFAULT: Self = Self(0);
}

/// A name or a text in the trace's string pool.
#[derive(Clone, Copy, Debug)]
pub struct TextHandle(pub(crate) StringId);

/// A place in the source, with its texts as `T`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Location<T> {
    /// If it is empty or absent, zones go by their function.
    pub name: T,
    /// The enclosing function.
    pub function: T,
    /// The path as the compiler saw it.
    pub file: T,
    /// Counted from 1; 0 if unknown.
    pub line: u32,
    /// `0xBBGGRR`, or 0 for none.
    pub color: u32,
}

impl<'a> Location<&'a [u8]> {
    /// What its zones go by.
    pub fn zone_name(self) -> &'a [u8] {
        if self.name.is_empty() { self.function } else { self.name }
    }
}

/// A [`Location`] that the builder knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocationHandle {
    pub(crate) id: LocationId,
    /// Set when the table was full, so that `id` is just the call site. Each zone then carries the name.
    pub(crate) folded_name: Option<Box<[u8]>>,
}

impl LocationHandle {
    #[inline(always)]
    pub(crate) fn new(id: LocationId) -> Self {
        Self { id, folded_name: None }
    }

    /// Whether the location found no room, so that its zones are filed under their call site.
    pub fn is_folded(&self) -> bool {
        self.folded_name.is_some()
    }
}

/// One level of a call stack: an instruction, or a line of a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StackEntry(pub(crate) u64);

impl StackEntry {
    /// Marks a return address. It is never written to the file.
    const RETURN: u64 = 1 << 63;

    /// The instruction at `address`.
    pub fn at(address: u64) -> Self {
        Self(address & CallStack::ADDRESS_MASK)
    }

    /// The same address, as the place to which a call returns. Its time and its line are the call's.
    pub fn as_return_address(self) -> Self {
        if self.address().is_some() { Self(self.0 | Self::RETURN) } else { self }
    }

    pub(crate) fn is_return_address(self) -> bool {
        self.0 & Self::RETURN != 0
    }

    /// What the file holds for it.
    pub(crate) fn frame(self) -> u64 {
        self.0 & !Self::RETURN
    }

    /// The address whose line and functions describe it. A return address often belongs to the next line or
    /// even the next function, but the byte before it is part of the call.
    pub fn address_to_look_up(self) -> Option<u64> {
        Some(self.address()?.saturating_sub(self.is_return_address().into()))
    }

    /// The instruction's address, unless this is a line of a script.
    pub fn address(self) -> Option<u64> {
        // An address's top bits all equal the one below them, so the mask lost nothing.
        let address = ((self.0 << 2) as i64 >> 2) as u64;
        (self.0 & CallStack::SCRIPTED == 0).then_some(address)
    }

    /// Whether it lies in the upper half of the address space.
    pub fn is_in_kernel(self) -> bool {
        self.frame() >> 61 == 1
    }
}

/// A call stack. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StackHandle {
    pub(crate) id: StackId,
    /// Whether its innermost entry lies in the kernel.
    pub(crate) is_in_kernel: bool,
}

impl StackHandle {
    /// Whether it stands for no stack, because that was empty or did not fit the file.
    pub fn is_none(self) -> bool {
        self.id == StackId(0)
    }
}
