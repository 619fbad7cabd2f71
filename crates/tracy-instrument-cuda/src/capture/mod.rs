//! A context with the `tracy` feature on.
//!
//! CUPTI fills buffers (`activity`) with `records`. A thread puts their work in `order` and sends
//! it to `timelines`. Launches and allocations go to the client straight from their `calls`.

mod activity;
mod calls;
mod client;
mod library;
mod order;
mod records;
mod timelines;

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::Error;
use activity::{Source, Subscription};
use timelines::Timelines;

const ROUND: Duration = Duration::from_millis(100);

static RUNNING: AtomicBool = AtomicBool::new(false);
static TIMELINES: Mutex<Option<Timelines>> = Mutex::new(None);

pub struct Capture {
    collector: Arc<Collector>,
    // The lock is never taken: it gives `Context` the same auto traits in every build.
    run: Option<Mutex<Run>>,
}

struct Run {
    subscription: Subscription,
    /// Dropping it ends the thread.
    stop: mpsc::Sender<()>,
    thread: JoinHandle<()>,
}

struct Collector {
    name: String,
    source: &'static Source,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    queue: order::Queue,
    saw_work: bool,
    warned_of_nothing: bool,
    dropped: u64,
    dropped_at_last_warning: u64,
}

impl Capture {
    pub fn new(name: &str) -> Result<Self, Error> {
        let collector =
            Collector { name: name.into(), source: Source::get()?, state: <_>::default() };
        Ok(Self { collector: Arc::new(collector), run: None })
    }

    pub fn start(&mut self) -> Result<(), Error> {
        if self.run.is_none() {
            if RUNNING.swap(true, SeqCst) {
                return Err(Error::Busy);
            }
            let run = self.new_run().inspect_err(|_| RUNNING.store(false, SeqCst))?;
            self.run = Some(Mutex::new(run));
        }
        Ok(())
    }

    fn new_run(&self) -> Result<Run, Error> {
        let subscription = self.collector.source.subscribe()?;
        let (collector, (stop, stopped)) = (self.collector.clone(), mpsc::channel());
        let thread = thread::Builder::new().name("Tracy CUDA".into()).spawn(move || {
            while stopped.recv_timeout(ROUND) == Err(Timeout) {
                collector.source.flush();
                collector.send(false);
            }
        });
        let thread = thread.map_err(|cause| Error::NoThread { cause: cause.to_string() })?;
        Ok(Run { subscription, stop, thread })
    }

    pub fn collect(&self) {
        if self.run.is_some() {
            self.collector.source.flush();
            self.collector.send(true);
        }
    }

    pub fn stop(&mut self) {
        let Some(run) = self.run.take() else { return };
        let run = run.into_inner().unwrap_or_else(PoisonError::into_inner);
        drop(run.stop);
        let _ = run.thread.join();
        drop(run.subscription);
        self.collector.send(true);
        self.collector.conclude();
        RUNNING.store(false, SeqCst);
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.stop();
        self.collector.conclude();
    }
}

impl Collector {
    /// With `hurry`, it holds nothing back for late records.
    fn send(&self, hurry: bool) {
        let (source, state) = (self.source, &mut *locked(&self.state));
        let batch = source.take();
        state.saw_work |= !batch.works.is_empty() || batch.dropped > 0;
        state.queue.add(batch.works);
        let mut timelines = locked(&TIMELINES);
        let timelines = timelines.get_or_insert_with(|| Timelines::new(|| source.cupti.now()));
        let due = std::iter::from_fn(|| state.queue.next(hurry));
        state.dropped += batch.dropped + timelines.send(&self.name, due);
        // The first loss is told at once, in case the program never stops the context.
        if state.dropped_at_last_warning == 0 {
            self.warn_of_drops(state);
        }
    }

    fn conclude(&self) {
        let state = &mut *locked(&self.state);
        self.warn_of_drops(state);
        if !state.saw_work && !std::mem::replace(&mut state.warned_of_nothing, true) {
            let message = format!(
                "the CUDA context `{}` saw no kernel, copy or memset; call `start` before the \
                 launches, and wait for the GPU before `stop`",
                self.name
            );
            client::warn("cuda-saw-nothing", &message);
        }
    }

    fn warn_of_drops(&self, state: &mut State) {
        if state.dropped > state.dropped_at_last_warning {
            state.dropped_at_last_warning = state.dropped;
            let message = format!(
                "the CUDA context `{}` has lost {} of its GPU records, because work was unfinished \
                 or there was no room for it; wait for the GPU before `stop`, leave some device \
                 memory free, and call `collect` between bursts of launches",
                self.name, state.dropped
            );
            client::warn("cuda-dropped-records", &message);
        }
    }
}

/// Our locks guard nothing that a panic could leave half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
