//! How long a thread has run, and how much of that its samples and its runs account for.

use tracy_builder::Run;

use crate::linux::procfs;

/// One sample stands for no more than this. The rest counts as unsampled.
const MAX_WEIGHT_NS: i64 = 50_000_000;
/// Less than one part in this many of the time between two looks may be our own stop of the thread.
const ASLEEP_PARTS: i64 = 8;

/// The scheduler's figures. For a thread that is on a CPU, the time can be a few milliseconds old.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Usage {
    pub running_ns: i64,
    /// How long it has waited for a CPU, as of when it last got one.
    pub queued_ns: i64,
    turns: i64,
}

impl Usage {
    pub fn read(process: u32, thread: u32) -> Option<Self> {
        let text = procfs::read(format!("/proc/{process}/task/{thread}/schedstat"));
        let mut fields = text.split_whitespace();
        let mut number = || fields.next()?.parse::<i64>().ok();
        Some(Self { running_ns: number()?, queued_ns: number()?, turns: number()? })
    }
}

pub struct Account {
    /// When it was last exact: the thread was stopped or asleep.
    pub settled: Usage,
    pub settled_at: i64,
    /// Whether the thread went on running from there.
    pub was_running: bool,
    last_run_end: i64,
    cpu: u8,
    sampled_ns: i64,
    /// In how many tries in a row we could not attach.
    pub refusals: u32,
}

impl Account {
    /// What the thread had used by `time` does not count.
    pub fn new(usage: Usage, time: i64) -> Self {
        Self {
            settled: usage,
            settled_at: time,
            was_running: false,
            last_run_end: time,
            cpu: 0,
            sampled_ns: usage.running_ns,
            refusals: 0,
        }
    }

    /// Takes exact figures, and returns when the thread has probably run since the last ones.
    pub fn settle(&mut self, usage: Usage, time: i64, is_running: bool, cpu: u8) -> Option<Run> {
        let ran_ns = usage.running_ns - self.settled.running_ns;
        let idle_ns = (time - self.settled_at - ran_ns).max(0);
        let idle_before_ns = match (self.was_running, is_running) {
            (true, false) => 0,
            (false, true) => idle_ns,
            _ => idle_ns / 2,
        };
        let start = (self.settled_at + idle_before_ns).min(time - ran_ns).max(self.last_run_end);
        // A sleep between two looks shows only as time in which it neither ran nor waited for a CPU.
        let asleep_ns = idle_ns - (usage.queued_ns - self.settled.queued_ns);
        let has_slept = asleep_ns > (time - self.settled_at) / ASLEEP_PARTS;
        self.settled = usage;
        self.settled_at = time;
        self.was_running = is_running;
        let end = (start + ran_ns).min(time);
        (end > start).then(|| {
            self.last_run_end = end;
            self.cpu = cpu;
            Run { start, end, cpu, then_waits: !is_running || has_slept }
        })
    }

    /// For a thread that has ended since, and may have used up to `unseen_ns` more.
    pub fn last_run(&self, unseen_ns: i64, time: i64) -> Option<Run> {
        let start = self.settled_at.max(self.last_run_end);
        let end = (start + unseen_ns).min(time);
        (self.was_running && end > start).then_some(Run {
            start,
            end,
            cpu: self.cpu,
            then_waits: true,
        })
    }

    /// Whether the next sample can be put off without losing time.
    pub fn can_wait(&self) -> bool {
        self.settled.running_ns - self.sampled_ns < MAX_WEIGHT_NS / 2
    }

    /// How many periods a sample that is taken now stands for.
    pub fn take_periods(&mut self, period_ns: i64) -> u32 {
        let running_ns = self.settled.running_ns;
        self.sampled_ns = self.sampled_ns.max(running_ns - MAX_WEIGHT_NS.max(2 * period_ns));
        let periods = ((running_ns - self.sampled_ns + period_ns / 2) / period_ns).max(0);
        self.sampled_ns += periods * period_ns;
        periods as u32
    }
}

#[test]
fn runs_lie_next_to_the_look_at_which_the_thread_was_running() {
    let used = |running_ns| Usage { running_ns, ..Usage::default() };
    let mut account = Account::new(used(500), 0);
    let mut settle = |ns, time, is_running| {
        let run = account.settle(used(ns), time, is_running, 0);
        (run.map(|run| run.start..run.end), account.take_periods(100))
    };
    assert_eq!(settle(530, 100, true), (Some(70..100), 0));
    assert_eq!(settle(830, 400, true), (Some(100..400), 3));
    assert_eq!(settle(870, 500, false), (Some(400..440), 1));
    assert_eq!(settle(870, 600, false), (None, 0));
    assert_eq!(settle(890, 700, false), (Some(640..660), 0));
}

#[test]
fn a_sleep_between_two_looks_is_told_from_waiting_for_a_cpu() {
    let then_waits = |queued_ns| {
        let usage = Usage { running_ns: 500, queued_ns, turns: 1 };
        Account::new(Usage::default(), 0).settle(usage, 1000, true, 0).unwrap().then_waits
    };
    assert!(then_waits(0));
    assert!(!then_waits(450));
}
