//! Sampled call stacks.

use std::io;

use tracy_trace::records::{Sample, WaitSample};
use tracy_trace::{List, StackId};

use crate::handles::{StackHandle, ThreadHandle};
use crate::sink::Sink;
use crate::spool::{Rows, Scratch, Spool, row};

row! {
    struct SampleRow sorted by (thread, time) {
        thread: u32,
        time: i64,
        stack: StackId,
    }
}

pub struct Samples {
    all: Spool<SampleRow>,
    waits: Spool<SampleRow>,
    /// By thread.
    counts: Vec<Counts>,
}

#[derive(Default)]
struct Counts {
    all: u64,
    waits: u64,
    in_kernel: u64,
}

impl Samples {
    pub fn new(scratch: &Scratch) -> Self {
        Self { all: Spool::new(scratch), waits: Spool::new(scratch), counts: Vec::new() }
    }

    pub fn add_thread(&mut self) {
        self.counts.push(Counts::default());
    }

    pub fn count(&self) -> u64 {
        self.all.len()
    }

    pub fn add(&mut self, thread: ThreadHandle, time: i64, stack: StackHandle) {
        let counts = &mut self.counts[thread.index()];
        counts.all += 1;
        counts.in_kernel += u64::from(stack.is_in_kernel);
        self.all.push(SampleRow { thread: thread.0, time, stack: stack.id });
    }

    /// The file lists such a sample twice.
    pub fn add_wait(&mut self, thread: ThreadHandle, time: i64, stack: StackHandle) {
        self.counts[thread.index()].waits += 1;
        self.waits.push(SampleRow { thread: thread.0, time, stack: stack.id });
        self.add(thread, time, stack);
    }

    pub fn by_thread(self) -> SamplesByThread {
        let Self { all, waits, counts } = self;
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
    pub fn write(&mut self, thread: ThreadHandle, out: &mut impl Sink) -> io::Result<()> {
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
