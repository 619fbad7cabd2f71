//! Choosing a method, and the handle to the sampler's thread.

use std::io;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use super::perf::Perf;
use super::programs::{Programs, Settings};
use super::ptrace::Ptrace;
use super::source::Source;
use super::symbols::Symbolizer;
use super::worker::{self, Request};
use super::{open_files, probe, procfs};
use crate::feed::Feed;
use crate::options::{MAX_RATE_HZ, Method, Options, Refusal, Refusals};

/// Loading the debug information of a very large program takes a fraction of this.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);

/// Samples a command and all that it starts, or a running process, until it is dropped. It raises our limit
/// of open files.
pub struct Sampler {
    requests: Sender<Request>,
    feeds: Receiver<Feed>,
    thread: Option<JoinHandle<()>>,
    choice: Choice,
}

struct Choice {
    method: Method,
    rate_hz: u32,
    /// Why the methods before it were not taken.
    refusals: Vec<Refusal>,
}

impl Sampler {
    /// For a command that [`Self::spawn`] will start.
    pub fn new(options: Options) -> Result<Self, Refusals> {
        Self::start(None, options)
    }

    /// For a process that is running already.
    pub fn attach(process: u32, options: Options) -> Result<Self, Refusals> {
        Self::start(Some(process), options)
    }

    fn start(process: Option<u32>, options: Options) -> Result<Self, Refusals> {
        let no_thread = |error: io::Error| {
            let cause = format!("the sampler cannot start its threads: {error}");
            Refusals(vec![Refusal { cause, fix: "raise `ulimit -u`".into() }])
        };
        open_files::raise_limit();
        let symbolizer = Symbolizer::start().map_err(no_thread)?;
        let (requests, received) = mpsc::channel();
        let (new_feeds, feeds) = mpsc::channel();
        let (answer, chosen) = mpsc::channel();
        let for_feeds = requests.clone();
        let work = move || {
            let (source, choice) = match choose(process, &options) {
                Ok(found) => found,
                Err(refusals) => return drop(answer.send(Err(refusals))),
            };
            let settings = Settings {
                options,
                period_ns: period_ns(choice.rate_hz),
                sees_kernel: source.sees_kernel(),
                flush: Arc::new(move || ask(&for_feeds, Request::Flush)),
                feeds: new_feeds,
            };
            let _ = answer.send(Ok(choice));
            worker::serve(source, Programs::new(settings, symbolizer), received);
        };
        let thread =
            std::thread::Builder::new().name("sampler".into()).spawn(work).map_err(no_thread)?;
        let choice = chosen.recv().map_err(|error| no_thread(io::Error::other(error)))??;
        Ok(Self { requests, feeds, thread: Some(thread), choice })
    }

    /// Starts the command. To get its exit status, wait for it only once it has exited: the system also reports
    /// the stops that `ptrace` makes.
    pub fn spawn(&self, command: Command) -> io::Result<Child> {
        let (answer, child) = mpsc::channel();
        let _ = self.requests.send(Request::Spawn(Box::new(command), answer));
        child.recv().map_err(io::Error::other)?
    }

    /// If a slower method had to be taken: why, and its rate.
    pub fn fallback(&self) -> Option<(&Refusal, u32)> {
        Some((self.choice.refusals.first()?, self.choice.rate_hz))
    }

    /// Names the processes that the command has started. `ptrace` samples no others.
    pub fn follow(&self, processes: &[u32]) {
        if self.choice.method == Method::Ptrace {
            let _ = self.requests.send(Request::Follow(processes.into()));
        }
    }

    /// Waits until every program so far has its feed, and every feed its samples.
    pub fn catch_up(&self) {
        ask(&self.requests, Request::CatchUp);
    }

    /// The feeds of the programs that have begun since the last call, oldest first.
    pub fn take_feeds(&self) -> Vec<Feed> {
        self.feeds.try_iter().collect()
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        let _ = self.requests.send(Request::Stop);
        // With its thread ends any hold that we have on the program.
        self.thread.take().map(JoinHandle::join);
    }
}

fn ask(requests: &Sender<Request>, request: fn(Sender<()>) -> Request) {
    let (answer, done) = mpsc::channel();
    let _ = requests.send(request(answer));
    let _ = done.recv_timeout(ANSWER_TIMEOUT);
}

fn period_ns(rate_hz: u32) -> i64 {
    1_000_000_000 / i64::from(rate_hz)
}

fn choose(process: Option<u32>, options: &Options) -> Result<(Box<dyn Source>, Choice), Refusals> {
    let mut refusals = Vec::new();
    for method in options.method.map_or(vec![Method::Perf, Method::Ptrace], |only| vec![only]) {
        let rate_hz = options.rate_hz.unwrap_or(method.default_rate_hz()).clamp(1, MAX_RATE_HZ);
        match probe::try_method(method).and_then(|()| open(method, process, period_ns(rate_hz))) {
            Ok(source) => return Ok((source, Choice { method, rate_hz, refusals })),
            Err(refusal) => refusals.push(refusal),
        }
    }
    refusals.dedup_by_key(|refusal| refusal.to_string());
    Err(Refusals(refusals))
}

fn open(method: Method, process: Option<u32>, period_ns: i64) -> Result<Box<dyn Source>, Refusal> {
    let explain = |error| match process {
        Some(process) => probe::explain_attach(method, process, &error),
        None => probe::failure(method, &error),
    };
    if process.is_some_and(|process| procfs::live_thread(process).is_none()) {
        return Err(explain(io::ErrorKind::NotFound.into()));
    }
    Ok(match method {
        Method::Perf => Box::new(Perf::open(process, period_ns).map_err(explain)?),
        Method::Ptrace => Box::new(Ptrace::open(process, period_ns).map_err(explain)?),
    })
}
