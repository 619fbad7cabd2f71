//! What ran where: threads on CPUs, and fibers on threads.
//!
//! Context switches are seen for the whole machine, so threads go by their system ids here. Those of
//! other processes appear only on the CPUs.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use tracy_trace::List;
use tracy_trace::records::{
    CpuSpan, CpuTotals, ExternalName, RunSpan, ThreadLoad, ThreadProcess, ThreadSchedule,
};

use crate::sink::Sink;
use crate::spool::{Pair, RowId, Scratch, UpdatableSpool, row};
use crate::tables::strings::Strings;
use crate::tables::threads::Threads;
use crate::time::{NO_TIME, clamp_time, clip, reaches_into};

/// The `reason` of a fiber's spans.
const FIBER: i8 = 99;
const UNKNOWN: i8 = -1;
/// Tracy's numbers for what Linux says of a thread that leaves its CPU.
const NO_REASON: i8 = 100;
const RUNNABLE: i8 = 103;
const SLEEPING: i8 = 104;
const IDLE_THREAD: u32 = 0;
const CPUS: usize = 256;

/// A CPU stops running one thread and starts another.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct ContextSwitch {
    /// The CPU's number.
    pub cpu: u8,
    /// The id of the thread that stops, or 0 if the CPU was idle.
    pub old_thread: u32,
    /// The id of the thread that starts, or 0 if the CPU goes idle.
    pub new_thread: u32,
    /// Why the old thread stops, as Tracy numbers the reasons.
    pub reason: i8,
    /// The state that the old thread is left in, as Tracy numbers the states.
    pub state: i8,
}

/// A stretch in which a thread was on a CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Run {
    /// When it got the CPU.
    pub start: i64,
    /// When it left it.
    pub end: i64,
    /// The CPU's number.
    pub cpu: u8,
    /// Whether it then waited for something, and not just for its next turn.
    pub then_waits: bool,
}

row! {
    struct RunStart {
        wake: i64,
        time: i64,
        cpu: u8,
        waking_cpu: u8,
        /// The thread that runs the fiber, or 0.
        host_thread: u64,
    }
}

row! {
    struct RunEnd {
        time: i64,
        reason: i8,
        state: i8,
    }
}

row! {
    struct CpuStart {
        time: i64,
        /// A position in the external thread table.
        thread: u16,
    }
}

pub struct Scheduling {
    tasks: BTreeMap<u64, Task>,
    /// Grouped by thread id.
    run_spans: UpdatableSpool<RunStart, RunEnd>,
    cpus: Vec<CpuState>,
    /// Grouped by CPU. A span is updated with its end time.
    cpu_spans: UpdatableSpool<CpuStart, i64>,
    external_table: Vec<u64>,
    processes: BTreeMap<u64, u64>,
}

/// A thread of any process, or a fiber.
#[derive(Default)]
struct Task {
    span_count: u64,
    running: Option<OpenSpan>,
    woken: Option<Wakeup>,
    last_cpu: Option<u8>,
    load: ThreadLoad,
    /// Set once it has run on a CPU.
    external_position: Option<u16>,
    process_name: Option<Box<[u8]>>,
    thread_name: Option<Box<[u8]>>,
}

struct OpenSpan {
    row: RowId,
    start: i64,
}

struct Wakeup {
    time: i64,
    cpu: u8,
}

#[derive(Clone, Default)]
struct CpuState {
    span_count: u64,
    running: Option<RowId>,
}

