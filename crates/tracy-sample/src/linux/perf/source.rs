//! From the kernel's records to the programs.

use std::io;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tracy_builder::Run;

use super::record::{Record, Task};
use super::rings::Rings;
use crate::clocks::now;
use crate::event::Event;
use crate::linux::procfs::{self, ThreadState};
use crate::linux::programs::Programs;
use crate::linux::source::Source;
use crate::linux::unwind::Stack;

/// A record may reach its ring this long after one with a later time has reached another.
const SETTLING_NS: i64 = 500_000;
/// A longer run is stored in parts, so that a journal has them.
const MAX_RUN_NS: i64 = 250_000_000;
/// Deep stacks and new code are read from the process, which goes on changing. For a while after either, polls
/// are frequent. Otherwise they are rare, since each may put the program off its CPU.
const URGENT_INTERVAL: Duration = Duration::from_millis(4);
const URGENT_NS: i64 = 100_000_000;
const ATTACH_TRIES: usize = 5;

pub struct Perf {
    rings: Rings,
    /// The process that we have attached to, and when, until it has been read from `/proc`.
    attached: Option<(u32, i64)>,
    state: State,
}

#[derive(Default)]
struct State {
    /// By thread.
    on_cpu: FxHashMap<u32, OnCpu>,
    /// When these processes called `exec`, and their names. Their executable is mapped next.
    starting: FxHashMap<u32, (i64, String)>,
    has_lost: bool,
    /// The records lost between some time in this drain and its end. Any program of that span may miss them.
    pending_loss: u64,
    /// Set by a loss, until all has been read again from `/proc`.
    is_out_of_date: bool,
    urgent_until: i64,
}

struct OnCpu {
    process: u32,
    cpu: u32,
    since: i64,
    /// Of its last record.
    last_seen: i64,
}

impl Perf {
    /// Without a process, it is for the children of this thread.
    pub fn open(process: Option<u32>, period_ns: i64) -> io::Result<Self> {
        let attached = process.map(|process| (process, now()));
        let rings = match process {
            Some(process) => attach(process, period_ns as u64)?,
            None => Rings::open(&[], period_ns as u64)?,
        };
        let state = State { urgent_until: now() + URGENT_NS, ..State::default() };
        Ok(Self { rings, attached, state })
    }

    fn drain(&mut self, programs: &mut Programs, until: i64, max_run_ns: i64) {
        if let Some((process, time)) = self.attached.take() {
            read_from_proc(programs, process, time);
        }
        let state = &mut self.state;
        self.rings.drain(until, |record, time, cpu, is_behind| {
            state.take(programs, record, time, cpu, is_behind);
        });
        let pending_loss = std::mem::take(&mut state.pending_loss);
        if pending_loss > 0 {
            state.note_loss(programs, pending_loss);
        }
        // Any record may be among those that were lost.
        if std::mem::take(&mut state.is_out_of_date) {
            programs
                .processes()
                .into_iter()
                .for_each(|process| read_from_proc(programs, process, until));
        }
        for (&thread, run) in
            state.on_cpu.iter_mut().filter(|(_, run)| until - run.since > max_run_ns)
        {
            run.end_at(programs, thread, until, false);
        }
    }
}

/// Each thread needs an event on each CPU.
fn attach(process: u32, period_ns: u64) -> io::Result<Rings> {
    // A thread that starts meanwhile may or may not have inherited them, so the only remedy is to start again.
    let mut tries = 1;
    loop {
        let threads = procfs::threads(process);
        if threads.is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let rings = Rings::open(&threads, period_ns)?;
        if tries == ATTACH_TRIES || procfs::threads(process).iter().all(|id| threads.contains(id)) {
            return Ok(rings);
        }
        tries += 1;
    }
}

impl Source for Perf {
    fn poll(&mut self, programs: &mut Programs) -> Duration {
        self.drain(programs, now() - SETTLING_NS, MAX_RUN_NS);
        let is_urgent = now() < self.state.urgent_until;
        if is_urgent { self.rings.interval.min(URGENT_INTERVAL) } else { self.rings.interval }
    }

    fn catch_up(&mut self, programs: &mut Programs) {
        self.drain(programs, now(), 0);
    }

    fn sees_kernel(&self) -> bool {
        self.rings.config.sees_kernel
    }
}

impl OnCpu {
    /// Stores the run so far, and goes on from there.
    fn end_at(&mut self, programs: &mut Programs, thread: u32, end: i64, then_waits: bool) {
        if let Some(running) = programs.get(self.process).filter(|_| end > self.since) {
            running
                .add_run(thread, Run { start: self.since, end, cpu: self.cpu as u8, then_waits });
        }
        self.since = self.since.max(end);
    }
}

