//! Looking at one process, and sampling those of its threads that are running.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

#[cfg(target_arch = "aarch64")]
use super::calls_aarch64 as calls;
#[cfg(target_arch = "x86_64")]
use super::calls_x86_64 as calls;
use super::interrupted::Activity;
use super::ledger::Ledger;
use super::process_clock;
use super::thread::{Account, Usage};
use super::tracee::{State, Stop, Tracee};
use crate::clocks::now;
use crate::event::Event;
use crate::linux::arch::{PTRACE_ORDER, Registers};
use crate::linux::procfs::{self, Mapping, ThreadState};
use crate::linux::programs::Programs;
use crate::linux::unwind::Stack;

/// A thread that is on another CPU stops within this time, and sleeping would take longer.
const SPIN_NS: i64 = 40_000;
/// One that takes longer waits for a disk or for its turn, and is left for later.
const STOP_TIMEOUT_NS: i64 = 20_000_000;
/// A larger stack is unwound while the thread is stopped, which reads only what is needed.
const MAX_COPY_BYTES: u64 = 64 << 10;
/// A thread that has run less than this since it slept has only just been woken.
const WAKING_NS: i64 = 50_000;
/// One that had been off its CPU for this long was not put off it by us. Threads often give way in a system call.
const YIELDED_NS: i64 = 300_000;
/// Reading the mappings takes at most one part in this many of the time.
const MAPS_COST_FACTOR: i64 = 20;
/// Attaching also fails to a thread that is just exiting.
const MAX_REFUSALS: u32 = 3;

const DEBUGGER: &str = "A debugger is attached to it, and a thread can have only one tracer. Detach it, or \
                        allow `perf_event_open`.";
const HIDDEN: &str = "`ptrace` is refused for it, as for a program that is setuid or not dumpable. Run the \
                      command as root, or allow `perf_event_open`.";
const NOT_64_BIT: &str =
    "It is a 32-bit program, which is not sampled through `ptrace`. Allow `perf_event_open`.";

pub struct Process {
    id: u32,
    period_ns: i64,
    /// Only our own child has one. It stands in for `executable` if the process is gone before the first look.
    command: Option<PathBuf>,
    /// When it was last looked at, or began.
    last_look: i64,
    executable: Option<PathBuf>,
    mappings: Vec<Mapping>,
    next_maps_reading: i64,
    ledger: Ledger,
    /// Whether the main thread ended while we were attached. It cannot be collected before the others.
    holds_main_thread: bool,
    /// One that has not stopped in time. We attach to no other meanwhile: if a third called `exec`, that would
    /// wait for us to collect this one, and we would wait for the `exec`.
    attached: Option<Attached>,
    longest_stop_ns: i64,
}

struct Attached {
    tracee: Tracee,
    memory: File,
    cpu: u8,
    since: i64,
    usage_before: Usage,
}

impl Process {
    /// For one that has only just started, so that all of its time counts. Our own child has a `command`.
    pub fn started(id: u32, period_ns: i64, command: Option<PathBuf>) -> Self {
        Self {
            id,
            period_ns,
            command,
            last_look: now() - Usage::read(id, id).map_or(0, |usage| usage.running_ns),
            executable: None,
            mappings: Vec::new(),
            next_maps_reading: 0,
            ledger: Ledger::default(),
            holds_main_thread: false,
            attached: None,
            longest_stop_ns: 0,
        }
    }

    pub fn running_already(id: u32, period_ns: i64) -> Self {
        let time = now();
        Self {
            last_look: time,
            ledger: Ledger::starting_at(id, time),
            ..Self::started(id, period_ns, None)
        }
    }

    /// Whether someone else in this process collects its exit status.
    fn is_our_child(&self) -> bool {
        self.command.is_some()
    }

    pub fn is_attached(&self) -> bool {
        self.attached.is_some()
    }

    /// The longest that we have kept a thread stopped since the last call.
    pub fn take_longest_stop(&mut self) -> i64 {
        std::mem::take(&mut self.longest_stop_ns)
    }

    /// How many were running at the last look.
    pub fn running_threads(&self) -> i64 {
        self.ledger.threads.values().filter(|account| account.was_running).count() as i64
    }

    /// Returns whether it still runs.
    pub fn look(&mut self, programs: &mut Programs) -> bool {
        self.finish_sample(programs, 0);
        let Some(live_thread) = procfs::live_thread(self.id) else {
            return self.end(programs);
        };
        self.follow_exec(programs, live_thread);
        let ids = procfs::threads(self.id);
        let total_ns = process_clock::running_ns(self.id).unwrap_or(0);
        let started = now();
        for &thread in &ids {
            if self.attached.is_none() {
                self.look_at_thread(programs, thread);
            }
        }
        // Until then, some threads have not been looked at.
        if let Some(running) = programs.get(self.id).filter(|_| self.attached.is_none()) {
            self.ledger.close_ended(running, &ids, total_ns, started);
        }
        self.last_look = started;
        true
    }

