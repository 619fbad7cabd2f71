//! The sampler's thread.
//!
//! It starts the command too. Perf events are inherited from the thread that forks, so they cover the command
//! from its first instruction, and none of our other children. `ptrace` belongs to one thread as well.

use std::io;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::open_files;
use super::programs::Programs;
use super::source::Source;

/// A recorder that is killed loses about this much.
const FLUSH_INTERVAL: Duration = Duration::from_millis(20);

pub enum Request {
    Spawn(Box<Command>, Sender<io::Result<Child>>),
    Follow(Vec<u32>),
    /// Answers once the feeds have all samples so far.
    CatchUp(Sender<()>),
    /// Answers once they have those samples' functions and lines too.
    Flush(Sender<()>),
    Stop,
}

pub fn serve(mut source: Box<dyn Source>, mut programs: Programs, requests: Receiver<Request>) {
    let mut next_poll = Instant::now();
    let mut last_flush = Instant::now();
    loop {
        match requests.recv_timeout(next_poll.saturating_duration_since(Instant::now())) {
            Ok(Request::Spawn(mut command, answer)) => {
                let child = open_files::with_first_limit(|| command.spawn());
                let child = child
                    .inspect(|child| source.started(child.id(), command.get_program().as_ref()));
                let _ = answer.send(child);
            }
            Ok(Request::Follow(processes)) => source.follow(&processes),
            Ok(Request::CatchUp(done)) => {
                source.catch_up(&mut programs);
                programs.flush();
                let _ = done.send(());
            }
            Ok(Request::Flush(done)) => {
                source.catch_up(&mut programs);
                programs.flush_all();
                programs.symbolizer.notify(done);
            }
            Ok(Request::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if Instant::now() >= next_poll {
            let wait = source.poll(&mut programs);
            next_poll = Instant::now() + wait;
        }
        if last_flush.elapsed() >= FLUSH_INTERVAL {
            programs.flush();
            last_flush = Instant::now();
        }
    }
}
