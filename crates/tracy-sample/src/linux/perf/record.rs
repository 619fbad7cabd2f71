//! The records in a ring, for the attributes that `event` sets.

use std::ffi::CStr;

use perf_event_open_sys::bindings as sys;

use super::ring::Ring;
use crate::linux::arch::{PERF_ORDER, Registers};
use crate::linux::procfs::{Mapping, path_of};

pub const HEADER_BYTES: usize = 8;
/// Where a sample has its time. Every other record ends with its process, its thread and its time.
const SAMPLE_TIME_OFFSET: usize = 16;

#[derive(Clone, Copy)]
pub struct Task {
    pub process: u32,
    pub thread: u32,
}

#[allow(clippy::large_enum_variant, reason = "only one exists at a time")]
pub enum Record<'a> {
    /// `stack` starts at the stack pointer. It may end early, at a page that was never touched.
    Sample {
        task: Task,
        registers: Registers,
        stack: &'a [u8],
    },
    Code {
        task: Task,
        mapping: Mapping,
    },
    Name {
        task: Task,
        name: String,
        is_exec: bool,
    },
    Fork {
        task: Task,
        parent: Task,
    },
    Exit(Task),
    SwitchIn(Task),
    SwitchOut {
        task: Task,
        is_preempted: bool,
    },
    Lost(u64),
    /// Not from the kernel: a ring lost this many, at unknown times after the record that it just gave.
    LostAfter(u64),
}

/// The time and the size of a ring's next record.
pub fn next_in(ring: &Ring) -> Option<(i64, usize)> {
    let mut word = [0; 8];
    ring.peek(0, &mut word).then_some(())?;
    let (kind, _, size) = Fields(&word).header()?;
    let offset =
        if kind == sys::PERF_RECORD_SAMPLE { SAMPLE_TIME_OFFSET } else { size.checked_sub(8)? };
    ring.peek(offset, &mut word).then(|| (i64::from_ne_bytes(word), size))
}

/// Whether records may be missing before the next one: it tells of a loss, or there is none yet.
pub fn is_at_gap(ring: &Ring) -> bool {
    let mut word = [0; 8];
    !ring.peek(0, &mut word)
        || Fields(&word).header().is_some_and(|(kind, ..)| kind == sys::PERF_RECORD_LOST)
}

impl<'a> Record<'a> {
    /// `None` for one that is of no use.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        let (kind, flags, _) = fields.header()?;
        let has = |flag: u32| u32::from(flags) & flag != 0;
        Some(match kind {
            sys::PERF_RECORD_SAMPLE => return Self::sample(fields),
            sys::PERF_RECORD_MMAP2 => {
                Self::Code { task: fields.task()?, mapping: fields.mapping()? }
            }
            sys::PERF_RECORD_COMM => Self::Name {
                task: fields.task()?,
                name: String::from_utf8_lossy(fields.text()?).into(),
                is_exec: has(sys::PERF_RECORD_MISC_COMM_EXEC),
            },
            sys::PERF_RECORD_FORK | sys::PERF_RECORD_EXIT => {
                let [process, parent, thread, parent_thread] = [(); 4].map(|()| fields.u32());
                let task = Task { process: process?, thread: thread? };
                if kind == sys::PERF_RECORD_EXIT {
                    return Some(Self::Exit(task));
                }
                Self::Fork { task, parent: Task { process: parent?, thread: parent_thread? } }
            }
            sys::PERF_RECORD_SWITCH if has(sys::PERF_RECORD_MISC_SWITCH_OUT) => Self::SwitchOut {
                task: fields.task()?,
                is_preempted: has(sys::PERF_RECORD_MISC_SWITCH_OUT_PREEMPT),
            },
            sys::PERF_RECORD_SWITCH => Self::SwitchIn(fields.task()?),
            sys::PERF_RECORD_LOST => {
                let _event = fields.u64()?;
                Self::Lost(fields.u64()?)
            }
            _ => return None,
        })
    }

    fn sample(mut fields: Fields<'a>) -> Option<Self> {
        let task = fields.task()?;
        let _time = fields.u64()?;
        // A thread that is exiting has no registers.
        if fields.u64()? == u64::from(sys::PERF_SAMPLE_REGS_ABI_NONE) {
            return None;
        }
        let values = fields.take(8 * PERF_ORDER.len())?.as_chunks().0;
        let registers = Registers::new(&PERF_ORDER, values.iter().copied().map(u64::from_ne_bytes));
        let room = fields.u64()? as usize;
        let stack = fields.take(room)?;
        let used = if room == 0 { 0 } else { fields.u64()? as usize };
        Some(Self::Sample { task, registers, stack: stack.get(..used)? })
    }
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn u16(&mut self) -> Option<u16> {
        Some(u16::from_ne_bytes(self.take(2)?.try_into().ok()?))
    }

    fn u32(&mut self) -> Option<u32> {
        Some(u32::from_ne_bytes(self.take(4)?.try_into().ok()?))
    }

    fn u64(&mut self) -> Option<u64> {
        Some(u64::from_ne_bytes(self.take(8)?.try_into().ok()?))
    }

    /// The kind, the flags and the size.
    fn header(&mut self) -> Option<(u32, u16, usize)> {
        Some((self.u32()?, self.u16()?, self.u16()?.into()))
    }

    fn task(&mut self) -> Option<Task> {
        Some(Task { process: self.u32()?, thread: self.u32()? })
    }

    fn text(&self) -> Option<&'a [u8]> {
        Some(CStr::from_bytes_until_nul(self.0).ok()?.to_bytes())
    }

    fn mapping(&mut self) -> Option<Mapping> {
        let start = self.u64()?;
        let end = start.checked_add(self.u64()?)?;
        let file_offset = self.u64()?;
        let _device = self.u64()?;
        let inode = self.u64()?;
        let _generation_and_flags = self.take(16)?;
        let (path, is_deleted) = path_of(self.text()?);
        Some(Mapping { range: start..end, is_code: true, file_offset, inode, path, is_deleted })
    }
}
