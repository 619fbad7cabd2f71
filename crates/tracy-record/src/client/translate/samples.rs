//! Sampled call stacks, and hardware counter samples.

use rustc_hash::FxHashMap;
use tracy_builder::{Builder, StackEntry, StackHandle, ThreadHandle};

use super::context::Context;
use super::stacks::StagedStack;
use crate::wire::event::{SampleEvent, Time};

#[derive(Default)]
pub struct Samples {
    /// Where a sample comes in two halves: each thread's last one, which may still get its other half.
    held: FxHashMap<ThreadHandle, Held>,
}

struct Sample {
    thread: ThreadHandle,
    time: i64,
    stack: StackHandle,
}

struct Held {
    sample: Sample,
    entries: Vec<StackEntry>,
}

impl Sample {
    /// The sample of the stack that was just sent, if there is one.
    fn new(
        context: &mut Context,
        staged: &mut StagedStack,
        time: Time,
        thread: u32,
    ) -> Option<Self> {
        let time = context.clock.advance(time);
        staged.mark_return_addresses();
        let stack = staged.intern(&mut context.builder);
        (!stack.is_none()).then(|| Self { thread: context.thread(thread), time, stack })
    }

    fn add_to(self, builder: &mut Builder) {
        builder.sample(self.thread, self.time, self.stack);
    }
}

impl Samples {
    pub fn take(&mut self, context: &mut Context, staged: &mut StagedStack, event: SampleEvent) {
        match event {
            SampleEvent::Running { time, thread } => {
                let Some(sample) = Sample::new(context, staged, time, thread) else { return };
                // Samples without a time all have the time 0, and are no halves of each other.
                if context.welcome.splits_samples && sample.time > 0 {
                    self.add_half(&mut context.builder, staged, sample);
                } else {
                    sample.add_to(&mut context.builder);
                }
            }
            SampleEvent::Waiting { time, thread } => {
                let Some(sample) = Sample::new(context, staged, time, thread) else { return };
                context.builder.wait_sample(sample.thread, sample.time, sample.stack);
            }
            SampleEvent::Hardware { time, counter, address } => {
                context.builder.hardware_sample(counter, address, context.clock.advance(time));
            }
        }
    }

    /// Two stacks of one thread with the same time are one sample: first the kernel's, then the program's.
    fn add_half(&mut self, builder: &mut Builder, staged: &mut StagedStack, mut sample: Sample) {
        match self.held.remove(&sample.thread) {
            Some(first) if first.sample.time == sample.time => {
                staged.push_callees(&first.entries);
                let whole = staged.intern(builder);
                if !whole.is_none() {
                    sample.stack = whole;
                }
                sample.add_to(builder);
            }
            earlier => {
                if let Some(earlier) = earlier {
                    earlier.sample.add_to(builder);
                }
                let entries = staged.entries().to_vec();
                self.held.insert(sample.thread, Held { sample, entries });
            }
        }
    }

    /// Adds the samples whose other half never came.
    pub fn finish(self, builder: &mut Builder) {
        self.held.into_values().for_each(|held| held.sample.add_to(builder));
    }
}
