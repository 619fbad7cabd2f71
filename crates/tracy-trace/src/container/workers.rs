use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// A thread that answers jobs in the order given, and ends when this is dropped.
pub struct Worker<Job, Answer> {
    jobs: Option<Sender<Job>>,
    answers: Receiver<Answer>,
    thread: Option<JoinHandle<()>>,
}

impl<Job: Send + 'static, Answer: Send + 'static> Worker<Job, Answer> {
    pub fn start(mut work: impl FnMut(Job) -> Answer + Send + 'static) -> io::Result<Self> {
        let (jobs, inbox) = channel();
        let (outbox, answers) = channel();
        let thread = std::thread::Builder::new().name("trace codec".into()).spawn(move || {
            let _ = inbox.into_iter().try_for_each(|job| outbox.send(work(job)));
        })?;
        Ok(Self { jobs: Some(jobs), answers, thread: Some(thread) })
    }

    pub fn give(&self, job: Job) {
        // A dead worker is reported by `answer`.
        let _ = self.jobs.as_ref().map(|jobs| jobs.send(job));
    }

    pub fn answer(&self) -> io::Result<Answer> {
        self.answers.recv().map_err(|_| io::Error::other("a compression thread stopped"))
    }
}

impl<Job, Answer> Drop for Worker<Job, Answer> {
    fn drop(&mut self) {
        self.jobs = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
