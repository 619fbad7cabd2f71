//! A context with the `tracy` feature on.
//!
//! While `activity` is on, CUPTI fills `buffers` with `records`. On a thread of its own, the
//! `collector` puts their work in `order` and sends it to `timelines`. Launches and allocations go
//! to the client straight from their `calls`.

mod activity;
mod buffers;
mod calls;
mod client;
mod collector;
mod library;
mod loaded;
mod lock;
mod order;
mod records;
mod timelines;

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::Error;
use activity::{Source, Subscription};
use collector::Collector;
use order::Drain;

const COLLECT_INTERVAL: Duration = Duration::from_millis(100);

static RUNNING: AtomicBool = AtomicBool::new(false);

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

impl Capture {
    pub fn new(name: &str) -> Result<Self, Error> {
        let collector = Collector::new(name, Source::get()?);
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
        let collector = self.collector.clone();
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("Tracy CUDA".into()).spawn(move || {
            while stopped.recv_timeout(COLLECT_INTERVAL) == Err(Timeout) {
                collector.source.flush();
                collector.send(Drain::Due);
            }
        });
        let thread = thread.map_err(|cause| Error::NoThread { cause: cause.to_string() })?;
        Ok(Run { subscription, stop, thread })
    }

    pub fn collect(&self) {
        if self.run.is_some() {
            self.collector.source.flush();
            self.collector.send(Drain::All);
        }
    }

    pub fn stop(&mut self) {
        let Some(run) = self.run.take() else { return };
        let run = run.into_inner().unwrap_or_else(PoisonError::into_inner);
        drop(run.stop);
        let _ = run.thread.join();
        drop(run.subscription);
        self.collector.send(Drain::All);
        self.collector.send_final_warnings();
        RUNNING.store(false, SeqCst);
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.stop();
        self.collector.send_final_warnings();
    }
}
