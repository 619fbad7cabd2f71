//! Source files, kept in the trace so that it can be read after they change.
//!
//! A client can name any path. So a local file is read only below the roots that the user gave, and the
//! client is asked only for files that are not this machine's.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;
use tracy_trace::records::SourceFile;
use tracy_trace::{List, SourceRoots};

use super::Out;
use crate::spool::{Blobs, Scratch};
use crate::wire::Fields;
use crate::wire::queries::Queries;
use crate::wire::welcome::Welcome;

const LONGEST_PATH: usize = 4096;
/// A file can be named under endless spellings, and each is stored.
const MAX_BYTES: usize = 256 << 20;

/// Where the client runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    /// Reached over loopback, which may also be a tunnel or a container.
    Local,
    Remote,
}

pub struct Sources {
    roots: SourceRoots,
    peer: Peer,
    client_sends_files: bool,
    /// A file changed after this is not what the program was built from.
    built: Option<SystemTime>,
    /// By the id that the client's answer carries, which is their order of first sight.
    paths: Vec<Box<[u8]>>,
    seen: FxHashSet<Box<[u8]>>,
    stored: FxHashSet<usize>,
    files: Blobs,
    bytes: usize,
}

impl Sources {
    pub fn new(scratch: &Scratch, roots: &[PathBuf], peer: Peer, welcome: &Welcome) -> Self {
        // The date is rounded down to a second, and 0 when unknown.
        let built = Some(welcome.executable_date).filter(|&date| date != 0);
        Self {
            roots: SourceRoots::new(roots),
            peer,
            client_sends_files: welcome.sends_code,
            built: built.and_then(|date| {
                SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(date.saturating_add(1)))
            }),
            paths: Vec::new(),
            seen: FxHashSet::default(),
            stored: FxHashSet::default(),
            files: Blobs::new(scratch),
            bytes: 0,
        }
    }

    pub fn want(&mut self, path: &[u8], queries: &mut Queries) {
        if path.len() > LONGEST_PATH || self.seen.contains(path) {
            return;
        }
        let id = self.paths.len();
        self.seen.insert(path.into());
        self.paths.push(path.into());
        // Clients write `[unknown]` and `<kernel>` where they have no path.
        let Some(text) = str::from_utf8(path)
            .ok()
            .filter(|text| !text.is_empty() && !text.starts_with(['[', '<']))
        else {
            return;
        };
        let local = self
            .roots
            .read(text)
            .filter(|file| self.built.is_none_or(|built| file.modified <= built));
        let is_foreign =
            self.peer == Peer::Remote || (text.starts_with('/') && !Path::new(text).exists());
        match local {
            Some(file) => self.arrived(id, &file.content),
            // Rust's standard library is named by a path that exists nowhere.
            None if is_foreign && self.client_sends_files && !text.starts_with("/rustc/") => {
                queries.ask_source(path, id as u32)
            }
            None => {}
        }
    }

    pub fn arrived(&mut self, id: usize, content: &[u8]) {
        if let Some(path) =
            self.paths.get(id).filter(|_| self.bytes < MAX_BYTES && self.stored.insert(id))
        {
            self.bytes += content.len();
            self.files.push(&[&(path.len() as u16).to_le_bytes(), path, content]);
        }
    }

    pub fn write(self, out: &mut Out) -> io::Result<()> {
        out.list(List::Sources, self.files.len())?;
        self.files.for_each(|blob| {
            let mut fields = Fields(&blob);
            let length = fields.u16();
            out.write(SourceFile {
                path: fields.bytes(length.into()).to_vec(),
                content: fields.0.to_vec(),
            })
        })
    }
}
