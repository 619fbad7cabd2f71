//! Takes a client's frames in place of the translator, for a recording that keeps only a window of time.
//!
//! It builds nothing. It asks the client for names, and keeps the state that the events leave. At the end of any
//! frame it can write that state down as a [`Checkpoint`]: the few events that would have led to it. A translator
//! that takes those can go on with the next frame, so the frames before are no longer needed.

mod gpu;
mod lasting;
mod locks;
mod memory;
mod names;
mod stacks;
mod zones;

use super::answered::Answered;
use super::checkpoint::Checkpoint;
use super::follow::{Follower, Texts};
use super::pace::Progress;
use super::queries::Queries;
use super::translate::Peer;
use crate::control::Options;
use crate::wire::event::{Event, GpuEvent, LogEvent, Site, StackSource, ZoneEvent};
use crate::wire::frames::{Decompressor, MAX_DECOMPRESSED};
use crate::wire::stored::StoredEvents;
use crate::wire::welcome::Welcome;
use crate::wire::{EventKinds, Events};

use names::Names;
use stacks::Stacks;

pub struct Tracker {
    decompressor: Decompressor,
    kinds: EventKinds,
    frame_count: u64,
    frame_bytes: usize,
    state: State,
}

struct State {
    welcome: Welcome,
    follower: Follower,
    names: Names,
    stacks: Stacks,
    memory: memory::Memory,
    locks: locks::Locks,
    gpus: gpu::Gpus,
    lasting: lasting::Lasting,
    second_text: Vec<u8>,
    zone_count: u64,
    other_events: u64,
    crash_ticks: Option<i64>,
    terminated: bool,
    stopped: bool,
}

impl Tracker {
    pub fn new(welcome: Welcome, peer: Peer, options: &Options) -> Self {
        let kinds = EventKinds::new(welcome.dialect);
        let state = State {
            follower: Follower::new(&welcome, options),
            names: Names::new(&welcome, peer),
            welcome,
            stacks: Stacks::default(),
            memory: Default::default(),
            locks: Default::default(),
            gpus: Default::default(),
            lasting: Default::default(),
            second_text: Vec::new(),
            zone_count: 0,
            other_events: 0,
            crash_ticks: None,
            terminated: false,
            stopped: false,
        };
        Self { decompressor: Decompressor::new(), kinds, frame_count: 0, frame_bytes: 0, state }
    }

    /// One that goes on from a checkpoint, only to make a later one.
    pub fn resume(welcome: Welcome, checkpoint: Option<Checkpoint>) -> Self {
        let mut new = Self::new(welcome, Peer::Local, &Options::default());
        if let Some(checkpoint) = checkpoint {
            checkpoint.events.iter().for_each(|event| new.state.take_event(event));
            let follower = &mut new.state.follower;
            follower.queues = checkpoint.queues;
            for &(name, count) in &checkpoint.frames_before {
                follower.frames.0.entry(name).or_default().earlier = count;
            }
            new.decompressor = Decompressor::resume(&checkpoint.history);
        }
        new
    }

    /// Takes one frame. An error names the place.
    pub fn take_frame(&mut self, frame: &[u8]) -> Result<(), String> {
        self.frame_count += 1;
        let bytes = self.decompressor.decompress(frame);
        self.frame_bytes = bytes.as_ref().map_or(0, |bytes| bytes.len());
        let outcome = bytes.and_then(|bytes| self.state.take_events(self.kinds.events(bytes)));
        self.state.follower.note_latest();
        outcome.map_err(|problem| format!("{problem}, in frame {}", self.frame_count))
    }

    /// Also forgets the names that nothing has used since the last one.
    pub fn checkpoint(&mut self) -> Checkpoint {
        let state = &mut self.state;
        state.follower.forget_idle();
        let mut events = StoredEvents::default();
        state.lasting.write(&mut events);
        state.gpus.write(&state.welcome, &mut events);
        state.locks.write(&mut events);
        state.memory.write(&mut events);
        let sets = &state.follower.frames.0;
        events.extend(sets.values().filter_map(|set| set.open).map(Event::Frame));
        let frames_before = sets.iter().map(|(&name, set)| (name, set.earlier)).collect();
        zones::write(&mut state.follower.zones, &state.stacks, &mut events);
        state.write_staged(&mut events);

        events.iter().for_each(|event| state.names.note(&event));
        state.names.forget_unused();
        state.stacks.forget_unused();
        Checkpoint {
            history: self.decompressor.history().into(),
            queues: state.follower.queues,
            frames_before,
            events,
        }
    }