impl Scheduling {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            tasks: BTreeMap::new(),
            run_spans: UpdatableSpool::new(scratch),
            cpus: vec![CpuState::default(); CPUS],
            cpu_spans: UpdatableSpool::new(scratch),
            external_table: vec![0],
            processes: BTreeMap::new(),
        }
    }

    pub fn set_process(&mut self, thread: u64, process: u64) {
        self.processes.entry(thread).or_insert(process);
    }

    pub fn name_process(&mut self, thread: u64, name: &[u8]) {
        self.tasks.entry(thread).and_modify(|task| task.process_name = Some(name.into()));
    }

    pub fn name_thread(&mut self, thread: u64, name: &[u8]) {
        self.tasks.entry(thread).and_modify(|task| task.thread_name = Some(name.into()));
    }

    pub fn wake(&mut self, thread: u32, time: i64, cpu: u8) {
        self.tasks.entry(thread.into()).or_default().woken = Some(Wakeup { time, cpu });
    }

    pub fn switch(&mut self, time: i64, switch: ContextSwitch) {
        let ContextSwitch { cpu, old_thread, new_thread, reason, state } = switch;
        self.leave_cpu(old_thread.into(), cpu, RunEnd { time, reason, state });
        if new_thread != IDLE_THREAD {
            self.enter_cpu(new_thread.into(), cpu, time);
        }
    }

    /// The CPUs get no span, since nothing is known of what else they ran.
    pub fn add_run(&mut self, thread: u64, run: Run) {
        self.start_running(thread, run.cpu, run.start);
        let state = if run.then_waits { SLEEPING } else { RUNNABLE };
        self.stop_running(thread, RunEnd { time: run.end, reason: NO_REASON, state });
    }

    pub fn add_run_span(&mut self, thread: u64, span: &RunSpan) {
        let [wake, start, end] = [span.wake, span.start, span.end]
            .map(|time| if time < 0 { NO_TIME } else { clamp_time(time) });
        let RunSpan { cpu, waking_cpu, host_thread, reason, state, .. } = *span;
        let span = Pair {
            start: RunStart { wake, time: start, cpu, waking_cpu, host_thread },
            end: RunEnd { time: end, reason, state },
        };
        self.tasks.entry(thread).or_default().add_span(thread, span, &mut self.run_spans);
    }

    pub fn add_cpu_span(&mut self, cpu: u8, thread: u64, start: i64, end: i64) {
        self.start_cpu_span(thread, cpu, start);
        self.end_cpu_span(cpu, end);
    }

    /// Cuts all spans to `range`.
    pub fn keep(&mut self, range: &Range<i64>, scratch: &Scratch) {
        let mut spans =
            std::mem::replace(&mut self.run_spans, UpdatableSpool::new(scratch)).into_rows();
        for (&id, task) in &mut self.tasks {
            task.span_count = 0;
            task.load = ThreadLoad::default();
            task.last_cpu = None;
            let all = std::iter::from_fn(|| spans.next_in(id as i64));
            clip_runs(all, range, |span| task.add_span(id, span, &mut self.run_spans));
        }
        let mut spans =
            std::mem::replace(&mut self.cpu_spans, UpdatableSpool::new(scratch)).into_rows();
        for (number, cpu) in (0..).zip(&mut self.cpus) {
            cpu.span_count = 0;
            while let Some(Pair { start, end }) = spans.next_in(number) {
                if reaches_into(range, start.time, end) {
                    self.cpu_spans.push(
                        number,
                        CpuStart { time: clip(range, start.time), ..start },
                        clip(range, end),
                    );
                    cpu.span_count += 1;
                }
            }
        }
    }

    pub fn has_switches(&self) -> bool {
        self.cpu_spans.len() > 0
    }

    fn start_running(&mut self, thread: u64, cpu: u8, time: i64) {
        self.start(thread, time, cpu, 0, UNKNOWN);
        let task = self.tasks.entry(thread).or_default();
        let has_migrated = task.last_cpu.replace(cpu).is_some_and(|last| last != cpu);
        task.load.migrations = task.load.migrations.saturating_add(has_migrated.into());
    }

    fn stop_running(&mut self, thread: u64, end: RunEnd) {
        if let Some(duration) = self.stop(thread, end) {
            let load = &mut self.tasks.entry(thread).or_default().load;
            load.running_time = load.running_time.saturating_add(duration);
            load.spans = load.spans.saturating_add(1);
        }
    }

    fn leave_cpu(&mut self, thread: u64, cpu: u8, end: RunEnd) {
        self.stop_running(thread, end);
        self.end_cpu_span(cpu, end.time);
    }

    fn end_cpu_span(&mut self, cpu: u8, time: i64) {
        if let Some(row) = self.cpus[usize::from(cpu)].running.take() {
            self.cpu_spans.update(cpu.into(), row, time);
        }
    }

    fn enter_cpu(&mut self, thread: u64, cpu: u8, time: i64) {
        self.start_running(thread, cpu, time);
        self.start_cpu_span(thread, cpu, time);
    }

    fn start_cpu_span(&mut self, thread: u64, cpu: u8, time: i64) {
        let task = self.tasks.entry(thread).or_default();
        let position = *task.external_position.get_or_insert_with(|| {
            let Ok(position) = u16::try_from(self.external_table.len()) else { return 0 };
            self.external_table.push(thread);
            position
        });
        let row = self.cpu_spans.push(cpu.into(), CpuStart { time, thread: position }, NO_TIME);
        let state = &mut self.cpus[usize::from(cpu)];
        state.span_count += 1;
        state.running = Some(row);
    }

    pub fn start_fiber(&mut self, fiber: u64, host_thread: u64, time: i64) {
        self.start(fiber, time, 0, host_thread, FIBER);
    }

    pub fn stop_fiber(&mut self, fiber: u64, time: i64) {
        self.stop(fiber, RunEnd { time, reason: FIBER, state: UNKNOWN });
    }

    fn start(&mut self, id: u64, time: i64, cpu: u8, host_thread: u64, reason: i8) {
        // The kernel drops switches under load, so the last span may still be open.
        self.stop(id, RunEnd { time, reason, state: UNKNOWN });
        let task = self.tasks.entry(id).or_default();
        let woken = task.woken.take().filter(|wakeup| wakeup.time <= time);
        let wakeup = woken.unwrap_or(Wakeup { time, cpu });
        let start = RunStart { wake: wakeup.time, time, cpu, waking_cpu: wakeup.cpu, host_thread };
        let end = RunEnd { time: NO_TIME, reason, state: UNKNOWN };
        let row = self.run_spans.push(id as i64, start, end);
        task.span_count += 1;
        task.running = Some(OpenSpan { row, start: time });
    }

    /// Returns how long the task ran, if it was running.
    fn stop(&mut self, id: u64, end: RunEnd) -> Option<i64> {
        let span = self.tasks.get_mut(&id)?.running.take()?;
        let time = end.time.max(span.start);
        self.run_spans.update(id as i64, span.row, RunEnd { time, ..end });
        Some(time - span.start)
    }

    /// Pools the names of all that ran on a CPU.
    pub fn name_records(&self, strings: &mut Strings) -> Vec<ExternalName> {
        const UNKNOWN_NAME: &[u8] = b"(unknown)";
        let mut records = Vec::new();
        for (&thread, task) in &self.tasks {
            if task.external_position.is_some() || task.process_name.is_some() {
                let process_key = strings.key(task.process_name.as_deref().unwrap_or(UNKNOWN_NAME));
                let thread_key = strings.key(task.thread_name.as_deref().unwrap_or(UNKNOWN_NAME));
                records.push(ExternalName { thread, process_key, thread_key });
            }
        }
        records
    }

    pub fn external_table(&self) -> Vec<u64> {
        self.external_table.clone()
    }

    pub fn write(self, threads: &Threads, out: &mut Sink) -> io::Result<()> {
        write_run_spans(&self.tasks, self.run_spans, threads, out)?;
        write_cpu_spans(&self.cpus, self.cpu_spans, out)?;
        let processes =
            self.processes.into_iter().map(|(thread, process)| ThreadProcess { thread, process });
        out.write_list(List::ThreadProcesses, processes)?;
        let loads = self.tasks.into_iter().map(|(thread, task)| ThreadLoad { thread, ..task.load });
        let loads: Vec<_> = loads.filter(|load| load.spans > 0).collect();
        out.write_list(List::ThreadLoads, loads)
    }
}

