//! The hottest lines of the last moments, from a feed that is still growing.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::io::{self, BufRead};
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tracy_trace::conventions::is_profiler_thread;

use crate::event::{Event, Function, Instruction, Reader};
use crate::feed::Feed;
use crate::replay::is_installed;

/// A sample waits this long for its addresses to be looked up.
const LOOK_UP_NS: i64 = 100_000_000;
/// Parts of the paths of code that is compiled into a program, but is not its author's.
const THIRD_PARTY: [&str; 7] = [
    "/rustc/",
    "/rust/deps/",
    "/rustlib/",
    "/registry/src/",
    "/git/checkouts/",
    "/usr/include/",
    "/include/c++/",
];

/// A line of the user's, with the time in it and in the libraries that it calls. Where a stack has none, its innermost
/// function stands in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HotLine {
    /// The path as the compiler saw it, or that of a function's executable or library.
    pub file: String,
    /// Counted from 1; 0 for a function.
    pub line: u32,
    /// The function that it is in.
    pub function: String,
    /// The running time that its samples stand for.
    pub ns: u64,
}

/// Follows a feed.
pub struct RecentLines {
    feed: Feed,
    /// Absent before the head is read.
    offset: Option<u64>,
    /// By address, for the instructions that have a line of the user's.
    lines: FxHashMap<u64, Rc<Function>>,
    /// The same for all others.
    functions: FxHashMap<u64, Rc<Function>>,
    /// The addresses of each thread's last sample, outermost first. The profiler's threads have `None`.
    stacks: FxHashMap<u32, Option<Vec<u64>>>,
    /// Times, counts and addresses.
    waiting: VecDeque<(i64, u32, Vec<u64>)>,
    samples: VecDeque<(i64, u32, Rc<Function>)>,
}

impl RecentLines {
    /// One that has read nothing yet.
    pub fn new(feed: Feed) -> Self {
        Self {
            feed,
            offset: None,
            lines: FxHashMap::default(),
            functions: FxHashMap::default(),
            stacks: FxHashMap::default(),
            waiting: VecDeque::new(),
            samples: VecDeque::new(),
        }
    }

    /// The feed that it follows.
    pub fn feed(&self) -> &Feed {
        &self.feed
    }

    /// The lines of the last `span`, hottest first, and how long the program has run within that.
    pub fn hottest(&mut self, span: Duration) -> (Vec<HotLine>, Duration) {
        // After a failure, it begins again with the head.
        self.offset = self.read_new().ok();
        let end = self.feed.program().start_ns + self.feed.age().as_nanos() as i64 - LOOK_UP_NS;
        let start = (end - span.as_nanos() as i64).max(self.feed.program().start_ns);
        let due = self.waiting.iter().take_while(|(time, ..)| *time < end).count();
        for (time, count, stack) in self.waiting.drain(..due) {
            let line = stack.iter().rev().find_map(|address| self.lines.get(address));
            let line = line.or_else(|| self.functions.get(stack.last()?));
            self.samples.extend(line.map(|line| (time, count, line.clone())));
        }
        self.samples.retain(|(time, ..)| *time >= start);

        let mut sums = FxHashMap::<_, (&Function, u64)>::default();
        for (_, count, function) in &self.samples {
            sums.entry((
                &function.file,
                function.line,
                (function.line == 0).then_some(&function.name),
            ))
            .or_insert((function, 0))
            .1 += u64::from(*count);
        }
        let hot = |(function, count): (&Function, u64)| HotLine {
            file: function.file.clone(),
            line: function.line,
            function: function.name.clone(),
            ns: count * self.feed.program().period_ns as u64,
        };
        let mut lines: Vec<_> = sums.into_values().map(hot).collect();
        lines.sort_by_key(|line| (Reverse(line.ns), line.line));
        (lines, Duration::from_nanos((end - start).max(0) as u64))
    }

    /// Returns the offset that it has reached.
    fn read_new(&mut self) -> io::Result<u64> {
        let feed = self.feed.clone();
        let alive = feed.threads();
        let start = match self.offset {
            Some(offset) => offset,
            None => {
                let (head, start) = feed.head();
                self.waiting.clear();
                self.samples.clear();
                self.read(&head[..])?;
                start
            }
        };
        let known: Vec<u32> = self.stacks.keys().copied().collect();
        let length = self.read(feed.bytes_from(start))?;
        known.iter().filter(|id| !alive.contains(id)).for_each(|id| _ = self.stacks.remove(id));
        Ok(start + length)
    }

    fn read(&mut self, bytes: impl BufRead) -> io::Result<u64> {
        let mut events = Reader::new(bytes);
        while let Some(event) = events.next_event()? {
            match event {
                Event::ThreadName { thread, name } if is_profiler_thread(&name) => {
                    _ = self.stacks.insert(thread, None)
                }
                Event::Instruction(one) => self.add(one),
                Event::Sample(sample) => {
                    let Some(stack) = self.stacks.entry(sample.thread).or_insert(Some(Vec::new()))
                    else {
                        continue;
                    };
                    stack.truncate(sample.shared as usize);
                    stack.extend(sample.frames.iter().map(|frame| frame.instruction()));
                    self.waiting.push_back((sample.time, sample.count, stack.clone()));
                }
                _ => {}
            }
        }
        Ok(events.position)
    }

    fn add(&mut self, Instruction { address, image, mut functions }: Instruction) {
        let is_users = |function: &Function| {
            function.line > 0 && !THIRD_PARTY.iter().any(|part| function.file.contains(part))
        };
        match functions.iter().position(is_users).filter(|_| !is_installed(&image)) {
            Some(at) => self.lines.insert(address, Rc::new(functions.swap_remove(at))),
            None => {
                let name = functions.pop().unwrap_or_default().name;
                self.functions
                    .insert(address, Rc::new(Function { name, file: image, ..Function::default() }))
            }
        };
    }
}
