//! A trace to copy from, and what a first reading has found in it.

use std::fs::File;
use std::io::Seek;
use std::ops::{ControlFlow, Range};

use rustc_hash::FxHashMap;
use tracy_builder::Options;
use tracy_trace::conventions::is_profiler_thread;
use tracy_trace::part::{ActiveThread, Part, Process, RunEnd};
use tracy_trace::records::{CallStack, FrameFunction, Header, ZoneEnd, ZoneStart};
use tracy_trace::{Error, FileVersion, List, Names, Record, StackId, Table, Visitor, Warning};

/// When a trace's run began and ended, as its report has it.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The time from which the report counts.
    pub origin: i64,
    /// Its end.
    pub end: RunEnd,
}

/// A trace that has been read once.
pub struct Input {
    file: File,
    pub(crate) run: Run,
    pub(crate) version: FileVersion,
    pub(crate) survey: Survey,
}

#[derive(Default)]
pub struct Survey {
    pub header: Header,
    pub part: Option<Part>,
    pub names: Names,
    /// The client's own, with which the main set opens.
    pub initial_marks: Vec<i64>,
    pub has_main_frames: bool,
    pub zone_count: u64,
    pub has_samples: bool,
    pub has_cpu_spans: bool,
    pub threads: Vec<Thread>,
    pub app_info: Vec<String>,
    pub script_lines: FxHashMap<u64, FrameFunction>,
    pub thread_processes: FxHashMap<u64, u64>,
    frame_set_count: usize,
    /// For each call stack, the end of its rows in `stack_frames`.
    stack_ends: Table<1>,
    stack_frames: Table<1>,
}

pub struct Thread {
    pub id: u64,
    pub is_fiber: bool,
    pub group: i32,
    /// Whether it has zones or samples.
    pub is_active: bool,
}

impl Input {
    /// Reads all of `file`.
    pub fn read(file: File, run: Run) -> Result<Self, Error> {
        let mut survey = Survey::default();
        (&file).rewind()?;
        let version = tracy_trace::read(&file, &mut survey)?;
        Ok(Self { file, run, version, survey })
    }

    /// When its run began and ended.
    pub fn run(&self) -> Run {
        self.run
    }

    /// The times that it is about.
    pub fn times(&self) -> Range<i64> {
        let Run { origin, end } = self.run;
        let (from, to) = self.survey.part.map_or((0, i64::MAX), |part| (part.from, part.to));
        origin.max(from)..end.time.min(to)
    }

    pub(crate) fn read_again(&self, visitor: &mut impl Visitor) -> Result<(), Error> {
        (&self.file).rewind()?;
        tracy_trace::read(&self.file, visitor).map(drop)
    }

    /// For a builder of the same file.
    pub(crate) fn options(&self) -> Options {
        // Builds between two releases wrote one version that we cannot.
        let version = if self.version == FileVersion(0, 13, 4) {
            FileVersion(0, 14, 0)
        } else {
            self.version
        };
        let marks = &self.survey.initial_marks;
        Options {
            header: self.survey.header.clone(),
            startup_end: marks.get(1).copied().unwrap_or(0),
            attached_at: marks.get(2).copied(),
            ..Options::new(b"", version)
        }
    }

    /// Its app-info entries of one kind.
    pub(crate) fn infos<T>(&self, parse: fn(&str) -> Option<T>) -> impl Iterator<Item = T> {
        self.survey.app_info.iter().filter_map(move |text| parse(text))
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.infos(Warning::from_app_info)
    }

    /// None, unless it is a merged trace.
    pub(crate) fn processes(&self) -> Vec<Process> {
        self.infos(Process::from_app_info).collect()
    }

    pub(crate) fn active_threads(&self) -> impl Iterator<Item = u64> {
        let own = self.survey.threads.iter().filter(|thread| thread.is_active);
        own.map(|thread| thread.id).chain(self.infos(ActiveThread::from_app_info).map(|one| one.0))
    }
}

impl Survey {
    pub fn initial_mark_count(&self) -> usize {
        2 + usize::from(self.header.on_demand)
    }

    pub fn stack_count(&self) -> usize {
        self.stack_ends.count() as usize
    }

    /// Innermost first.
    pub fn stack(&self, id: StackId) -> impl Iterator<Item = u64> {
        let end_of = |id: u32| {
            let row =
                id.checked_sub(1).and_then(|position| self.stack_ends.get(position.into()).ok());
            row.map_or(0, |[end]| end as u64)
        };
        let rows = end_of(id.0.saturating_sub(1))..end_of(id.0);
        rows.map_while(|row| self.stack_frames.get(row).ok()).map(|[frame]| frame as u64)
    }
}

impl Visitor for Survey {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.names.observe(&record);
        match record {
            Record::Header(header) => {
                self.header = *header;
                self.part = Part::take_from(&mut self.header);
            }
            Record::FrameSet(_) => self.frame_set_count += 1,
            Record::Frame(frame) if self.frame_set_count == 1 => {
                if self.initial_marks.len() < self.initial_mark_count() {
                    self.initial_marks.push(frame.start);
                } else {
                    self.has_main_frames = true;
                }
            }
            Record::ZoneTotals(totals) => self.zone_count = totals.zones,
            Record::Thread(thread) => self.threads.push(Thread {
                id: thread.id,
                is_fiber: thread.fiber,
                group: thread.group,
                is_active: thread.zones > 0,
            }),
            Record::List(List::Samples, 1..) => {
                self.has_samples = true;
                if let Some(thread) = self.threads.last_mut() {
                    thread.is_active |= !is_profiler_thread(&self.names.thread(thread.id));
                }
            }
            Record::CallStack(stack) => {
                stack.frames.iter().for_each(|&frame| self.stack_frames.push([frame as i64]));
                self.stack_ends.push([self.stack_frames.count() as i64]);
            }
            Record::StackFrame(frame) if frame.frame & CallStack::SCRIPTED != 0 => {
                self.script_lines
                    .extend(frame.functions.first().map(|line| (frame.frame, line.clone())));
            }
            Record::AppInfo(info) => {
                self.app_info.extend(self.names.text(info.text).map(String::from))
            }
            Record::CpuTotals(totals) => self.has_cpu_spans = totals.spans > 0,
            Record::ThreadProcess(one) => _ = self.thread_processes.insert(one.thread, one.process),
            _ => {}
        }
        ControlFlow::Continue(())
    }

    #[inline]
    fn zone_start(&mut self, _: ZoneStart) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    #[inline]
    fn zone_end(&mut self, _: ZoneEnd) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
