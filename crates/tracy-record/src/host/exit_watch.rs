//! When a program began to exit.
//!
//! A client sends no time for that, and can outlive it by seconds: it waits for a connection, and answers
//! queries. But the first thing that the exiting thread does is to wait for the client's threads to end,
//! and that shows in `/proc`. A short program gets there before its client listens, so the watch has to
//! start with the process.

use std::io::ErrorKind;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::Thread;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::process::{CLIENT_THREAD, Process, WORKER_THREADS};

/// The client waits for this thread first, but a program can also stop the sampler and go on.
const SAMPLING_THREAD: &str = "Tracy Sampling";
/// How long after the wait for the sampler one for another thread must follow.
const NEXT_WAIT_TIMEOUT: Duration = Duration::from_millis(100);

/// Looks get rarer with the age of the youngest process, by this much, between the two intervals.
const AGE_PER_INTERVAL: u32 = 2000;
const MIN_INTERVAL: Duration = Duration::from_micros(500);
const MAX_INTERVAL: Duration = Duration::from_millis(5);
/// With nothing to watch, the thread wakes only to see whether it can end.
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
/// Keeps the cost of looking at many threads to a small part of one core.
const INTERVAL_PER_THREAD: Duration = Duration::from_micros(100);

/// Watches processes from a thread of its own, until its last clone is dropped.
#[derive(Clone, Debug, Default)]
pub struct ExitWatch {
    all: Arc<Mutex<FxHashMap<u32, Watched>>>,
    thread: Option<Thread>,
}

/// The two looks between which a program began to exit.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub after: Instant,
    pub by: Instant,
}

#[derive(Debug)]
struct Watched {
    since: Instant,
    last_seen_running: Option<Instant>,
    first_seen_waiting: Option<Instant>,
    /// Set once it is certain to be exiting, or turns out to be hidden from us.
    is_settled: bool,
}

impl ExitWatch {
    /// Starts the thread. Without one, or on a system other than Linux, no exit is ever known.
    pub fn start() -> Self {
        let mut watch = Self::default();
        let shared = Arc::downgrade(&watch.all);
        let work = move || {
            let look = |all| Self { all, thread: None }.look_at_all();
            while let Some(interval) = shared.upgrade().map(look) {
                std::thread::park_timeout(interval);
            }
        };
        if cfg!(target_os = "linux") {
            let started = std::thread::Builder::new().name("exit watch".into()).spawn(work);
            watch.thread = started.ok().map(|handle| handle.thread().clone());
        }
        watch
    }

    /// Watches these processes from now on, and no others.
    pub fn follow(&self, processes: &[u32]) {
        let mut all = self.lock();
        if processes.iter().any(|id| !all.contains_key(id)) {
            self.thread.iter().for_each(Thread::unpark);
        }
        let mut known = std::mem::take(&mut *all);
        all.extend(processes.iter().map(|id| (*id, known.remove(id).unwrap_or_else(Watched::new))));
    }

    /// Whether a thread of the process has been seen to wait for its client to end.
    pub fn is_exiting(&self, process: u32) -> bool {
        let all = self.lock();
        all.get(&process).is_some_and(|one| one.is_settled && one.first_seen_waiting.is_some())
    }

    /// Like [`Self::exit_of`], for a program that may well be running on.
    pub(crate) fn certain_exit_of(&self, process: u64) -> Option<Exit> {
        self.is_exiting(process.try_into().ok()?).then(|| self.exit_of(process))?
    }

    /// Call this while the client still waits for its connection to close.
    pub(crate) fn exit_of(&self, process: u64) -> Option<Exit> {
        let id = process.try_into().ok()?;
        let mut all = self.lock();
        let watched = all.get_mut(&id)?;
        watched.look(id);
        Some(Exit { after: watched.last_seen_running?, by: watched.first_seen_waiting? })
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<u32, Watched>> {
        self.all.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns how long to wait until the next look.
    fn look_at_all(&self) -> Duration {
        let mut interval = IDLE_INTERVAL;
        let mut threads = 0;
        for (&id, watched) in self.lock().iter_mut().filter(|(_, watched)| !watched.is_settled) {
            threads += watched.look(id);
            interval = interval.min(MAX_INTERVAL).min(watched.since.elapsed() / AGE_PER_INTERVAL);
        }
        interval.max(MIN_INTERVAL).max(INTERVAL_PER_THREAD * threads)
    }
}

impl Watched {
    fn new() -> Self {
        Self {
            since: Instant::now(),
            last_seen_running: None,
            first_seen_waiting: None,
            is_settled: false,
        }
    }

    /// Returns how many threads it has.
    fn look(&mut self, id: u32) -> u32 {
        if self.is_settled {
            return 0;
        }
        let started = Instant::now();
        let process = Process::new(id.into());
        let threads = process.threads();
        // A process with one thread has no client yet.
        let is_waiting =
            threads.len() > 1 && threads.iter().any(|&thread| self.is_waiting(&process, thread));
        if is_waiting {
            self.first_seen_waiting.get_or_insert_with(Instant::now);
        } else if self.first_seen_waiting.is_none_or(|seen| seen.elapsed() > NEXT_WAIT_TIMEOUT) {
            self.first_seen_waiting = None;
            self.last_seen_running = Some(started);
        }
        threads.len() as u32
    }

    /// Whether `thread` waits for one of the client's.
    fn is_waiting(&mut self, process: &Process, thread: u32) -> bool {
        if self.is_settled {
            return false;
        }
        match process.joined_by(thread) {
            Ok(Some(other)) => {
                let name = process.thread_name(other);
                self.is_settled = name == CLIENT_THREAD || WORKER_THREADS.contains(&name.as_str());
                self.is_settled || name == SAMPLING_THREAD
            }
            Ok(None) => false,
            Err(error) => {
                self.is_settled = error.kind() == ErrorKind::PermissionDenied;
                false
            }
        }
    }
}
