//! What ran where: the CPUs, threads on CPUs, and fibers on threads.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use tracy_trace::List;
use tracy_trace::records::{
    Core, CpuSpan, CpuTotals, Die, ExternalName, Package, RunSpan, ThreadLoad, ThreadProcess,
    ThreadSchedule, Topology,
};

use super::faults::Fault;
use super::threads::Threads;
use super::{Context, Out};
use crate::spool::{Ledger, Scratch};
use crate::wire::Fields;
use crate::wire::queries::Query;

/// The `reason` of a fiber's spans.
const FIBER: i64 = 99;
const UNKNOWN: i64 = -1;
/// The most that a table in a file may hold.
const MAX_ROWS: usize = 1 << 16;

pub struct Scheduling {
    /// Package, die, core, CPU.
    topology: BTreeSet<[u32; 4]>,
    runners: BTreeMap<u64, Runner>,
    /// Thread, ticket, wake, start, CPU, waking CPU, host thread; then end, reason, state.
    run_spans: Ledger<10, 3>,
    cpus: Vec<Cpu>,
    /// CPU, ticket, start, position in `external`; then end.
    cpu_spans: Ledger<5, 1>,
    external: Vec<u64>,
    processes: BTreeMap<u64, u64>,
}

/// A thread of any process, or a fiber.
#[derive(Default)]
struct Runner {
    spans: u64,
    /// The ticket and the start of the span that it is in.
    running: Option<(i64, i64)>,
    /// When and by which CPU it was woken.
    woken: Option<(i64, u8)>,
    last_cpu: Option<u8>,
    load: ThreadLoad,
    external_position: Option<u16>,
    names: [Option<Box<[u8]>>; 2],
}

#[derive(Clone, Default)]
struct Cpu {
    spans: u64,
    running: Option<i64>,
}

