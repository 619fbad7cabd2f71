//! The zones that have begun and not yet ended.

use std::mem::{swap, take};

use rustc_hash::FxHashMap;

use crate::wire::event::Site;
use crate::wire::stored::StoredEvents;

/// How far below the innermost zone a tag is looked for, as in the builder.
const MAX_SEARCH_DEPTH: usize = 256;
/// A program that never ends its zones must not fill the memory. Deeper ones take the place of the innermost.
const MAX_DEPTH: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Runner {
    Thread(u32),
    /// By the address of its name.
    Fiber(u64),
}

#[derive(Default)]
pub struct OpenZones {
    /// Of the thread that the events come from, or of its fiber.
    pub current: Timeline,
    pub current_thread: u32,
    others: FxHashMap<Runner, Timeline>,
    /// By thread.
    pub fibers: FxHashMap<u32, RunningFiber>,
}

#[derive(Clone, Copy)]
pub struct RunningFiber {
    pub name: u64,
    pub since: i64,
}

#[derive(Default)]
pub struct Timeline {
    /// Those from `depth` on have ended, and wait for their buffers to be used again.
    zones: Vec<OpenZone>,
    depth: usize,
    /// The client's number for the zone that the next event is about, or 0.
    pub next_tag: u32,
    /// The latest start or end.
    pub latest: i64,
    /// Up to when the innermost zone's own time has been counted.
    pub counted_until: i64,
    /// For a fiber: its group, and the thread that ran it last.
    pub group: i32,
    pub host: u32,
}

#[derive(Default)]
pub struct OpenZone {
    pub start: i64,
    pub tag: u32,
    /// Its place among the live view's sums.
    pub slot: u32,
    /// Of its location, or 0 if that is in `payload`.
    pub address: u64,
    pub payload: Vec<u8>,
    pub details: Option<Box<Details>>,
}

#[derive(Default)]
pub struct Details {
    pub name: Option<Vec<u8>>,
    /// The events that sent its call stack.
    pub stack: StoredEvents,
    /// Those that gave it texts and a colour.
    pub events: StoredEvents,
}

impl OpenZone {
    pub fn site(&self) -> Site {
        if self.address == 0 { Site::Staged } else { Site::Address(self.address) }
    }
}

impl Timeline {
    pub fn open(&self) -> &[OpenZone] {
        &self.zones[..self.depth]
    }

    pub fn open_mut(&mut self) -> &mut [OpenZone] {
        &mut self.zones[..self.depth]
    }

    #[inline(always)]
    pub fn innermost(&self) -> Option<&OpenZone> {
        self.zones.get(self.depth.wrapping_sub(1))
    }

    /// `payload` is taken if the site is staged.
    #[inline(always)]
    pub fn begin(&mut self, start: i64, site: Site, slot: u32, payload: &mut Vec<u8>) {
        if self.depth >= self.zones.len() {
            self.grow();
        }
        let zone = &mut self.zones[self.depth];
        self.depth += 1;
        self.latest = start;
        zone.start = start;
        zone.tag = take(&mut self.next_tag);
        zone.slot = slot;
        zone.details = None;
        match site {
            Site::Address(address) => zone.address = address,
            Site::Staged => {
                zone.address = 0;
                swap(&mut zone.payload, payload);
                payload.clear();
            }
        }
    }

    #[cold]
    fn grow(&mut self) {
        if self.depth < MAX_DEPTH {
            self.zones.push(OpenZone::default());
        } else {
            self.depth -= 1;
        }
    }

    /// Ends a zone, and any that are still open inside it.
    #[inline(always)]
    pub fn end(&mut self, ticks: i64) -> Option<&OpenZone> {
        let tag = take(&mut self.next_tag);
        self.latest = ticks;
        self.depth =
            if self.innermost()?.tag == tag { self.depth - 1 } else { self.depth_of(tag)? };
        self.zones.get(self.depth)
    }

    #[inline(never)]
    fn depth_of(&self, tag: u32) -> Option<usize> {
        let steps =
            self.open().iter().rev().take(MAX_SEARCH_DEPTH).position(|zone| zone.tag == tag)?;
        Some(self.depth - 1 - steps)
    }

    /// Those of the zone that the next event is about.
    pub fn details(&mut self) -> Option<&mut Details> {
        let depth = self.depth_of(self.next_tag)?;
        Some(self.zones[depth].details.get_or_insert_default())
    }

    #[inline(never)]
    pub fn set_name(&mut self, name: &[u8]) {
        self.details().into_iter().for_each(|details| details.name = Some(name.into()));
        self.next_tag = 0;
    }
}

impl OpenZones {
    pub fn current_runner(&self) -> Runner {
        let thread = self.current_thread;
        self.fibers.get(&thread).map_or(Runner::Thread(thread), |fiber| Runner::Fiber(fiber.name))
    }

    /// Runs `change`, after which another timeline may be the current one.
    fn switch(&mut self, change: impl FnOnce(&mut Self)) {
        self.others.insert(self.current_runner(), take(&mut self.current));
        change(self);
        self.current = self.others.remove(&self.current_runner()).unwrap_or_default();
    }

    pub fn switch_thread(&mut self, id: u32) {
        self.switch(|zones| zones.current_thread = id);
    }

    pub fn enter_fiber(&mut self, thread: u32, name: u64, group: i32, since: i64) {
        self.switch(|zones| {
            let timeline = zones.others.entry(Runner::Fiber(name)).or_default();
            timeline.group = group;
            timeline.host = thread;
            zones.fibers.insert(thread, RunningFiber { name, since });
        });
    }

    pub fn leave_fiber(&mut self, thread: u32) {
        self.switch(|zones| _ = zones.fibers.remove(&thread));
    }

    /// In an order that is the same each time.
    pub fn timelines_mut(&mut self) -> Vec<(Runner, &mut Timeline)> {
        let current = (self.current_runner(), &mut self.current);
        let others = self.others.iter_mut().map(|(&runner, timeline)| (runner, timeline));
        let mut all: Vec<_> = others.chain([current]).collect();
        all.sort_unstable_by_key(|&(runner, _)| runner);
        all
    }

    pub fn forget_idle(&mut self) {
        let is_running = |runner, timeline: &Timeline| {
            self.fibers.get(&timeline.host).is_some_and(|fiber| runner == Runner::Fiber(fiber.name))
        };
        self.others.retain(|&runner, timeline| {
            timeline.depth > 0 || timeline.next_tag != 0 || is_running(runner, timeline)
        });
    }
}
