//! Adds a feed's samples and running times to a builder.

use std::io;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use tracy_builder::{Builder, MAX_STACK_DEPTH, Run, StackEntry, ThreadHandle};

use super::catalog::{Catalog, Detail};
use super::timeline::Timeline;
use crate::event::{Event, Frame, Program, Sample};
use crate::feed::Feed;

/// No sampler gives one more weight. It bounds the work that a damaged count can cause.
const MAX_COUNT: u32 = 10_000;

/// Of the program's own threads, within its run.
#[derive(Default)]
pub struct Totals {
    pub samples: u64,
    pub cut_short: u64,
    pub without_line: u64,
    pub without_function: u64,
    pub running_ns: u64,
    /// How long after the run's start the sampling began.
    pub late_ns: i64,
}

#[derive(Default)]
struct Thread {
    /// Of its last sample, outermost first.
    frames: Vec<Frame>,
    /// For each of those, the most that is known of it or of a frame further out.
    details: Vec<Detail>,
    last_run_end: i64,
    last_cpu: u8,
}

struct Adder<'a> {
    builder: &'a mut Builder,
    catalog: &'a Catalog,
    run: RangeInclusive<i64>,
    /// Whether the client has told when its threads ran.
    has_runs: bool,
    offset: i64,
    threads: FxHashMap<u32, Thread>,
    entries: Vec<StackEntry>,
    totals: Totals,
}

pub fn add(
    feed: &Feed,
    catalog: &Catalog,
    timeline: &Timeline,
    builder: &mut Builder,
) -> io::Result<Totals> {
    let program = feed.program();
    let is_own = matches!(timeline, Timeline::Own { .. });
    // A client's samples are better than none.
    if !catalog.sampled_threads.is_empty() || builder.sample_count() == 0 {
        builder.restart_sampling(program.period_ns);
    }
    let mut adder = Adder {
        has_runs: builder.has_context_switches(),
        run: builder.run_start().max(*timeline.run().start())..=*timeline.run().end(),
        builder,
        catalog,
        offset: timeline.offset(program, program.clocks),
        threads: FxHashMap::default(),
        entries: Vec::new(),
        totals: Totals::default(),
    };
    let start = adder.within_run(program.start_ns);
    adder.totals.late_ns = start.saturating_sub(*adder.run.start());
    let mut watched_until = program.start_ns;
    let mut last_reading = program.clocks;
    let mut events = feed.events();
    while let Some(event) = events.next_event()? {
        match event {
            Event::Clocks(reading) => {
                adder.offset = timeline.offset(program, reading);
                watched_until = reading.monotonic_ns;
                last_reading = reading;
                if is_own && !catalog.has_end {
                    adder.builder.extend_to(adder.within_run(reading.monotonic_ns));
                }
            }
            Event::Sample(sample) if !catalog.is_profilers(sample.thread) => {
                adder.add_sample(sample)
            }
            Event::Ran { thread, run } if !catalog.is_profilers(thread) => {
                adder.add_run(thread, run)
            }
            Event::Unseen(ns) => {
                adder.totals.running_ns = adder.totals.running_ns.saturating_add(ns)
            }
            Event::Ended(time) => {
                watched_until = time;
                if is_own {
                    adder.builder.program_ended_at(adder.within_run(time));
                }
            }
            _ => {}
        }
    }
    adder.mark_idle_threads(start, adder.within_run(watched_until));
    adder.name_scheduled_threads(program);
    for reading in [program.clocks, last_reading].into_iter().filter(|_| is_own) {
        adder.builder.anchor(&reading.anchor(reading.monotonic_ns.wrapping_add(adder.offset)));
    }
    Ok(adder.totals)
}