impl Scheduling {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            topology: BTreeSet::new(),
            runners: BTreeMap::new(),
            run_spans: Ledger::new(scratch),
            cpus: vec![Cpu::default(); 256],
            cpu_spans: Ledger::new(scratch),
            external: vec![0],
            processes: BTreeMap::new(),
        }
    }

    pub fn add_cpu(&mut self, place: [u32; 4]) {
        if self.topology.len() < MAX_ROWS {
            self.topology.insert(place);
        }
    }

    pub fn set_process(&mut self, thread: u64, process: u64) {
        self.processes.entry(thread).or_insert(process);
    }

    pub fn wake(&mut self, time: i64, thread: u32, cpu: u8) {
        self.runners.entry(thread.into()).or_default().woken = Some((time, cpu));
    }

    pub fn switch(&mut self, context: &mut Context, time: i64, mut fields: Fields) {
        let (old, new, cpu) = (u64::from(fields.u32()), u64::from(fields.u32()), fields.u8());
        if let Some((runner, ran)) = self.stop(old, time, fields.i8().into(), fields.i8().into()) {
            runner.load.running_time = runner.load.running_time.saturating_add(ran);
            runner.load.spans = runner.load.spans.saturating_add(1);
        }
        if let Some(ticket) = self.cpus[usize::from(cpu)].running.take() {
            self.cpu_spans.amend(cpu.into(), ticket, [time]);
        }
        // Thread 0 is the idle loop.
        if new == 0 {
            return;
        }
        self.start(new, time, cpu, 0, UNKNOWN);
        let runner = self.runners.entry(new).or_default();
        let migrated = runner.last_cpu.replace(cpu).is_some_and(|last| last != cpu);
        runner.load.migrations = runner.load.migrations.saturating_add(migrated.into());
        let position = *runner.external_position.get_or_insert_with(|| {
            context.queries.ask(Query::ExternalName, new);
            let position = u16::try_from(self.external.len()).unwrap_or(0);
            self.external.extend((position != 0).then_some(new));
            position
        });
        let (state, ticket) = (&mut self.cpus[usize::from(cpu)], self.cpu_spans.next_ticket());
        (state.spans, state.running) = (state.spans + 1, Some(ticket));
        self.cpu_spans.push([cpu.into(), ticket, time, position.into(), UNKNOWN]);
    }

    /// Makes a thread run `fiber`, or itself again.
    pub fn switch_fiber(
        &mut self,
        context: &mut Context,
        time: i64,
        thread: u32,
        fiber: Option<usize>,
    ) {
        let host = context.thread_track(thread);
        match context.threads.set_fiber(host, fiber) {
            Some(left) => drop(self.stop(context.threads.tracks[left].id, time, FIBER, UNKNOWN)),
            None if fiber.is_none() => context.faults.note(Fault::StrayFiberLeave),
            None => {}
        }
        if let Some(fiber) = fiber {
            self.start(context.threads.tracks[fiber].id, time, 0, thread, FIBER);
        }
    }

    fn start(&mut self, id: u64, time: i64, cpu: u8, host: u32, reason: i64) {
        // The kernel drops switches under load, so the last span may still be open.
        self.stop(id, time, reason, UNKNOWN);
        let (runner, ticket) = (self.runners.entry(id).or_default(), self.run_spans.next_ticket());
        let (wake, waker) =
            runner.woken.take().filter(|&(wake, _)| wake <= time).unwrap_or((time, cpu));
        (runner.spans, runner.running) = (runner.spans + 1, Some((ticket, time)));
        let row = [
            id as i64,
            ticket,
            wake,
            time,
            cpu.into(),
            waker.into(),
            host.into(),
            UNKNOWN,
            reason,
            UNKNOWN,
        ];
        self.run_spans.push(row);
    }

    /// Returns the runner and how long it ran, if it was running.
    fn stop(&mut self, id: u64, time: i64, reason: i64, state: i64) -> Option<(&mut Runner, i64)> {
        let runner = self.runners.get_mut(&id)?;
        let (ticket, start) = runner.running.take()?;
        self.run_spans.amend(id as i64, ticket, [time.max(start), reason, state]);
        Some((runner, (time - start).max(0)))
    }

    pub fn name_arrived(&mut self, thread: u64, name: &[u8], is_process: bool) {
        if let Some(runner) = self.runners.get_mut(&thread) {
            runner.names[usize::from(!is_process)] = Some(name.into());
        }
    }

    pub fn pool_names(&self, context: &mut Context) -> Vec<ExternalName> {
        let entry = |(&thread, runner): (&u64, &Runner)| {
            let keys = runner
                .names
                .each_ref()
                .map(|name| context.strings.key(name.as_deref().unwrap_or(b"(unknown)")));
            ExternalName { thread, process_key: keys[0], thread_key: keys[1] }
        };
        self.runners
            .iter()
            .filter(|(_, runner)| runner.external_position.is_some())
            .map(entry)
            .collect()
    }

    pub fn external_table(&self) -> Vec<u64> {
        self.external.clone()
    }

    pub fn topology(&self) -> Topology {
        fn last_or_new<T: Default>(
            list: &mut Vec<T>,
            id: u32,
            id_of: fn(&mut T) -> &mut u32,
        ) -> &mut T {
            if list.last_mut().is_none_or(|last| *id_of(last) != id) {
                let mut new = T::default();
                *id_of(&mut new) = id;
                list.push(new);
            }
            let last = list.len() - 1;
            &mut list[last]
        }
        let mut packages = Vec::new();
        for &[package, die, core, cpu] in &self.topology {
            let package =
                last_or_new(&mut packages, package, |package: &mut Package| &mut package.id);
            let die = last_or_new(&mut package.dies, die, |die: &mut Die| &mut die.id);
            last_or_new(&mut die.cores, core, |core: &mut Core| &mut core.id).cpus.push(cpu);
        }
        Topology { packages }
    }

    pub fn write(self, threads: &Threads, out: &mut Out) -> io::Result<()> {
        // Other processes' threads appear only on the CPUs.
        let ours =
            || self.runners.iter().filter(|&(&id, runner)| runner.spans > 0 && threads.has(id));
        let mut spans = self.run_spans.into_rows();
        out.list(List::ThreadSchedules, ours().count() as u64)?;
        for (&thread, runner) in ours() {
            out.write(ThreadSchedule { thread })?;
            out.list(List::RunSpans, runner.spans)?;
            while let Some([_, _, wake, start, cpu, waker, host, end, reason, state]) =
                spans.next_in(thread as i64)
            {
                let (cpu, waking_cpu, host_thread) = (cpu as u8, waker as u8, host as u64);
                out.write(RunSpan {
                    wake,
                    start,
                    end,
                    cpu,
                    reason: reason as i8,
                    state: state as i8,
                    host_thread,
                    waking_cpu,
                })?;
            }
        }
        out.write(CpuTotals { spans: self.cpu_spans.next_ticket() as u64 })?;
        let mut spans = self.cpu_spans.into_rows();
        for (number, cpu) in (0..).zip(self.cpus) {
            out.list(List::CpuSpans, cpu.spans)?;
            while let Some([_, _, start, thread, end]) = spans.next_in(number) {
                out.write(CpuSpan { start, end, thread: thread as u16 })?;
            }
        }
        let processes =
            self.processes.into_iter().map(|(thread, process)| ThreadProcess { thread, process });
        out.write_list(List::ThreadProcesses, processes)?;
        let loads =
            self.runners.into_iter().map(|(thread, runner)| ThreadLoad { thread, ..runner.load });
        out.write_list(
            List::ThreadLoads,
            loads.filter(|load| load.spans > 0).collect::<Vec<_>>().into_iter(),
        )
    }
}
