//! What the last seconds come to.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::mem::take;

use rustc_hash::FxHashMap;
use tracy_builder::Sender;
use tracy_trace::spans::{centre_key, centre_name};

use super::open_zones::OpenZones;
use super::sums::{Kind, Sum, Sums};
use super::texts::Texts;
use crate::flight::DELIVERY_NS;
use crate::live::{Activity, FrameTimes, LIVE_SPAN, Logged, ZoneTimes};
use crate::wire::event::Message;
use crate::wire::welcome::Welcome;

/// More of each than a screen shows.
const MAX_ZONES: usize = 30;
const MAX_MESSAGES: usize = 10;
const MAX_MESSAGE_BYTES: usize = 1000;
const MAX_LAST_FRAMES: usize = 500;

pub struct Live {
    welcome: Welcome,
    pub sums: Sums,
    /// By the address of the set's name.
    frames: FxHashMap<u64, Frames>,
    /// Oldest first.
    slices: VecDeque<Slice>,
    /// Where the next slice starts.
    reached: i64,
    messages: VecDeque<Line>,
}

/// The time between two drawings.
struct Slice {
    start: i64,
    zones: Vec<(Kind, Sum)>,
    frames: FxHashMap<u64, Frames>,
}

#[derive(Default)]
struct Frames {
    sum: Sum,
    last: VecDeque<i64>,
}

#[derive(Default)]
struct Line {
    ticks: i64,
    literal: Option<u64>,
    text: Vec<u8>,
}

impl Sum {
    fn add(&mut self, other: Self) {
        self.own = self.own.saturating_add(other.own);
        self.total = self.total.saturating_add(other.total);
        self.longest = self.longest.max(other.longest);
        self.count += other.count;
    }
}

impl Live {
    pub fn new(welcome: &Welcome) -> Self {
        Self {
            sums: Sums::new(welcome.dialect),
            frames: FxHashMap::default(),
            slices: VecDeque::new(),
            reached: welcome.run_start(),
            messages: VecDeque::new(),
            welcome: welcome.clone(),
        }
    }

    pub fn add_frame(&mut self, set: u64, ticks: i64) {
        let frames = self.frames.entry(set).or_default();
        frames.sum.add(Sum { own: 0, total: ticks, longest: ticks, count: 1 });
        if frames.last.len() == MAX_LAST_FRAMES {
            frames.last.pop_front();
        }
        frames.last.push_back(ticks);
    }

    /// `text` is the one that came just before.
    pub fn add_message(&mut self, message: &Message, ticks: i64, text: &[u8]) {
        if message.sender != Sender::Program {
            return;
        }
        let oldest = (self.messages.len() == MAX_MESSAGES).then(|| self.messages.pop_front());
        let mut line =
            Line { ticks, literal: message.literal, ..oldest.flatten().unwrap_or_default() };
        text[..text.len().min(MAX_MESSAGE_BYTES)].clone_into(&mut line.text);
        self.messages.push_back(line);
    }

    pub fn activity(&mut self, now: i64, zones: &mut OpenZones, texts: &dyn Texts) -> Activity {
        // A zone that looks open may have ended, with its end still on the way.
        let zones = self.sums.take(zones, self.welcome.ticks_at(now - DELIVERY_NS));
        self.slices.push_back(Slice { start: self.reached, zones, frames: take(&mut self.frames) });
        self.reached = self.reached.max(now);
        let start = now - LIVE_SPAN.as_nanos() as i64;
        while self.slices.get(1).is_some_and(|next| next.start <= start) {
            self.slices.pop_front();
        }
        Activity {
            span_ns: (self.reached - self.slices[0].start) as u64,
            zones: self.zones(texts),
            frames: self.frames(texts),
            messages: self.messages(texts),
        }
    }

    fn ns(&self, ticks: i64) -> u64 {
        self.welcome.duration(ticks).max(0) as u64
    }

    fn zones(&self, texts: &dyn Texts) -> Vec<ZoneTimes> {
        let mut by_place = FxHashMap::<(&[u8], &[u8], u32), Sum>::default();
        for (kind, sum) in self.slices.iter().flat_map(|slice| &slice.zones) {
            let place = match kind {
                Kind::Other => Some((&b"(other names)"[..], &[][..], 0)),
                Kind::Address(address) => texts
                    .location(*address)
                    .map(|at| (centre_key(at.zone_name(), at.file), at.file, at.line)),
                Kind::Named(place) => Some((&place.0[..], &place.1[..], place.2)),
            };
            place.into_iter().for_each(|place| by_place.entry(place).or_default().add(*sum));
        }
        let mut all = Vec::from_iter(by_place);
        all.sort_unstable_by_key(|&(place, sum)| (Reverse(sum.own), place));
        let times = |((name, file, line), sum): ((&[u8], &[u8], u32), Sum)| ZoneTimes {
            name: centre_name(&String::from_utf8_lossy(name), &String::from_utf8_lossy(file)),
            file: String::from_utf8_lossy(file).into(),
            line,
            self_ns: self.ns(sum.own),
            count: sum.count,
            total_ns: self.ns(sum.total),
            max_ns: self.ns(sum.longest),
        };
        all.into_iter().take(MAX_ZONES).map(times).collect()
    }

    /// Those of the main set, or else of the one that has the most.
    fn frames(&self, texts: &dyn Texts) -> Option<FrameTimes> {
        let mut sums = FxHashMap::<u64, Sum>::default();
        for (&set, frames) in self.slices.iter().flat_map(|slice| &slice.frames) {
            sums.entry(set).or_default().add(frames.sum);
        }
        let (set, sum) = sums.into_iter().max_by_key(|&(set, sum)| (set == 0, sum.count, set))?;
        let all = self.slices.iter().filter_map(|slice| slice.frames.get(&set));
        let mut last_ns: Vec<_> = all
            .flat_map(|frames| &frames.last)
            .rev()
            .take(MAX_LAST_FRAMES)
            .map(|&ticks| self.ns(ticks))
            .collect();
        last_ns.reverse();
        Some(FrameTimes {
            name: String::from_utf8_lossy(texts.text(set).unwrap_or(b"Frame")).into(),
            count: sum.count,
            total_ns: self.ns(sum.total),
            max_ns: self.ns(sum.longest),
            last_ns,
        })
    }

    fn messages(&self, texts: &dyn Texts) -> Vec<Logged> {
        let logged = |line: &Line| {
            let text = line.literal.map_or(Some(&line.text[..]), |address| texts.text(address))?;
            let time_ns =
                (self.welcome.time_of(line.ticks) - self.welcome.run_start()).max(0) as u64;
            Some(Logged { time_ns, text: String::from_utf8_lossy(text).into() })
        };
        let mut messages: Vec<_> = self.messages.iter().filter_map(logged).collect();
        messages.sort_by_key(|message| message.time_ns);
        messages
    }
}