    /// Returns whether a thread is still to be collected.
    fn end(&mut self, programs: &mut Programs) -> bool {
        if let Some(command) = self.command.as_ref().filter(|_| self.executable.is_none()) {
            programs.start(self.id, command, self.last_look);
        }
        programs.end(self.id, now());
        if self.holds_main_thread && !self.is_our_child() {
            match Tracee(self.id).state() {
                State::Running => return true,
                _ => Tracee(self.id).collect(),
            }
        }
        self.attached.is_some()
    }

    fn follow_exec(&mut self, programs: &mut Programs, thread: u32) {
        // That of a process that is not dumpable is hidden, so it keeps the last one, or goes by its name.
        let name = || ThreadState::read(self.id, thread).map(|state| state.name.into());
        let executable =
            procfs::executable(thread).or_else(|| self.executable.clone()).or_else(name);
        if let Some(path) = executable.as_ref().filter(|_| executable != self.executable) {
            programs.start(self.id, path, self.last_look);
            self.executable = executable;
            self.mappings.clear();
            self.next_maps_reading = 0;
        }
    }

    fn look_at_thread(&mut self, programs: &mut Programs, thread: u32) -> Option<()> {
        let usage = Usage::read(self.id, thread)?;
        let time = now();
        let account = self
            .ledger
            .threads
            .entry(thread)
            .or_insert_with(|| Account::new(Usage::default(), self.last_look));
        if programs.get(self.id)?.thread_name(thread).is_empty() {
            programs.get(self.id)?.name_thread(thread, &ThreadState::read(self.id, thread)?.name);
        }
        // It is asleep or waits for its turn. Stopping it again before that might keep it from ever running.
        if usage == account.settled {
            account.settle(usage, time, false, 0);
            return None;
        }
        let state = ThreadState::read(self.id, thread)?;
        let running = programs.get(self.id)?;
        running.name_thread(thread, &state.name);
        // A child that is on its way to `exec` is left alone, since a setuid program would get no rights.
        let is_young = usage.running_ns < self.period_ns / 2;
        if state.letter != 'R' || state.is_exiting || !running.wants_samples(thread) {
            running.add_run(thread, account.settle(usage, time, false, state.cpu)?);
        } else if !is_young && let Err(reason) = self.interrupt(programs, thread, state.cpu, usage)
        {
            let account = self.ledger.threads.get_mut(&thread)?;
            account.refusals += 1;
            let running = programs.get(self.id)?;
            if account.refusals == MAX_REFUSALS {
                running.add(&Event::Refused(reason.into()));
            }
            running.add_run(thread, account.settle(usage, time, true, state.cpu)?);
            account.take_periods(self.period_ns);
        }
        Some(())
    }

