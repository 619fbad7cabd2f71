//! Builds a Tracy trace from events, in bounded memory.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! A file wants counts before contents and zones grouped by thread, while events come interleaved. The
//! [`Builder`] bridges the two, and is the only writer that knows the file's order. It knows nothing of
//! where events come from: a source speaks to it in nanoseconds since the trace's start, and in handles.
//!
//! - Events of different threads and kinds may come in any order. Those that pair up (zones, fibers, frames
//!   with ends, locks, memory and context switches) must keep their order within a thread, set, lock or pool.
//! - No event fails. One that makes no sense is left out and counted in a warning, so that Tracy's viewer can
//!   open what was built. A text or a file that is too long is cut, at the limits in `docs/reference/limits.md`.
//! - Zones, frames, plots, messages, allocations, samples and lock events wait in fixed buffers and unnamed
//!   files. Names, code addresses, and a few bytes for each distinct text and stack, thread, lock, section and
//!   frame image stay in memory.
//! - The trace lasts until the program's last activity. The profiler's own events never lengthen it.
//! - With [`Options::part`], it keeps a range of time and what reaches into it: zones are cut at the edges, and
//!   live allocations, held locks, open frames and each plot's last value stay.
//!
//! ```
//! use tracy_builder::{Builder, Coverage, Location, Options};
//! use tracy_trace::FileVersion;
//!
//! let mut builder = Builder::new(Options::new(b"game", FileVersion::NEWEST));
//! let thread = builder.thread(7);
//! builder.set_thread_name(thread, b"main");
//! let update = Location::<&[u8]> { function: b"update", file: b"game.rs", line: 12, ..Location::default() };
//! let update = builder.location(update);
//! builder.zone_begin(thread, 1_000, &update);
//! builder.zone_end(thread, 17_000);
//!
//! let trace = builder.finish(Coverage::ToProgramEnd);
//! assert!(trace.warnings.is_empty());
//! let mut file = Vec::new();
//! trace.save(&mut file)?;
//! # Ok::<(), std::io::Error>(())
//! ```

mod builder;
mod faults;
mod handles;
mod lock_uses;
mod options;
mod parts;
mod sink;
mod spool;
mod tables;
#[cfg(test)]
mod tests;
mod time;

pub use builder::{Builder, Coverage, Trace};
pub use faults::Fault;
pub use handles::{
    Label, Location, LocationHandle, StackEntry, StackHandle, TextHandle, ThreadHandle, ZoneRef,
};
pub use lock_uses::{LockAction, LockUses};
pub use options::Options;
pub use parts::gpu::{GpuEdge, GpuEvent, GpuHandle, GpuInfo, GpuZone};
pub use parts::hardware::Counter;
pub use parts::locks::{LockHandle, LockKind};
pub use parts::memory::MemoryEvent;
pub use parts::messages::{Message, MessageText, Sender, Severity};
pub use parts::plots::{PlotFormat, PlotName, PlotStyle};
pub use parts::scheduling::{ContextSwitch, Run};
pub use parts::topology::Cpu;
pub use parts::zones::PlainZones;
pub use tables::stacks::MAX_STACK_DEPTH;
pub use tables::symbols::{Function, InstructionHandle, Symbol};
pub use time::MAX_TIME;
