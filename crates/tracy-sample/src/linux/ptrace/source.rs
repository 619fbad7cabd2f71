//! When to look at which processes.

use std::fs::File;
use std::io;
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::process::Process;
use super::suspension::Suspension;
use crate::clocks::now;
use crate::linux::procfs;
use crate::linux::programs::Programs;
use crate::linux::source::Source;

/// Looks get rarer if they would keep a program stopped for more than one part in this many.
const STOP_COST_FACTOR: i64 = 20;
/// The same for our share of the machine, while the program has work for every CPU.
const CROWDED_COST_FACTOR: i64 = 40;
/// The same if they would take more than half of a CPU. But they are never further apart than this.
const MAX_WAIT_NS: i64 = 50_000_000;

pub struct Ptrace {
    period_ns: i64,
    cpus: i64,
    processes: FxHashMap<u32, Process>,
    /// Varies the intervals, so that they never keep step with the program.
    random: u64,
    /// Ctrl-Z stops a command along with us, but not a process that we have attached to.
    suspension: Option<Suspension>,
}

impl Ptrace {
    /// Without a process, it is for the children of this thread.
    pub fn open(process: Option<u32>, period_ns: i64) -> io::Result<Self> {
        let mut processes = FxHashMap::default();
        if let Some(id) = process {
            let thread = procfs::live_thread(id).ok_or(io::ErrorKind::NotFound)?;
            // It needs the same right as attaching does.
            File::open(format!("/proc/{thread}/mem"))?;
            if procfs::is_traced(thread) {
                return Err(io::ErrorKind::ResourceBusy.into());
            }
            processes.insert(id, Process::running_already(id, period_ns));
            wake_punctually();
        }
        let cpus = std::thread::available_parallelism().map_or(1, NonZero::get) as i64;
        let suspension = process.and_then(|_| Suspension::catch());
        Ok(Self { period_ns, cpus, processes, random: 1, suspension })
    }

    /// Between half a period and one and a half.
    fn next_interval_ns(&mut self) -> i64 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        self.period_ns / 2 + (self.random >> 33) as i64 % self.period_ns
    }
}

/// Otherwise the kernel wakes us along with the program's timers, and finds it always at the same place. A child
/// would inherit this, so it is set only afterwards.
fn wake_punctually() {
    let _ = rustix::thread::set_current_timer_slack(NonZero::new(1));
}

impl Source for Ptrace {
    fn poll(&mut self, programs: &mut Programs) -> Duration {
        let started = now();
        self.catch_up(programs);
        let stopped = self.processes.values_mut().map(|process| process.take_longest_stop());
        let for_stops_ns = stopped.max().unwrap_or(0) * STOP_COST_FACTOR;
        let busy_ns = now() - started;
        let running: i64 = self.processes.values().map(Process::running_threads).sum();
        let is_crowded = running >= self.cpus;
        let for_cpus_ns = if is_crowded { busy_ns * CROWDED_COST_FACTOR / self.cpus } else { 0 };
        let least_ns = for_stops_ns.max(for_cpus_ns).max(busy_ns).min(MAX_WAIT_NS);
        let wait_ns = (self.next_interval_ns() - busy_ns).max(least_ns);
        if !self.processes.values().any(Process::is_attached) {
            self.suspension.iter().for_each(Suspension::allow);
        }
        Duration::from_nanos(wait_ns as u64)
    }

    fn catch_up(&mut self, programs: &mut Programs) {
        self.processes.retain(|_, process| process.look(programs));
    }

    fn started(&mut self, child: u32, command: &Path) {
        self.processes.insert(child, Process::started(child, self.period_ns, Some(command.into())));
        wake_punctually();
    }

    fn follow(&mut self, processes: &[u32]) {
        for &id in processes {
            self.processes.entry(id).or_insert_with(|| Process::started(id, self.period_ns, None));
        }
    }

    fn sees_kernel(&self) -> bool {
        true
    }
}
