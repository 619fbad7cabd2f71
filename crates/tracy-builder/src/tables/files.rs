//! Source files, kept in the trace so that it can be read after they change.

use std::io;

use rustc_hash::FxHashSet;
use tracy_trace::List;
use tracy_trace::records::SourceFile;

use crate::sink::Sink;
use crate::spool::{Blobs, Scratch};

const MAX_PATH_BYTES: usize = 4096;
/// A file can be named under endless spellings, and each is stored.
const MAX_TOTAL_BYTES: usize = 256 << 20;

pub struct Files {
    named: FxHashSet<Box<[u8]>>,
    /// Those that no source has been told of yet.
    new: Vec<Box<[u8]>>,
    stored: FxHashSet<Box<[u8]>>,
    /// In the order of `contents`.
    stored_paths: Vec<Box<[u8]>>,
    contents: Blobs,
    total_bytes: usize,
}

impl Files {
    pub fn new(scratch: &Scratch) -> Self {
        Self {
            named: FxHashSet::default(),
            new: Vec::new(),
            stored: FxHashSet::default(),
            stored_paths: Vec::new(),
            contents: Blobs::new(scratch),
            total_bytes: 0,
        }
    }

    /// Notes that the trace names `path`.
    pub fn note(&mut self, path: &[u8]) {
        if path.len() <= MAX_PATH_BYTES && !self.named.contains(path) {
            self.named.insert(path.into());
            self.new.push(path.into());
        }
    }

    pub fn take_new(&mut self) -> Vec<Box<[u8]>> {
        std::mem::take(&mut self.new)
    }

    pub fn store(&mut self, path: &[u8], content: &[u8]) {
        if self.total_bytes < MAX_TOTAL_BYTES && self.stored.insert(path.into()) {
            self.total_bytes += content.len();
            self.stored_paths.push(path.into());
            self.contents.push(content);
        }
    }

    pub fn write(self, out: &mut Sink) -> io::Result<()> {
        out.list(List::Sources, self.contents.len())?;
        let mut paths = self.stored_paths.into_iter();
        self.contents.for_each(|content| {
            let path = paths.next().unwrap_or_default().into();
            out.write(SourceFile { path, content })
        })
    }
}
