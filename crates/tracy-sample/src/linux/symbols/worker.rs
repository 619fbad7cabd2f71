use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use super::image::Image;
use super::{debug_file, heap};
use crate::event::{Event, Instruction};
use crate::feed::Feed;
use crate::linux::elf::Elf;

/// The system's debug files are large and compressed. Loading them would take a core from a short program, so
/// they wait this long, or until the trace is saved.
const SYSTEM_FILES_DELAY: Duration = Duration::from_secs(5);

/// An address to describe.
pub struct Lookup {
    /// As the trace has it.
    pub address: u64,
    /// The file that holds it, and what the trace adds to that file's addresses.
    pub file: Option<(Arc<Elf>, u64)>,
}

enum Request {
    Describe { key: u64, feed: Feed, lookups: Vec<Lookup> },
    Forget { key: u64 },
    Notify(Sender<()>),
}

/// Its thread ends when this is dropped and nothing is left to do.
pub struct Symbolizer(Sender<Request>);

impl Symbolizer {
    pub fn start() -> io::Result<Self> {
        let (sender, requests) = mpsc::channel();
        let work = move || {
            let mut worker = Worker::default();
            worker.serve_early(&requests);
            requests.into_iter().for_each(|request| worker.serve(request));
        };
        std::thread::Builder::new().name("symbols".into()).spawn(work)?;
        Ok(Self(sender))
    }

    /// Appends the descriptions to `feed`, for which `key` stands until [`Self::forget`].
    pub fn describe(&self, key: u64, feed: Feed, lookups: Vec<Lookup>) {
        let _ = self.0.send(Request::Describe { key, feed, lookups });
    }

    pub fn forget(&self, key: u64) {
        let _ = self.0.send(Request::Forget { key });
    }

    /// Sends to `done` once all earlier requests are served.
    pub fn notify(&self, done: Sender<()>) {
        let _ = self.0.send(Request::Notify(done));
    }
}

#[derive(Default)]
struct Worker {
    /// By the address of their [`Elf`].
    images: FxHashMap<*const Elf, Image>,
    /// The symbols that each feed has got.
    sent: FxHashMap<u64, FxHashSet<u64>>,
    feeds: FxHashMap<u64, Feed>,
}

impl Worker {
    /// Serves all but what needs the system's debug files, and that at the end.
    fn serve_early(&mut self, requests: &Receiver<Request>) {
        let end = Instant::now() + SYSTEM_FILES_DELAY;
        let time_left = || end.checked_duration_since(Instant::now());
        let can_wait = |lookup: &Lookup| {
            lookup.file.as_ref().is_some_and(|(elf, _)| debug_file::is_installed(elf))
        };
        let mut later = Vec::new();
        while let Some(request) = time_left().and_then(|left| requests.recv_timeout(left).ok()) {
            match request {
                Request::Describe { key, feed, lookups } => {
                    let (waiting, lookups) = lookups.into_iter().partition(can_wait);
                    later.push(Request::Describe { key, feed: feed.clone(), lookups: waiting });
                    self.serve(Request::Describe { key, feed, lookups });
                }
                Request::Forget { .. } => later.push(request),
                Request::Notify(_) => {
                    later.push(request);
                    break;
                }
            }
        }
        later.into_iter().for_each(|request| self.serve(request));
    }

    fn serve(&mut self, request: Request) {
        match request {
            Request::Describe { feed, .. } if !feed.wants_descriptions() => {}
            Request::Describe { key, feed, lookups } => {
                let mut bytes = Vec::new();
                lookups.into_iter().for_each(|lookup| self.describe(key, lookup, &mut bytes));
                feed.append_descriptions(&bytes);
                self.feeds.insert(key, feed);
            }
            Request::Forget { key } => {
                self.sent.remove(&key);
                self.feeds.remove(&key);
                self.images.retain(|_, image| Arc::strong_count(&image.elf) > 1);
            }
            Request::Notify(done) => {
                // Debug information is most of our memory, and saving a trace is about to need some.
                if self.feeds.values().all(Feed::is_closed) {
                    self.images.clear();
                    heap::shrink();
                }
                let _ = done.send(());
            }
        }
    }

    fn describe(&mut self, key: u64, lookup: Lookup, out: &mut Vec<u8>) {
        let Some((elf, bias)) = lookup.file else {
            return Event::Instruction(Instruction::unknown(lookup.address)).encode(out);
        };
        let image = self.images.entry(Arc::as_ptr(&elf)).or_insert_with(|| Image::load(elf));
        let address = lookup.address.wrapping_sub(bias);
        Event::Instruction(image.instruction(address, bias)).encode(out);
        let sent = self.sent.entry(key).or_default();
        let start = image.start_of(address).filter(|start| sent.insert(start.wrapping_add(bias)));
        if let Some(symbol) = start.and_then(|start| image.symbol(start, bias)) {
            Event::Symbol(symbol).encode(out);
        }
    }
}
