//! Sampled call stacks, and hardware counter samples.

use std::collections::BTreeMap;
use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::records::{HardwareSampleTime, HardwareSamples, Sample, WaitSample};
use tracy_trace::{List, StackId};

use super::stacks::{Stacks, is_in_kernel};
use super::threads::Track;
use super::{Context, Out};
use crate::spool::{Rows, Scratch, Spool};
use crate::wire::welcome::Welcome;

const COUNTERS: usize = 6;

pub struct Samples {
    /// Twice the track (plus one for ordinary samples, which follow wait samples in the file), time, stack.
    rows: Spool<3>,
    /// By track, where a sample comes in two halves: one that may still get its other half.
    held: Option<FxHashMap<usize, Held>>,
    hardware: Hardware,
}

struct Held {
    time: i64,
    stack: StackId,
    frames: Vec<u8>,
}

pub struct Hardware {
    /// The address and the counter in one column, time.
    rows: Spool<2>,
    counts: BTreeMap<i64, [u64; COUNTERS]>,
}

impl Samples {
    pub fn new(scratch: &Scratch, welcome: &Welcome) -> Self {
        Self {
            rows: Spool::new(scratch),
            held: welcome.splits_samples.then(FxHashMap::default),
            hardware: Hardware { rows: Spool::new(scratch), counts: BTreeMap::new() },
        }
    }

    pub fn any(&self) -> bool {
        self.rows.len() > 0
    }

    /// Takes the stack that `stacks` has staged.
    pub fn add(
        &mut self,
        context: &mut Context,
        stacks: &mut Stacks,
        thread: u32,
        time: i64,
        is_wait: bool,
    ) {
        let stack = stacks.take_sampled(context);
        if stack.0 == 0 {
            return;
        }
        let track = context.thread_track(thread);
        if is_wait {
            context.threads.tracks[track].wait_samples += 1;
            self.rows.push([2 * track as i64, time, stack.0.into()]);
        }
        let Some(held) = self.held.as_mut().filter(|_| !is_wait) else {
            return self.file(context, track, time, stack, stacks.last());
        };
        match held.remove(&track) {
            Some(first) if first.time == time => {
                stacks.stage_inner(&first.frames);
                let whole = stacks.take(context);
                self.file(
                    context,
                    track,
                    time,
                    if whole.0 == 0 { stack } else { whole },
                    &first.frames,
                );
            }
            earlier => {
                held.insert(track, Held { time, stack, frames: stacks.last().to_vec() });
                earlier.into_iter().for_each(|alone| {
                    self.file(context, track, alone.time, alone.stack, &alone.frames)
                });
            }
        }
    }

    fn file(
        &mut self,
        context: &mut Context,
        track: usize,
        time: i64,
        stack: StackId,
        frames: &[u8],
    ) {
        let is_kernels =
            frames.first_chunk().is_some_and(|&top| is_in_kernel(u64::from_le_bytes(top)));
        context.threads.tracks[track].samples += 1;
        context.threads.tracks[track].kernel_samples += u64::from(is_kernels);
        self.rows.push([2 * track as i64 + 1, time, stack.0.into()]);
    }

    /// An address's top bits are all equal, so three of them make way for the counter.
    pub fn add_hardware(&mut self, counter: usize, address: u64, time: i64) {
        let shifted = (address << 3) as i64;
        self.hardware.counts.entry(shifted).or_default()[counter] += 1;
        self.hardware.rows.push([shifted | counter as i64, time]);
    }

    /// Files the samples whose other half never came.
    pub fn settle(&mut self, context: &mut Context) {
        for (track, alone) in self.held.take().into_iter().flatten() {
            self.file(context, track, alone.time, alone.stack, &alone.frames);
        }
    }

    pub fn into_parts(self) -> (SamplesByTrack, Hardware) {
        (SamplesByTrack(self.rows.into_rows()), self.hardware)
    }
}

pub struct SamplesByTrack(Rows<3>);

impl SamplesByTrack {
    /// Tracks must be written in order.
    pub fn write(&mut self, position: usize, track: &Track, out: &mut Out) -> io::Result<()> {
        out.list(List::WaitSamples, track.wait_samples)?;
        while let Some([_, time, stack]) = self.0.next_in(2 * position as i64) {
            out.write(WaitSample { time, stack: StackId(stack as u32) })?;
        }
        out.list(List::Samples, track.samples)?;
        while let Some([_, time, stack]) = self.0.next_in(2 * position as i64 + 1) {
            out.write(Sample { time, stack: StackId(stack as u32) })?;
        }
        Ok(())
    }
}

impl Hardware {
    pub fn write(self, out: &mut Out) -> io::Result<()> {
        let mut rows = self.rows.into_rows();
        out.list(List::HardwareSamples, self.counts.len() as u64)?;
        for (shifted, counts) in self.counts {
            out.write(HardwareSamples { address: (shifted >> 3) as u64 })?;
            for (counter, count) in (0..).zip(counts) {
                out.list(List::HardwareSampleTimes, count)?;
                while let Some([_, time]) = rows.next_in(shifted | counter) {
                    out.write(HardwareSampleTime { time })?;
                }
            }
        }
        Ok(())
    }
}
