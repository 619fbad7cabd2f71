//! A client's part of a journal, taken as if it came from the socket.

use std::io;

use tracy_sample::Feed;

use super::anchors::Anchors;
use super::own_samples::{RunEnd, add_own_samples};
use super::sampling::missing_samples_warning;
use super::translate::{Peer, Translator};
use super::window::{self, Wanted};
use crate::control::Options;
use crate::destination::Destination;
use crate::error::Error;
use crate::journal::{ClientEntry, Snapshot};
use crate::recording::{Ending, Recording, late_delay_warning};
use crate::wire::Dialect;
use crate::wire::welcome::Welcome;

pub struct Replay {
    translator: Translator,
    anchors: Anchors,
    /// Then the entries are passed over, and [`Self::replay_window`] reads them again.
    pub has_window: bool,
    has_missed_window: bool,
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
        Self {
            translator: Translator::new(welcome, folder, &options.source_roots, Peer::Local),
            anchors: Anchors::default(),
            has_window: false,
            has_missed_window: false,
        }
    }

    /// An error says what is wrong with the entry. All before it is kept.
    pub fn take(&mut self, entry: ClientEntry) -> Result<(), String> {
        match entry {
            ClientEntry::Welcome { .. } => return Err("the client sent a second welcome".into()),
            _ if self.has_window => {}
            ClientEntry::Frame(frame) => self.translator.take_frame(frame)?,
            ClientEntry::Stop => self.translator.stop(),
            ClientEntry::Anchor(text) => self.anchors.restore(text),
            ClientEntry::Checkpoint(_) | ClientEntry::Answer(_) | ClientEntry::Time(_) => {
                return Err("an entry that needs a window has none".into());
            }
        }
        // The journal has the answers already.
        self.translator.queries().take_sendable();
        Ok(())
    }

    pub fn replay_window(
        &mut self,
        journal: &Snapshot,
        destination: &Destination,
        options: &Options,
    ) -> io::Result<()> {
        let welcome = self.translator.welcome();
        (self.translator, self.has_missed_window) = window::replay(
            journal,
            welcome,
            Wanted::Last { end: 0 },
            destination.folder(),
            options,
        )?;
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
        let mut builder = self.translator.finish();
        self.anchors.add_to(&mut builder, 0);
        let warning = missing_samples_warning(&builder, &welcome, log, None);
        let mut recording = Recording::new(builder, ending, warning, destination, options);
        recording.add_warnings(self.has_missed_window.then(late_delay_warning));
        if let Some(feed) = feed {
            add_own_samples(&mut recording, &welcome, feed, RunEnd::Unknown, options)?;
        }
        Ok(recording)
    }
}