type Span = Pair<RunStart, RunEnd>;

impl Task {
    fn add_span(&mut self, id: u64, span: Span, spans: &mut UpdatableSpool<RunStart, RunEnd>) {
        let Pair { start, end } = span;
        spans.push(id as i64, start, end);
        self.span_count += 1;
        if end.reason != FIBER && start.time >= 0 && end.time >= start.time {
            let has_migrated =
                self.last_cpu.replace(start.cpu).is_some_and(|last| last != start.cpu);
            let load = &mut self.load;
            load.migrations = load.migrations.saturating_add(has_migrated.into());
            load.running_time = load.running_time.saturating_add(end.time - start.time);
            load.spans = load.spans.saturating_add(1);
        }
    }
}

/// Reports take a thread without spans, and the time after the last span, to be unknown. So a thread's nearest
/// span on either side stays, as an empty one at the edge.
fn clip_runs(spans: impl Iterator<Item = Span>, range: &Range<i64>, mut keep: impl FnMut(Span)) {
    let mut keep_clipped = |Pair { start, end }: Span| {
        let [wake, start_time, end_time] =
            [start.wake, start.time, end.time].map(|time| clip(range, time));
        if end.reason != FIBER || reaches_into(range, start.time, end.time) {
            keep(Pair {
                start: RunStart { wake, time: start_time, ..start },
                end: RunEnd { time: end_time, ..end },
            });
        }
    };
    let mut spans = spans.filter(|span| span.start.time != NO_TIME).peekable();
    while let Some(span) = spans.next() {
        if spans.peek().is_none_or(|next| next.start.time > range.start) {
            keep_clipped(span);
        }
        if span.start.time >= range.end {
            return;
        }
    }
}

fn write_run_spans(
    tasks: &BTreeMap<u64, Task>,
    spans: UpdatableSpool<RunStart, RunEnd>,
    threads: &Threads,
    out: &mut Sink,
) -> io::Result<()> {
    let is_ours = |&(&id, task): &(&u64, &Task)| task.span_count > 0 && threads.find(id).is_some();
    out.list(List::ThreadSchedules, tasks.iter().filter(is_ours).count() as u64)?;
    let mut spans = spans.into_rows();
    for (&thread, task) in tasks.iter().filter(is_ours) {
        out.write(ThreadSchedule { thread })?;
        out.list(List::RunSpans, task.span_count)?;
        while let Some(Pair { start, end }) = spans.next_in(thread as i64) {
            out.write(RunSpan {
                wake: start.wake,
                start: start.time,
                end: end.time,
                cpu: start.cpu,
                reason: end.reason,
                state: end.state,
                host_thread: start.host_thread,
                waking_cpu: start.waking_cpu,
            })?;
        }
    }
    Ok(())
}

fn write_cpu_spans(
    cpus: &[CpuState],
    spans: UpdatableSpool<CpuStart, i64>,
    out: &mut Sink,
) -> io::Result<()> {
    out.write(CpuTotals { spans: spans.len() })?;
    let mut spans = spans.into_rows();
    for (number, cpu) in (0..).zip(cpus) {
        out.list(List::CpuSpans, cpu.span_count)?;
        while let Some(Pair { start, end }) = spans.next_in(number) {
            out.write(CpuSpan { start: start.time, end, thread: start.thread })?;
        }
    }
    Ok(())
}
