//! The compressor's threads.

use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// A thread that runs jobs in the order given, and ends when this is dropped.
pub struct Worker<Job, Output> {
    jobs: Option<Sender<Job>>,
    outputs: Receiver<Output>,
    thread: Option<JoinHandle<()>>,
}

impl<Job: Send + 'static, Output: Send + 'static> Worker<Job, Output> {
    pub fn start(mut work: impl FnMut(Job) -> Output + Send + 'static) -> io::Result<Self> {
        let (jobs, job_receiver) = channel();
        let (output_sender, outputs) = channel();
        let thread = std::thread::Builder::new().name("trace codec".into()).spawn(move || {
            let _ = job_receiver.into_iter().try_for_each(|job| output_sender.send(work(job)));
        })?;
        Ok(Self { jobs: Some(jobs), outputs, thread: Some(thread) })
    }

    pub fn send(&self, job: Job) {
        // A dead worker is reported by `receive`.
        let _ = self.jobs.as_ref().map(|jobs| jobs.send(job));
    }

    pub fn receive(&self) -> io::Result<Output> {
        self.outputs.recv().map_err(|_| io::Error::other("a compression thread stopped"))
    }
}

impl<Job, Output> Drop for Worker<Job, Output> {
    fn drop(&mut self) {
        self.jobs = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
