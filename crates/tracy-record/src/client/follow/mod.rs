//! What a client is doing at the moment: which zones are open, what the last seconds were spent on, and what was
//! slow. It builds no trace, and keeps nothing that grows with the length of the run.
//!
//! Times stay in the client's ticks, so they have no limit.

mod frames;
mod live;
mod open_zones;
mod slow;
mod sums;
mod texts;

use crate::control::Options;
use crate::flight::Met;
use crate::live::Activity;
use crate::wire::QueueTimes;
use crate::wire::event::{Event, LogEvent, Site, SystemEvent, Time, ZoneEvent};
use crate::wire::welcome::Welcome;
pub use frames::{FrameSets, keep_latest};
use live::Live;
pub use open_zones::{OpenZone, OpenZones, Runner};
use slow::Slow;
pub use texts::Texts;

pub struct Follower {
    pub queues: QueueTimes,
    /// Of the program's own events.
    pub latest_ticks: i64,
    pub zones: OpenZones,
    pub frames: FrameSets,
    /// Those that the next event goes with.
    pub text: Vec<u8>,
    pub location: Vec<u8>,
    live: Option<Live>,
    slow: Slow,
}

impl Follower {
    pub fn new(welcome: &Welcome, options: &Options) -> Self {
        let triggers = options.flight.as_ref().map_or(&[][..], |flight| &flight.triggers);
        Self {
            queues: QueueTimes::default(),
            latest_ticks: welcome.start_ticks,
            zones: OpenZones::default(),
            frames: FrameSets::default(),
            text: Vec::new(),
            location: Vec::new(),
            live: options.is_live.then(|| Live::new(welcome)),
            slow: Slow::new(welcome, triggers),
        }
    }

    #[inline(always)]
    pub fn take_zone(&mut self, event: ZoneEvent) {
        match event {
            ZoneEvent::Id(id) => self.zones.current.next_tag = id,
            ZoneEvent::Begin { time, site, .. } => self.begin(time, site),
            ZoneEvent::End { time } => self.end(time),
            ZoneEvent::Name => self.zones.current.set_name(&self.text),
            _ => self.zones.current.next_tag = 0,
        }
    }

    #[inline(always)]
    fn begin(&mut self, time: Time, site: Site) {
        let ticks = self.queues.advance(time);
        let timeline = &mut self.zones.current;
        let mut slot = 0;
        if let Some(live) = &mut self.live {
            live.sums.charge(timeline, ticks);
            slot = live.sums.slot(site, &self.location);
        }
        timeline.begin(ticks, site, slot, &mut self.location);
    }

    #[inline(always)]
    fn end(&mut self, time: Time) {
        let ticks = self.queues.advance(time);
        let timeline = &mut self.zones.current;
        if let Some(live) = &mut self.live {
            live.sums.charge(timeline, ticks);
        }
        let Some(zone) = timeline.end(ticks) else { return };
        let duration = ticks.wrapping_sub(zone.start);
        if let Some(live) = &mut self.live {
            live.sums.count(zone.slot, duration);
        }
        if duration > self.slow.min_ticks {
            self.slow.note_zone(zone, ticks);
        }
    }

    /// Returns the event with a time that stands by itself, and that time in ticks, or 0.
    #[inline(always)]
    pub fn take<'a>(&mut self, mut event: Event<'a>) -> (Event<'a>, i64) {
        let mut ticks = 0;
        if let Some(time) = event.time_mut() {
            ticks = self.queues.advance(*time);
            *time = Time::Absolute(ticks);
            // The system and devices have their times from elsewhere, and one wrong time would stay for good.
            if !matches!(event, Event::Sample(_) | Event::System(_) | Event::Gpu(_)) {
                self.latest_ticks = self.latest_ticks.max(ticks);
            }
        }
        match event {
            Event::Thread(id) => {
                self.queues.restart_thread_queue();
                self.note_latest();
                self.zones.switch_thread(id);
            }
            Event::Text(text) => text.clone_into(&mut self.text),
            Event::Location(payload) => payload.clone_into(&mut self.location),
            Event::Zone(event) => self.take_zone(event),
            Event::System(SystemEvent::EnterFiber { thread, name, group, .. }) => {
                self.note_latest();
                self.zones.enter_fiber(thread, name, group, ticks);
            }
            Event::System(SystemEvent::LeaveFiber { thread, .. }) => {
                self.note_latest();
                self.zones.leave_fiber(thread);
            }
            Event::Frame(event) => {
                if let Some((set, start)) = self.frames.take(event, ticks) {
                    self.live
                        .iter_mut()
                        .for_each(|live| live.add_frame(set, ticks.wrapping_sub(start)));
                    self.slow.note_frame(set, start..ticks);
                }
            }
            Event::Log(LogEvent::Message(message)) => {
                self.live.iter_mut().for_each(|live| live.add_message(&message, ticks, &self.text));
            }
            _ => {}
        }
        (event, ticks)
    }

    /// The hot path keeps the time only with the thread.
    pub fn note_latest(&mut self) -> i64 {
        self.latest_ticks = self.latest_ticks.max(self.zones.current.latest);
        self.latest_ticks
    }

    /// The last seconds up to `now`, which is in nanoseconds.
    pub fn activity(&mut self, now: i64, texts: &dyn Texts) -> Option<Activity> {
        let activity = self.live.as_mut()?.activity(now, &mut self.zones, texts);
        self.forget_idle();
        Some(activity)
    }

    /// Keeps threads, fibers and frame sets that come and go from filling the memory.
    pub fn forget_idle(&mut self) {
        self.zones.forget_idle();
        self.frames.forget_oldest();
    }

    /// What has met a trigger since the last call, oldest first.
    pub fn take_slow(&mut self, texts: &dyn Texts) -> Vec<Met> {
        self.slow.take(texts)
    }
}