impl State {
    fn take(
        &mut self,
        programs: &mut Programs,
        record: Record,
        time: i64,
        cpu: u32,
        is_behind: bool,
    ) {
        match record {
            Record::Sample { task, registers, stack } => {
                self.see(task, time, cpu);
                let is_unknown = programs.get(task.process).is_none()
                    && !self.starting.contains_key(&task.process);
                if is_unknown && self.has_lost {
                    read_from_proc(programs, task.process, time);
                }
                if let Some(running) =
                    programs.get(task.process).filter(|one| one.wants_samples(task.thread))
                {
                    // The longer ago the copy was taken, the less the rest of the stack has to do with it.
                    let live_thread = (!is_behind).then_some(task.thread);
                    let mut stack = Stack::new(registers.stack_pointer(), stack, live_thread);
                    running.add_sample(task.thread, time, 1, registers, &mut stack);
                    if stack.was_read_later() {
                        self.urgent_until = time + URGENT_NS;
                    }
                }
            }
            Record::Code { task, mapping } => {
                self.urgent_until = time + URGENT_NS;
                if mapping.inode != 0
                    && let Some((time, name)) = self.starting.remove(&task.process)
                {
                    programs
                        .start(task.process, &mapping.path, time)
                        .name_thread(task.thread, &name);
                }
                programs.map(task.process, task.thread, &mapping);
            }
            Record::Name { task, name, is_exec: true } => {
                // A thread that calls `exec` takes over the main thread's id.
                self.leave(programs, task.thread, time, false);
                self.on_cpu.retain(|_, run| run.process != task.process);
                self.end(programs, task.process, time);
                self.starting.insert(task.process, (time, name));
                self.see(task, time, cpu);
            }
            Record::Name { task, name, .. } => {
                if let Some(running) = programs.get(task.process) {
                    running.name_thread(task.thread, &name);
                }
            }
            Record::Fork { task, parent } => {
                let name = programs
                    .get(parent.process)
                    .map(|one| one.thread_name(parent.thread).to_owned());
                if task.process != parent.process {
                    programs.fork(parent.process, task.process, time);
                }
                if let Some(running) = programs.get(task.process) {
                    running.name_thread(task.thread, &name.unwrap_or_default());
                }
            }
            Record::Exit(task) => {
                self.leave(programs, task.thread, time, true);
                if programs.get(task.process).is_some_and(|running| running.end_thread(task.thread))
                {
                    self.end(programs, task.process, time);
                }
            }
            Record::SwitchIn(task) => {
                self.on_cpu.remove(&task.thread);
                self.see(task, time, cpu);
            }
            Record::SwitchOut { task, is_preempted } => {
                self.leave(programs, task.thread, time, !is_preempted)
            }
            // Even if all were counted before, this is where the gap ends.
            Record::Lost(count) => self.note_loss(programs, count),
            Record::LostAfter(count) => {
                self.pending_loss += count;
                self.has_lost |= count > 0;
            }
        }
    }

    fn end(&self, programs: &mut Programs, process: u32, time: i64) {
        if let Some(running) = programs.get(process).filter(|_| self.pending_loss > 0) {
            running.add(&Event::Lost(self.pending_loss));
        }
        programs.end(process, time);
    }

    /// Notes that a thread is on a CPU. It may have been since before we looked.
    fn see(&mut self, task: Task, time: i64, cpu: u32) {
        let new = OnCpu { process: task.process, cpu, since: time, last_seen: time };
        self.on_cpu.entry(task.thread).or_insert(new).last_seen = time;
    }

    fn leave(&mut self, programs: &mut Programs, thread: u32, time: i64, then_waits: bool) {
        if let Some(mut run) = self.on_cpu.remove(&thread) {
            run.end_at(programs, thread, time, then_waits);
        }
    }

    /// It may be any program's, and may have been the end of any run.
    fn note_loss(&mut self, programs: &mut Programs, count: u64) {
        self.has_lost = true;
        self.is_out_of_date = true;
        for (thread, mut run) in self.on_cpu.drain() {
            run.end_at(programs, thread, run.last_seen, false);
        }
        for process in programs.processes() {
            programs.get(process).into_iter().for_each(|running| running.add(&Event::Lost(count)));
        }
    }
}

/// For a process whose start, or some of whose records, we have not seen.
fn read_from_proc(programs: &mut Programs, process: u32, time: i64) {
    let Some(thread) = procfs::live_thread(process) else { return programs.end(process, time) };
    let Some(executable) = procfs::executable(thread) else { return };
    let name = executable.file_name().unwrap_or_default().to_string_lossy();
    if programs.get(process).is_none_or(|running| running.feed.program().name != name) {
        programs.start(process, &executable, time);
    }
    for mapping in procfs::mappings(thread).iter().filter(|mapping| mapping.is_code) {
        programs.map(process, thread, mapping);
    }
    let Some(running) = programs.get(process) else { return };
    let mut threads = procfs::threads(process);
    threads.retain(|&id| {
        let state = ThreadState::read(process, id).filter(|state| !state.has_exited());
        state.inspect(|state| running.name_thread(id, &state.name)).is_some()
    });
    running.keep_threads(&threads);
}
