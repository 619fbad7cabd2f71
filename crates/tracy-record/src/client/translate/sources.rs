//! Finding the source files that the trace names.
//!
//! A client can name any path. So a local file is read only below the roots that the user gave, and the
//! client is asked only for files that are not this machine's.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tracy_trace::SourceRoots;

use super::context::Context;
use crate::wire::welcome::Welcome;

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
    /// A file changed after this is not what the program was built from.
    built: Option<SystemTime>,
    /// Every path, in the order of first sight. The client's answers carry a position in this list, and
    /// journals hold those answers, so that order is part of the journal's format.
    paths: Vec<Box<[u8]>>,
}

impl Sources {
    pub fn new(roots: &[PathBuf], peer: Peer, welcome: &Welcome) -> Self {
        // The date is rounded down to a second, and 0 when unknown.
        let built = match welcome.executable_date {
            0 => None,
            date => SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(date.saturating_add(1))),
        };
        Self { roots: SourceRoots::new(roots), peer, built, paths: Vec::new() }
    }

    /// Reads or asks for each file that the trace has named since the last call.
    pub fn fetch_new(&mut self, context: &mut Context) {
        for path in context.builder.take_new_files() {
            self.fetch(context, &path, self.paths.len() as u32);
            self.paths.push(path);
        }
    }

    fn fetch(&self, context: &mut Context, path: &[u8], id: u32) {
        let Ok(text) = str::from_utf8(path) else { return };
        if is_placeholder(text) {
            return;
        }
        let local = self.roots.read(text);
        match local.filter(|file| self.built.is_none_or(|built| file.modified <= built)) {
            Some(file) => context.builder.add_source_file(path, &file.content),
            None if context.welcome.sends_code && may_be_with_client(text, self.peer) => {
                context.queries.ask_source_file(path, id);
            }
            None => {}
        }
    }

    pub fn take_answer(&mut self, context: &mut Context, id: u64, content: &[u8]) {
        // Keeps the files in the order in which they were named or sent, wherever frames end.
        self.fetch_new(context);
        if let Some(path) = usize::try_from(id).ok().and_then(|id| self.paths.get(id)) {
            context.builder.add_source_file(path, content);
        }
    }
}

/// Clients write `[unknown]` and `<kernel>` where they have no path.
fn is_placeholder(path: &str) -> bool {
    path.is_empty() || path.starts_with(['[', '<'])
}

pub fn may_be_with_client(path: &str, peer: Peer) -> bool {
    // Rust's standard library is named by a path that exists nowhere.
    if is_placeholder(path) || path.starts_with("/rustc/") {
        return false;
    }
    // On Windows such a path is never this machine's, and one with two slashes would contact a host.
    let is_here = || cfg!(unix) && Path::new(path).exists();
    peer == Peer::Remote || (path.starts_with('/') && !is_here())
}
