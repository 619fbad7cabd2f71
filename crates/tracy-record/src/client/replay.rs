//! A client's part of a journal, taken as if it came from the socket.

use tracy_sample::Feed;

use super::own_samples::{RunEnd, add_own_samples};
use super::sampling::missing_samples_warning;
use super::translate::{Peer, Translator};
use crate::control::Options;
use crate::destination::Destination;
use crate::error::Error;
use crate::journal::ClientEntry;
use crate::recording::{Ending, Recording};
use crate::wire::Dialect;
use crate::wire::welcome::Welcome;

pub struct Replay {
    translator: Translator,
}

impl Replay {
    /// Reads the client's first entry. An error says what is wrong with it.
    pub fn parse_welcome(entry: ClientEntry) -> Result<Welcome, String> {
        let ClientEntry::Welcome { protocol, bytes } = entry else {
            return Err("it is damaged: the client's welcome is missing".into());
        };
        let Some(dialect) = Dialect::of(protocol) else {
            return Err(format!("it has protocol {protocol}, which needs a newer tracy-tools"));
        };
        Welcome::parse(dialect, bytes)
    }

    pub fn new(welcome: Welcome, destination: &Destination, options: &Options) -> Self {
        let folder = destination.folder();
        Self { translator: Translator::new(welcome, folder, &options.source_roots, Peer::Local) }
    }

    /// An error says what is wrong with the entry. All before it is kept.
    pub fn take(&mut self, entry: ClientEntry) -> Result<(), String> {
        match entry {
            ClientEntry::Welcome { .. } => return Err("the client sent a second welcome".into()),
            ClientEntry::Frame(frame) => self.translator.take_frame(frame)?,
            ClientEntry::Stop => self.translator.stop(),
        }
        // The journal has the answers already.
        self.translator.queries().take_sendable();
        Ok(())
    }

    /// `feed` has the samples of the client's program, if our sampler took them.
    pub fn finish(
        self,
        feed: Option<&Feed>,
        ending: Ending,
        destination: Destination,
        options: &Options,
    ) -> Result<Recording, Error> {
        let welcome = self.translator.welcome().clone();
        let log = self.translator.sampler_log();
        let builder = self.translator.finish();
        let warning = missing_samples_warning(&builder, &welcome, log, None);
        let mut recording = Recording::new(builder, ending, warning, destination);
        if let Some(feed) = feed {
            add_own_samples(&mut recording, &welcome, feed, RunEnd::Unknown, options)?;
        }
        Ok(recording)
    }
}
