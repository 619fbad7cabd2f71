//! One running program, whose events go into its feed.

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_builder::Run;
use tracy_trace::conventions::is_profiler_thread;

use super::space::AddressSpace;
use crate::event::{Event, Frame, Reading, Sample};
use crate::feed::{Counts, Feed};
use crate::linux::arch::Registers;
use crate::linux::procfs;
use crate::linux::symbols::{Lookup, Symbolizer};
use crate::linux::unwind::{Stack, walk};

/// Stands for all code that is in no file. Nothing can be mapped this low.
const UNKNOWN_CODE: Frame = Frame { address: 0x800, is_return: false };

pub struct Running {
    pub feed: Feed,
    pub(super) space: AddressSpace,
    /// Tells it from every other, though a process may run several in turn.
    key: u64,
    /// Whether its threads have other ids inside its PID namespace.
    has_own_ids: bool,
    threads: FxHashMap<u32, Thread>,
    /// Whether any has begun or ended since the last flush.
    have_threads_changed: bool,
    known_addresses: FxHashSet<u64>,
    counts: Counts,
    /// What is new since the last flush.
    bytes: Vec<u8>,
    lookups: Vec<Lookup>,
}

struct Thread {
    /// The id that the program sees.
    inner_id: u32,
    name: String,
    /// Of its last sample, outermost first.
    frames: Vec<Frame>,
}

impl Running {
    pub(super) fn new(key: u64, feed: Feed, space: AddressSpace) -> Self {
        let process = feed.program().process_id;
        Self {
            has_own_ids: procfs::inner_id(process).is_some_and(|inner| inner != process),
            feed,
            space,
            key,
            threads: FxHashMap::default(),
            have_threads_changed: false,
            known_addresses: FxHashSet::default(),
            bytes: Vec::new(),
            lookups: Vec::new(),
            counts: Counts::default(),
        }
    }

    pub fn add(&mut self, event: &Event) {
        event.encode(&mut self.bytes);
        self.counts.add(event);
    }

    fn thread(&mut self, id: u32) -> &mut Thread {
        self.threads.entry(id).or_insert_with(|| {
            self.have_threads_changed = true;
            let inner_id = self.has_own_ids.then(|| procfs::inner_id(id)).flatten().unwrap_or(id);
            Thread { inner_id, name: String::new(), frames: Vec::new() }
        })
    }

    pub fn thread_name(&self, id: u32) -> &str {
        self.threads.get(&id).map_or("", |thread| &thread.name)
    }

    pub fn name_thread(&mut self, id: u32, name: &str) {
        let thread = self.thread(id);
        if thread.name != name {
            thread.name = name.into();
            let thread = thread.inner_id;
            self.add(&Event::ThreadName { thread, name: name.into() });
        }
    }

    /// Returns whether it was the last.
    pub fn end_thread(&mut self, id: u32) -> bool {
        self.threads.remove(&id);
        self.have_threads_changed = true;
        self.threads.is_empty()
    }

    /// Forgets the threads that are not among these.
    pub fn keep_threads(&mut self, ids: &[u32]) {
        let count = self.threads.len();
        self.threads.retain(|id, _| ids.contains(id));
        self.have_threads_changed |= self.threads.len() < count;
    }

    /// Whether a thread's samples would be of any use.
    pub fn wants_samples(&self, id: u32) -> bool {
        !is_profiler_thread(self.thread_name(id)) && !self.feed.is_closed()
    }

    pub fn add_run(&mut self, id: u32, run: Run) {
        let thread = self.thread(id).inner_id;
        self.add(&Event::Ran { thread, run });
    }

    /// Adds a sample that stands for `count` periods.
    pub fn add_sample(
        &mut self,
        id: u32,
        time: i64,
        count: u32,
        registers: Registers,
        stack: &mut Stack,
    ) {
        let mut frames = Vec::new();
        let is_whole = walk(registers, stack, |address| self.space.code_at(address), &mut frames);
        let frames: Vec<_> = frames.into_iter().rev().map(|frame| self.in_trace(frame)).collect();
        let thread = self.thread(id);
        let shared = frames.iter().zip(&thread.frames).take_while(|(new, old)| new == old).count();
        let sample = Sample {
            thread: thread.inner_id,
            time,
            count,
            is_whole,
            shared: shared as u32,
            frames: frames[shared..].into(),
        };
        thread.frames = frames;
        self.add(&Event::Sample(sample));
    }

    /// The frame as the trace has it. One that is new is looked up at the next flush.
    fn in_trace(&mut self, frame: Frame) -> Frame {
        let file = self.space.file_at(frame.instruction());
        let moved = file.map_or(UNKNOWN_CODE, |file| Frame {
            address: frame.address.wrapping_sub(file.bias).wrapping_add(file.trace_bias),
            ..frame
        });
        if self.known_addresses.insert(moved.instruction()) {
            let file = file.map(|file| (file.module.elf.clone(), file.trace_bias));
            self.lookups.push(Lookup { address: moved.instruction(), file });
        }
        moved
    }

    pub(super) fn has_news(&self) -> bool {
        !self.bytes.is_empty()
    }

    /// Hands the new events to the feed, with `clocks` before them.
    pub(super) fn flush(&mut self, clocks: Reading, symbolizer: &Symbolizer) {
        let mut batch = Vec::with_capacity(self.bytes.len() + 64);
        Event::Clocks(clocks).encode(&mut batch);
        batch.append(&mut self.bytes);
        self.feed.append(&batch);
        self.feed.set_counts(self.counts);
        if std::mem::take(&mut self.have_threads_changed) {
            self.feed.set_threads(self.threads.values().map(|thread| thread.inner_id).collect());
        }
        if !self.lookups.is_empty() {
            symbolizer.describe(self.key, self.feed.clone(), std::mem::take(&mut self.lookups));
        }
    }

    pub(super) fn end(mut self, time: i64, clocks: Reading, symbolizer: &Symbolizer) {
        self.add(&Event::Ended(time));
        self.flush(clocks, symbolizer);
        self.feed.end(time);
        symbolizer.forget(self.key);
    }
}
