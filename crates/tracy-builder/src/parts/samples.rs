//! Sampled call stacks.

use std::io;

use tracy_trace::records::{Sample, WaitSample};
use tracy_trace::{List, StackId};

use crate::handles::{StackHandle, ThreadHandle};
use crate::sink::Sink;
use crate::spool::{Row, Rows, Scratch, Spool, row};
use crate::tables::threads::Threads;

row! {
    struct SampleRow sorted by (thread, time) {
        thread: u32,
        time: i64,
        stack: StackId,
        is_wait: bool,
    }
}

row! {
    /// A moment at which a thread got a CPU.
    struct SwitchRow sorted by (thread, time) {
        /// The system's id at first, since most threads are other programs'. In the end, a handle.
        thread: u32,
        time: i64,
    }
}

pub struct Samples {
    all: Spool<SampleRow>,
    waits: Spool<SampleRow>,
    /// Kept only where waits must be told by their time.
    switches: Option<Spool<SwitchRow>>,
    /// By thread.
    counts: Vec<Counts>,
}

#[derive(Default)]
struct Counts {
    all: u64,
    waits: u64,
    in_kernel: u64,
    latest: i64,
}

/// What some threads' samples come to.
#[derive(Default)]
pub struct SampleTotals {
    /// Without the waits.
    pub count: u64,
    pub latest: i64,
}

impl Samples {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            all: Spool::new(scratch),
            waits: Spool::new(scratch),
            switches: None,
            counts: Vec::new(),
        }
    }

    pub fn add_thread(&mut self) {
        self.counts.push(Counts::default());
    }

    pub fn clear(&mut self, scratch: &Scratch) {
        let counts = self.counts.iter().map(|_| Counts::default()).collect();
        *self = Self { counts, ..Self::new(scratch) };
    }

    pub fn count(&self) -> u64 {
        self.all.len()
    }

    pub fn totals(&self, threads: impl Iterator<Item = ThreadHandle>) -> SampleTotals {
        let mut totals = SampleTotals::default();
        for counts in threads.map(|thread| &self.counts[thread.index()]) {
            totals.count += counts.all - counts.waits;
            totals.latest = totals.latest.max(counts.latest);
        }
        totals
    }

    pub fn add(&mut self, thread: ThreadHandle, time: i64, stack: StackHandle) {
        self.push(SampleRow { thread: thread.0, time, stack: stack.id, is_wait: false }, stack);
    }

    /// The file lists such a sample twice.
    pub fn add_wait(&mut self, thread: ThreadHandle, time: i64, stack: StackHandle) {
        let row = SampleRow { thread: thread.0, time, stack: stack.id, is_wait: true };
        self.push_wait(row);
        self.push(row, stack);
    }

    fn push(&mut self, row: SampleRow, stack: StackHandle) {
        let counts = &mut self.counts[row.thread as usize];
        counts.all += 1;
        counts.in_kernel += u64::from(stack.is_in_kernel);
        counts.latest = counts.latest.max(row.time);
        self.all.push(row);
    }

    fn push_wait(&mut self, row: SampleRow) {
        self.counts[row.thread as usize].waits += 1;
        self.waits.push(row);
    }

    pub fn identify_waits(&mut self, scratch: &Scratch) {
        self.switches.get_or_insert_with(|| Spool::new(scratch));
    }

    pub fn note_switch_in(&mut self, thread_id: u32, time: i64) {
        // The time 0 stands for none.
        if let Some(switches) = self.switches.as_mut().filter(|_| time > 0) {
            switches.push(SwitchRow { thread: thread_id, time });
        }
    }

    /// Finds the waits among the samples. Either a sample or its switch can arrive first.
    pub fn finish(&mut self, threads: &Threads) {
        let Some(mut switches) = self.switches.take() else { return };
        for switch in switches.take_rows() {
            if let Some(thread) = threads.find(switch.thread.into()) {
                switches.push(SwitchRow { thread: thread.0, ..switch });
            }
        }
        let mut switches = switches.into_rows().map(|switch| switch.key()).peekable();
        for sample in self.all.take_rows() {
            while switches.next_if(|&switch| switch < sample.key()).is_some() {}
            if !sample.is_wait && switches.peek() == Some(&sample.key()) {
                self.push_wait(sample);
            }
            self.all.push(sample);
        }
    }

    pub fn by_thread(self) -> SamplesByThread {
        let Self { all, waits, counts, .. } = self;
        SamplesByThread { all: all.into_rows(), waits: waits.into_rows(), counts }
    }
}

pub struct SamplesByThread {
    all: Rows<SampleRow>,
    waits: Rows<SampleRow>,
    counts: Vec<Counts>,
}

impl SamplesByThread {
    pub fn in_kernel(&self, thread: ThreadHandle) -> u64 {
        self.counts[thread.index()].in_kernel
    }

    /// Threads must be written in order.
    pub fn write(&mut self, thread: ThreadHandle, out: &mut Sink) -> io::Result<()> {
        let counts = &self.counts[thread.index()];
        out.list(List::WaitSamples, counts.waits)?;
        while let Some(SampleRow { time, stack, .. }) = self.waits.next_in(thread.0.into()) {
            out.write(WaitSample { time, stack })?;
        }
        out.list(List::Samples, counts.all)?;
        while let Some(SampleRow { time, stack, .. }) = self.all.next_in(thread.0.into()) {
            out.write(Sample { time, stack })?;
        }
        Ok(())
    }
}
