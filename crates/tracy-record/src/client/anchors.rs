//! What ties a client's clock to this machine's.

use std::time::{SystemTime, UNIX_EPOCH};

use tracy_builder::Builder;
use tracy_trace::Anchor;

use super::clock::client_clock;
use super::translate::Peer;
use crate::flight::nanoseconds;
use crate::host::read_clocks;
use crate::wire::welcome::Welcome;

/// The first and the last, which give the rate of the client's clock.
#[derive(Default)]
pub struct Anchors {
    first: Option<Anchor>,
    last: Option<Anchor>,
}

impl Anchors {
    pub fn add(&mut self, anchor: Anchor) {
        *(if self.first.is_none() { &mut self.first } else { &mut self.last }) = Some(anchor);
    }

    /// Takes a journal's entry.
    pub fn restore(&mut self, text: &[u8]) {
        str::from_utf8(text)
            .ok()
            .and_then(Anchor::from_app_info)
            .into_iter()
            .for_each(|anchor| self.add(anchor));
    }

    pub fn add_to(self, builder: &mut Builder, skipped_ns: i64) {
        for anchor in self.first.into_iter().chain(self.last) {
            builder.anchor(&Anchor { time: anchor.time.saturating_sub(skipped_ns), ..anchor });
        }
    }
}

/// One for this moment. Where the client's clock cannot be read here, it goes by `estimate`, the time that the
/// client's events show it to have reached.
pub fn anchor_now(welcome: &Welcome, peer: Peer, estimate: Option<i64>) -> Option<Anchor> {
    let reading = read_clocks().filter(|_| peer == Peer::Local);
    let exact =
        reading.and_then(|reading| Some(reading.anchor(client_clock(welcome, reading)?(reading))));
    let date_ns = nanoseconds(SystemTime::now().duration_since(UNIX_EPOCH).ok()?);
    exact.or(estimate.map(|time| Anchor { time, date_ns, machine: None }))
}