    /// The time of the latest event, or of the crash.
    pub fn latest_time(&self) -> i64 {
        let state = &self.state;
        state.welcome.time_of(state.crash_ticks.unwrap_or(state.follower.latest_ticks))
    }

    pub fn progress(&self) -> Progress {
        Progress {
            time: self.latest_time(),
            events: 2 * self.state.zone_count + self.state.other_events,
            has_more_queued: self.frame_bytes > MAX_DECOMPRESSED / 2,
        }
    }

    pub fn followed(&mut self) -> (&mut Follower, &dyn Texts) {
        (&mut self.state.follower, &self.state.names.answered)
    }

    pub fn answered(&mut self) -> &mut Answered {
        &mut self.state.names.answered
    }

    pub fn queries(&mut self) -> &mut Queries {
        &mut self.state.names.queries
    }

    pub fn welcome(&self) -> &Welcome {
        &self.state.welcome
    }

    pub fn zone_count(&self) -> u64 {
        self.state.zone_count
    }

    pub fn has_gpus(&self) -> bool {
        !self.state.gpus.is_empty()
    }

    pub fn has_crashed(&self) -> bool {
        self.state.crash_ticks.is_some()
    }

    pub fn is_terminated(&self) -> bool {
        self.state.terminated
    }

    pub fn is_stopped(&self) -> bool {
        self.state.stopped
    }

    /// Ends the recording. Later frames can only answer queries.
    pub fn stop(&mut self) {
        self.state.stopped = true;
    }
}

impl State {
    fn take_events(&mut self, mut events: Events) -> Result<(), String> {
        while !events.is_empty() {
            if !self.stopped {
                self.take_plain_zones(&mut events);
            }
            self.other_events += 1;
            events.take_next(|event| self.take_event(event))?;
        }
        Ok(())
    }

    /// The hot loop.
    #[inline(never)]
    fn take_plain_zones(&mut self, events: &mut Events) {
        events.take_plain_zones(
            #[inline(always)]
            |event| {
                if let ZoneEvent::Begin { site, .. } = event {
                    self.zone_count += 1;
                    if let Site::Address(address) = site {
                        self.names.note_location(address);
                    }
                }
                self.follower.take_zone(event);
                true
            },
        );
    }

    #[inline(never)]
    fn take_event(&mut self, event: Event) {
        match event {
            Event::Terminate => self.terminated = true,
            Event::Text(text) => text.clone_into(&mut self.follower.text),
            Event::SecondText(text) => text.clone_into(&mut self.second_text),
            Event::Answer(answer) => {
                self.names.take_answer(answer, [&self.follower.text, &self.second_text])
            }
            _ if self.stopped => {}
            _ => self.take_timed_event(event),
        }
    }

    #[inline(always)]
    fn take_timed_event(&mut self, event: Event) {
        self.names.note(&event);
        if let Event::Zone(event) = event {
            zones::add_details(&mut self.follower, event);
        }
        let (event, ticks) = self.follower.take(event);
        let Self { follower, stacks, names, .. } = self;
        let runner = || follower.zones.current_runner();
        match event {
            Event::Stack(event) => stacks.take(event, runner(), names),
            Event::Sample(event) => stacks.take_sample(event, names),
            Event::Zone(ZoneEvent::Begin { stack, .. }) => {
                self.zone_count += 1;
                let stack = stacks.take_staged(stack, runner());
                zones::set_stack(&mut follower.zones, stack);
            }
            Event::Log(LogEvent::Message(message)) if message.stack != StackSource::None => {
                stacks.take_staged(message.stack, runner());
            }
            Event::Log(LogEvent::Crash { .. }) => {
                stacks.take_crash(runner(), names);
                self.crash_ticks = Some(ticks);
            }
            Event::Memory(event) => self.memory.take(event, ticks, stacks),
            Event::Lock(event) => _ = self.locks.take(event, &follower.text),
            Event::Gpu(event) => {
                if let GpuEvent::Begin { stack, .. } = event {
                    stacks.take_staged(stack, runner());
                }
                _ = self.gpus.take(event, self.welcome.time_of(ticks), &follower.text);
            }
            _ => self.lasting.take(event, ticks, &follower.text),
        }
    }

    /// A frame can end between an event and the data that comes just before it.
    fn write_staged(&self, events: &mut StoredEvents) {
        self.stacks.write_staged(events);
        events.extend([Event::Text(&self.follower.text), Event::SecondText(&self.second_text)]);
        if !self.follower.location.is_empty() {
            events.push(Event::Location(&self.follower.location));
        }
    }
}
