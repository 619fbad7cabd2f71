//! The `pid` of each process in a merged trace.

use rustc_hash::FxHashMap;
use tracy_trace::part::Process;
use tracy_trace::{Names, Record};

use super::events::{GPU, PROGRAM};

#[derive(Default)]
pub struct Processes {
    /// Each with its `pid`.
    pub all: Vec<(Process, u32)>,
    by_thread: FxHashMap<u64, u64>,
}

impl Processes {
    pub fn observe(&mut self, record: &Record, names: &Names) {
        match record {
            Record::AppInfo(info) => {
                let process = names.text(info.text).and_then(|text| Process::from_app_info(&text));
                process.into_iter().for_each(|process| self.add(process));
            }
            Record::ThreadProcess(one) => _ = self.by_thread.insert(one.thread, one.process),
            _ => {}
        }
    }

    /// It keeps its own id if that is free.
    fn add(&mut self, process: Process) {
        let wanted = i32::try_from(process.id).map_or(0, i32::unsigned_abs).max(GPU + 1);
        let is_free = |id: &u32| self.all.iter().all(|(_, taken)| taken != id);
        self.all.push((process, (wanted..).find(is_free).unwrap_or(PROGRAM)));
    }

    fn find(&self, is_it: impl Fn(&Process) -> bool) -> u32 {
        let found = self.all.iter().find(|(process, _)| is_it(process));
        found.or(self.all.first()).map_or(PROGRAM, |&(_, id)| id)
    }

    pub fn of_thread(&self, thread: u64) -> u32 {
        self.find(|process| self.by_thread.get(&thread) == Some(&process.id))
    }

    pub fn of_plot(&self, name: &str) -> u32 {
        self.find(|process| process.unqualify(name).is_some())
    }
}