impl Adder<'_> {
    /// In the trace's time, and no later than the run's end.
    fn within_run(&self, time: i64) -> i64 {
        time.wrapping_add(self.offset).min(*self.run.end())
    }

    /// A client's name for a thread stays, since it can be longer than the kernel's.
    fn thread(&mut self, id: u32) -> ThreadHandle {
        self.builder.find_thread(id).unwrap_or_else(|| {
            let thread = self.builder.thread(id);
            let name = self.catalog.thread_name(id).map_or_else(|| id.to_string(), String::from);
            self.builder.set_thread_name(thread, name.as_bytes());
            thread
        })
    }

    fn add_sample(&mut self, sample: Sample) {
        let thread = self.threads.entry(sample.thread).or_default();
        thread.frames.truncate(sample.shared as usize);
        thread.details.truncate(sample.shared as usize);
        let mut detail = thread.details.last().copied().unwrap_or(Detail::Nothing);
        for &frame in sample.frames.iter().take(MAX_STACK_DEPTH - thread.frames.len()) {
            detail = detail.max(self.catalog.detail(frame.instruction()));
            thread.frames.push(frame);
            thread.details.push(detail);
        }
        let time = sample.time.wrapping_add(self.offset);
        if !self.run.contains(&time) || sample.count == 0 {
            return;
        }
        self.entries.clear();
        self.entries.extend(thread.frames.iter().rev().map(|frame| {
            let entry = StackEntry::at(frame.address);
            if frame.is_return { entry.as_return_address() } else { entry }
        }));
        let stack = self.builder.stack(&self.entries);
        let handle = self.thread(sample.thread);
        let count = sample.count.min(MAX_COUNT);
        for earlier in 0..count {
            // The time 0 stands for none.
            self.builder.sample(handle, time.saturating_sub(earlier.into()).max(1), stack);
        }
        let count_if = |condition: bool| if condition { u64::from(count) } else { 0 };
        self.totals.samples += u64::from(count);
        self.totals.cut_short += count_if(!sample.is_whole);
        self.totals.without_line += count_if(detail < Detail::Line);
        self.totals.without_function += count_if(detail < Detail::Function);
    }

    fn add_run(&mut self, id: u32, run: Run) {
        let [start, end] = [run.start, run.end].map(|time| time.wrapping_add(self.offset));
        let end = end.min(*self.run.end());
        let counted_ns = end.saturating_sub(start.max(*self.run.start()));
        self.totals.running_ns = self.totals.running_ns.saturating_add(counted_ns.max(0) as u64);
        // A file has room for only so many threads, so one that shows nothing else is left out.
        let is_shown =
            self.catalog.sampled_threads.contains(&id) || self.builder.find_thread(id).is_some();
        if self.has_runs || !is_shown {
            return;
        }
        let thread = self.threads.entry(id).or_default();
        // The offset may have changed since the thread's last run.
        let start = start.max(thread.last_run_end);
        if start < end {
            thread.last_run_end = end;
            thread.last_cpu = run.cpu;
            let handle = self.thread(id);
            self.builder.thread_ran(handle, Run { start, end, ..run });
        }
    }

    /// Reports take a thread without runs, and the time after the last run, to be unknown. Empty runs tell them
    /// that we were watching, and that the threads were waiting.
    fn mark_idle_threads(&mut self, start: i64, end: i64) {
        if self.has_runs || self.catalog.refusal.is_some() {
            return;
        }
        for id in self.catalog.threads().filter(|&id| !self.catalog.is_profilers(id)) {
            let Some(handle) = self.builder.find_thread(id) else { continue };
            let &mut Thread { last_run_end, last_cpu: cpu, .. } =
                self.threads.entry(id).or_default();
            let times = [(last_run_end == 0).then_some(start), Some(end)];
            for time in times.into_iter().flatten().filter(|&time| time > last_run_end) {
                self.builder
                    .thread_ran(handle, Run { start: time, end: time, cpu, then_waits: true });
            }
        }
    }

    /// Tracy's viewer takes the names in its list of running times from a table of its own.
    fn name_scheduled_threads(&mut self, program: &Program) {
        if self.has_runs {
            return;
        }
        for id in self.catalog.threads() {
            if let Some(name) = self.builder.find_thread(id).and(self.catalog.thread_name(id)) {
                self.builder.set_thread_process(id.into(), program.process_id.into());
                self.builder.set_external_process_name(id.into(), program.name.as_bytes());
                self.builder.set_external_thread_name(id.into(), name.as_bytes());
            }
        }
    }
}
