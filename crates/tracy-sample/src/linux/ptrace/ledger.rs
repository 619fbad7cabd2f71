//! The running time of a whole process, and which of its threads it went to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::process_clock;
use super::thread::{Account, Usage};
use crate::event::Event;
use crate::linux::procfs;
use crate::linux::programs::Running;

const MIN_UNSEEN_NS: i64 = 10_000_000;

#[derive(Default)]
pub struct Ledger {
    pub threads: FxHashMap<u32, Account>,
    /// The running time of the threads that have ended, as far as it is accounted for.
    ended_ns: i64,
}

impl Ledger {
    /// What the process has used by `time` does not count.
    pub fn starting_at(process: u32, time: i64) -> Self {
        let account = |thread| Some((thread, Account::new(Usage::read(process, thread)?, time)));
        let threads = procfs::threads(process).into_iter().filter_map(account).collect();
        let mut ledger = Self { threads, ended_ns: 0 };
        ledger.ended_ns =
            process_clock::running_ns(process).map_or(0, |total| total - ledger.accounted_ns());
        ledger
    }

    fn accounted_ns(&self) -> i64 {
        self.ended_ns + self.threads.values().map(|account| account.settled.running_ns).sum::<i64>()
    }

    /// What a thread runs after our last look shows only in the process's total. `ids` are those that live.
    pub fn close_ended(&mut self, running: &mut Running, ids: &[u32], total_ns: i64, time: i64) {
        let mut unseen_ns = (total_ns - self.accounted_ns()).max(0);
        let live = FxHashSet::from_iter(ids);
        let ended: Vec<_> = self.threads.extract_if(|id, _| !live.contains(id)).collect();
        let share_ns = unseen_ns / ended.len().max(1) as i64;
        for (thread, account) in ended {
            self.ended_ns += account.settled.running_ns;
            if let Some(run) = account.last_run(share_ns, time) {
                running.add_run(thread, run);
                self.ended_ns += run.end - run.start;
                unseen_ns -= run.end - run.start;
            }
            running.end_thread(thread);
        }
        // Less may belong to live threads whose figures are not exact yet.
        if unseen_ns > MIN_UNSEEN_NS {
            running.add(&Event::Unseen(unseen_ns as u64));
            self.ended_ns += unseen_ns;
        }
    }
}
