use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use rustc_hash::{FxHashMap, FxHashSet};

use super::image::{Image, UNKNOWN};
use crate::event::{Event, Function, Instruction};
use crate::feed::Feed;
use crate::linux::elf::Elf;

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
}

impl Worker {
    fn serve(&mut self, request: Request) {
        match request {
            Request::Describe { feed, .. } if feed.is_closed() => {}
            Request::Describe { key, feed, lookups } => {
                let mut bytes = Vec::new();
                lookups.into_iter().for_each(|lookup| self.describe(key, lookup, &mut bytes));
                feed.append(&bytes);
            }
            Request::Forget { key } => {
                self.sent.remove(&key);
                self.images.retain(|_, image| Arc::strong_count(&image.elf) > 1);
            }
            Request::Notify(done) => _ = done.send(()),
        }
    }

    fn describe(&mut self, key: u64, lookup: Lookup, out: &mut Vec<u8>) {
        let Some((elf, bias)) = lookup.file else {
            let function =
                Function { name: UNKNOWN.into(), file: UNKNOWN.into(), ..Function::default() };
            let instruction = Instruction {
                address: lookup.address,
                image: UNKNOWN.into(),
                functions: vec![function],
            };
            return Event::Instruction(instruction).encode(out);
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