    /// An error says why the thread cannot be sampled.
    fn interrupt(
        &mut self,
        programs: &mut Programs,
        thread: u32,
        cpu: u8,
        usage_before: Usage,
    ) -> Result<(), &'static str> {
        self.read_mappings(programs, thread);
        let first = self.mappings.first().ok_or(HIDDEN)?;
        if self.mappings.last().unwrap_or(first).range.end <= 1 << 32 {
            return Err(NOT_64_BIT);
        }
        let memory = File::open(format!("/proc/{thread}/mem")).map_err(|_| HIDDEN)?;
        let tracee = Tracee::interrupt(thread)
            .map_err(|_| if procfs::is_traced(thread) { DEBUGGER } else { HIDDEN })?;
        self.attached = Some(Attached { tracee, memory, cpu, since: now(), usage_before });
        self.finish_sample(programs, STOP_TIMEOUT_NS);
        Ok(())
    }

    fn read_mappings(&mut self, programs: &mut Programs, thread: u32) {
        let started = now();
        if started < self.next_maps_reading {
            return;
        }
        let mappings = procfs::mappings(thread);
        self.next_maps_reading = started + (now() - started) * MAPS_COST_FACTOR;
        let is_among = |mapping: &Mapping, all: &[Mapping]| {
            all.binary_search_by_key(&mapping.range.start, |one| one.range.start)
                .is_ok_and(|at| all[at] == *mapping)
        };
        for gone in self.mappings.iter().filter(|old| old.is_code && !is_among(old, &mappings)) {
            programs.unmap(self.id, gone.range.clone());
        }
        for new in mappings.iter().filter(|new| new.is_code && !is_among(new, &self.mappings)) {
            programs.map(self.id, thread, new);
        }
        self.mappings = mappings;
    }

    /// Waits for the thread that we are attached to, samples it, and lets it go.
    fn finish_sample(&mut self, programs: &mut Programs, timeout_ns: i64) {
        let started = now();
        while let Some(mut attached) = self.attached.take() {
            let tracee = attached.tracee;
            let waited_ns = now() - started;
            match tracee.state() {
                State::Stopped(stop) if self.sample(programs, &attached, stop) => return,
                State::Exited if self.is_our_child() && tracee.0 == self.id => return,
                State::Exited => return tracee.collect(),
                // A thread that calls `exec` takes over the main thread's id, and may have missed our request.
                State::Gone if tracee.0 != self.id && procfs::is_traced(self.id) => {
                    attached.tracee = Tracee(self.id);
                    attached.tracee.ask_to_stop();
                }
                State::Gone => return,
                State::Running if timeout_ns == 0 && !procfs::is_traced(tracee.0) => return,
                State::Running
                    if timeout_ns == 0 && tracee.0 == self.id && self.has_exited(tracee) =>
                {
                    return self.holds_main_thread = true;
                }
                _ if waited_ns >= timeout_ns => return self.attached = Some(attached),
                _ if waited_ns > SPIN_NS => {
                    std::thread::sleep(Duration::from_nanos(waited_ns as u64 / 4))
                }
                _ => {}
            }
            self.attached = Some(attached);
        }
    }

    fn has_exited(&self, tracee: Tracee) -> bool {
        ThreadState::read(self.id, tracee.0).is_some_and(|state| state.has_exited())
    }

    /// Returns whether the thread was let go. If not, it has been killed, and is about to exit.
    fn sample(&mut self, programs: &mut Programs, attached: &Attached, stop: Stop) -> bool {
        let Attached { tracee, ref memory, .. } = *attached;
        let time = now();
        let mut copy = Vec::new();
        let taken = tracee.registers().and_then(|mut words| {
            let activity = calls::complete(tracee, stop, &mut words, memory);
            let count = self.account_for_stop(programs, attached, time, activity)?;
            Some((Registers::new(&PTRACE_ORDER, words), count))
        });
        let Some((registers, count)) = taken else { return tracee.detach(stop).is_ok() };

        let start = registers.stack_pointer();
        let holder = self.mappings.iter().rfind(|mapping| mapping.range.contains(&start));
        let size =
            holder.map(|stack| stack.range.end - start).filter(|&size| size <= MAX_COPY_BYTES);
        let mut let_go = || {
            self.longest_stop_ns = self.longest_stop_ns.max(now() - time);
            tracee.detach(stop).is_ok()
        };
        let was_let_go = size.map(|size| {
            copy.resize(size as usize, 0);
            let count = memory.read_at(&mut copy, start).unwrap_or(0);
            copy.truncate(count);
            let_go()
        });
        if let Some(running) = programs.get(self.id) {
            running.add_sample(
                tracee.0,
                time,
                count,
                registers,
                &mut Stack::new(start, &copy, Some(tracee.0)),
            );
        }
        was_let_go.unwrap_or_else(let_go)
    }

    /// Stores the thread's run, and returns how many periods a sample stands for, if any.
    fn account_for_stop(
        &mut self,
        programs: &mut Programs,
        attached: &Attached,
        time: i64,
        activity: Activity,
    ) -> Option<u32> {
        let Attached { tracee: Tracee(thread), cpu, since, usage_before, .. } = *attached;
        let usage = Usage::read(self.id, thread)?;
        let account = self.ledger.threads.get_mut(&thread)?;
        account.refusals = 0;
        let is_waking = activity == Activity::InCall
            && usage.running_ns - account.settled.running_ns < WAKING_NS;
        let is_waiting = activity == Activity::Waiting;
        if let Some(run) = account.settle(usage, time, !is_waiting, cpu) {
            programs.get(self.id)?.add_run(thread, run);
        }
        // Its time went elsewhere, and is left for the next sample.
        let queued_before_ns = usage.queued_ns - usage_before.queued_ns - (time - since);
        let has_yielded =
            activity == Activity::InCall && queued_before_ns > YIELDED_NS && account.can_wait();
        if is_waking || is_waiting || has_yielded {
            return None;
        }
        Some(account.take_periods(self.period_ns)).filter(|&count| count > 0)
    }
}
