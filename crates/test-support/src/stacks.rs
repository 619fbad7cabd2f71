//! A trace's samples, each with its whole stack.

use std::collections::HashMap;

use tracy_trace::Record;
use tracy_trace::records::FrameFunction;

use crate::contents::Contents;

/// One sample.
#[derive(Debug)]
pub struct SampledStack {
    /// Its thread's name.
    pub thread: String,
    /// In the trace's time.
    pub time: i64,
    /// Each function and its line, innermost first, with the inlined ones.
    pub calls: Vec<(String, u32)>,
}

impl SampledStack {
    /// Whether it starts where glibc starts a process or a thread.
    pub fn is_whole(&self) -> bool {
        // Without glibc's own symbols, that is below `start_thread` with no name.
        let starts =
            ["_start", "clone", "clone3", "__clone", "__clone3", "thread_start", "[libc.so.6]"];
        self.calls.len() > 2
            && self.calls.last().is_some_and(|(name, _)| starts.contains(&name.as_str()))
    }

    /// Whether this function is in it.
    pub fn has(&self, function: &str) -> bool {
        self.calls.iter().any(|(name, _)| name == function)
    }
}

/// Every sample of a trace.
pub fn sampled_stacks(trace: &Contents) -> Vec<SampledStack> {
    let mut stacks = Vec::new();
    let mut frames = HashMap::new();
    let mut samples = Vec::new();
    let mut thread = 0;
    for record in &trace.records {
        match record {
            Record::Thread(next) => thread = next.id,
            Record::Sample(sample) => samples.push((thread, sample)),
            Record::CallStack(stack) => stacks.push(&stack.frames),
            Record::StackFrame(frame) => _ = frames.insert(frame.frame, &frame.functions),
            _ => {}
        }
    }
    let call = |function: &FrameFunction| {
        (trace.names.text(function.name).unwrap_or_default().into(), function.line)
    };
    let describe = |(thread, sample): (u64, &tracy_trace::records::Sample)| SampledStack {
        thread: trace.names.thread(thread).into(),
        time: sample.time,
        calls: (stacks[sample.stack.0 as usize - 1].iter())
            .filter_map(|frame| frames.get(frame))
            .flat_map(|functions| functions.iter().map(call))
            .collect(),
    };
    samples.into_iter().map(describe).collect()
}
