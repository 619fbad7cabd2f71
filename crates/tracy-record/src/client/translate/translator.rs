use std::path::PathBuf;

use tracy_builder::{Builder, Location, Options};
use tracy_trace::part::Part;
use tracy_trace::records::Header;

use super::answers::Answers;
use super::clock::Clock;
use super::context::Context;
use super::frames::Frames;
use super::gpu::Gpus;
use super::locks::Locks;
use super::memory::Memory;
use super::plots::Plots;
use super::samples::Samples;
use super::sources::{Peer, Sources};
use super::stacks::StagedStack;
use super::system::System;
use super::{log, plain_zones, zones};
use crate::client::answered::Answered;
use crate::client::checkpoint::Checkpoint;
use crate::client::follow::{Follower, Texts};
use crate::client::pace::Progress;
use crate::client::queries::Queries;
use crate::client::sampling::SamplerLog;
use crate::wire::event::{Event, Time};
use crate::wire::frames::{Decompressor, MAX_DECOMPRESSED};
use crate::wire::queries::Query;
use crate::wire::welcome::Welcome;
use crate::wire::{EventKinds, Events};

/// Takes one client's frames, and builds its trace.
pub struct Translator {
    decompressor: Decompressor,
    kinds: EventKinds,
    frame_count: u64,
    /// How many bytes the last frame expanded to.
    frame_bytes: usize,
    state: State,
    /// For a live view.
    pub follower: Option<Box<Follower>>,
}

struct State {
    context: Context,
    /// The client has sent its last event, and now only answers.
    terminated: bool,
    /// The recording has stopped, so only answers are taken.
    stopped: bool,
    /// The answers in the frames are to another's queries.
    ignores_answers: bool,
    /// About how many events there were besides the starts and ends of zones.
    other_events: u64,
    answers: Answers,
    sources: Sources,
    stack: StagedStack,
    frames: Frames,
    plots: Plots,
    locks: Locks,
    memory: Memory,
    gpus: Gpus,
    samples: Samples,
    system: System,
}

impl Translator {
    pub fn new(
        welcome: Welcome,
        scratch_folder: PathBuf,
        source_roots: &[PathBuf],
        peer: Peer,
    ) -> Self {
        Self::of_part(welcome, None, scratch_folder, source_roots, peer)
    }

    /// For frames whose queries a [`Tracker`](crate::client::track::Tracker) has asked. It goes on from the
    /// `checkpoint`, and [`Self::answer_from`] gives it its names.
    pub fn resume(
        mut welcome: Welcome,
        checkpoint: Option<Checkpoint>,
        part: Option<Part>,
        scratch_folder: PathBuf,
        source_roots: &[PathBuf],
    ) -> Self {
        let frames_before =
            checkpoint.as_ref().map_or(&[][..], |checkpoint| &checkpoint.frames_before);
        let main_frames =
            frames_before.iter().find(|(name, _)| *name == 0).map_or(0, |&(_, count)| count);
        welcome.frames_before = welcome.frames_before.saturating_add(main_frames);
        let mut new = Self::of_part(welcome, part, scratch_folder, source_roots, Peer::Local);
        new.state.ignores_answers = true;
        if let Some(checkpoint) = &checkpoint {
            checkpoint.events.iter().for_each(|event| new.state.take_other_event(event));
            new.state.context.clock.queues = checkpoint.queues;
            new.decompressor = Decompressor::resume(&checkpoint.history);
        }
        for &(name, count) in frames_before {
            let set = new.state.context.label(Query::FrameName, name);
            new.state.context.builder.skip_frames(set, count);
        }
        new
    }

    /// Answers its queries, and those that follow from the answers.
    pub fn answer_from(&mut self, answered: &Answered) {
        let state = &mut self.state;
        state.ignores_answers = false;
        state.look_up_new_code();
        while let Some(subject) = state.context.queries.take_next() {
            match answered.get(subject) {
                Some(events) => events.iter().for_each(|event| state.take_other_event(event)),
                None if subject.0 == Query::SourceLocation => {
                    _ = state.context.awaited_locations.pop_front()
                }
                None => {}
            }
        }
        state.look_up_new_code();
        for (path, content) in answered.source_files() {
            state.context.builder.add_source_file(path, content);
        }
    }

    fn of_part(
        welcome: Welcome,
        part: Option<Part>,
        scratch_folder: PathBuf,
        source_roots: &[PathBuf],
        peer: Peer,
    ) -> Self {
        let mut clock = Clock::new(&welcome);
        let mut builder =
            Builder::new(Options { part, ..builder_options(&welcome, &mut clock, scratch_folder) });
        if welcome.mixes_in_waits {
            builder.identify_wait_samples();
        }
        let kinds = EventKinds::new(welcome.dialect);
        let sources = Sources::new(source_roots, peer, &welcome);
        let state = State {
            context: Context::new(welcome, builder, clock),
            terminated: false,
            stopped: false,
            ignores_answers: false,
            other_events: 0,
            answers: Answers::default(),
            sources,
            stack: StagedStack::default(),
            frames: Frames::default(),
            plots: Plots::default(),
            locks: Locks::default(),
            memory: Memory::default(),
            gpus: Gpus::default(),
            samples: Samples::default(),
            system: System::default(),
        };
        Self {
            decompressor: Decompressor::new(),
            kinds,
            frame_count: 0,
            frame_bytes: 0,
            state,
            follower: None,
        }
    }

    /// Takes one frame. After an error, which names the place, the trace holds all that came before it.
    pub fn take_frame(&mut self, frame: &[u8]) -> Result<(), String> {
        self.frame_count += 1;
        // A frame of answers must not look as late as the last event before it.
        self.state.context.clock.last = 0;
        let bytes = self.decompressor.decompress(frame);
        self.frame_bytes = bytes.as_ref().map_or(0, |bytes| bytes.len());
        let outcome = bytes.and_then(|bytes| match &mut self.follower {
            Some(follower) if !self.state.stopped => {
                self.state.take_followed_events(self.kinds.events(bytes), follower)
            }
            _ => self.state.take_events(self.kinds.events(bytes)),
        });
        self.state.look_up_new_code();
        outcome.map_err(|problem| format!("{problem}, in frame {}", self.frame_count))
    }

    /// Ends the recording. Later frames can only answer queries.
    pub fn stop(&mut self) {
        self.state.stopped = true;
    }

    /// Whether the client has sent its last event.
    pub fn is_terminated(&self) -> bool {
        self.state.terminated
    }

    pub fn welcome(&self) -> &Welcome {
        &self.state.context.welcome
    }

    pub fn queries(&mut self) -> &mut Queries {
        &mut self.state.context.queries
    }

    pub fn builder(&self) -> &Builder {
        &self.state.context.builder
    }

    pub fn zone_count(&self) -> u64 {
        self.builder().zone_count()
    }

    pub fn builder_mut(&mut self) -> &mut Builder {
        &mut self.state.context.builder
    }

    /// The follower, and the names for what it has seen.
    pub fn followed(&mut self) -> Option<(&mut Follower, &dyn Texts)> {
        Some((self.follower.as_deref_mut()?, &self.state.context.builder))
    }

    /// How far the events have got.
    pub fn progress(&self) -> Progress {
        Progress {
            time: self.state.context.clock.last,
            events: 2 * self.builder().zone_count() + self.state.other_events,
            // The client sends a frame before it is full only when its queues are empty.
            has_more_queued: self.frame_bytes > MAX_DECOMPRESSED / 2,
        }
    }

    pub fn has_waited(&self) -> bool {
        self.state.context.has_waited
    }

    pub fn sampler_log(&self) -> SamplerLog {
        self.state.context.sampler_log
    }

    /// Hands over what was held back, and then the builder.
    pub fn finish(self) -> Builder {
        let mut builder = self.state.context.builder;
        self.state.samples.finish(&mut builder);
        self.state.gpus.finish(&mut builder);
        // After a crash, the client goes on for half a second.
        if !builder.has_crashed() {
            builder.extend_to(self.state.plots.last_load_reading);
        }
        builder
    }
}

impl State {
    fn take_events(&mut self, mut events: Events) -> Result<(), String> {
        while !events.is_empty() {
            if !self.stopped {
                take_plain_zones(&mut self.context, &mut events);
            }
            self.other_events += 1;
            events.take_next(
                #[inline(always)]
                |event| self.take_event(event),
            )?;
        }
        Ok(())
    }

    fn take_followed_events(
        &mut self,
        mut events: Events,
        follower: &mut Follower,
    ) -> Result<(), String> {
        while !events.is_empty() {
            take_followed_zones(&mut self.context, &mut events, follower);
            self.other_events += 1;
            events.take_next(|event| {
                follower.take(event);
                self.take_other_event(event);
            })?;
        }
        Ok(())
    }

    #[inline(never)]
    fn take_other_event(&mut self, event: Event) {
        self.take_event(event);
    }

    /// Every kind of event gets a copy of this, so each arm should be one call.
    #[inline(always)]
    fn take_event(&mut self, event: Event) {
        let context = &mut self.context;
        match event {
            Event::Terminate => self.terminated = true,
            Event::Text(text) => text.clone_into(&mut context.staged.text),
            Event::SecondText(text) => text.clone_into(&mut context.staged.second_text),
            Event::Answer(_) if self.ignores_answers => {}
            Event::Answer(answer) => {
                self.answers.take(context, &self.system, &mut self.sources, answer);
            }
            _ if self.stopped => {}

            Event::Thread(id) => context.switch_thread(id),
            Event::Location(payload) => context.stage_location(payload),
            Event::Zone(event) => zones::take_zone(context, event),
            Event::Section(event) => zones::take_section(context, event),
            Event::Stack(event) => self.stack.take(context, event),
            Event::Log(event) => log::take(context, &self.stack, event),
            Event::Frame(event) => self.frames.take(context, event),
            Event::Plot(event) => self.plots.take(context, event),
            Event::Lock(event) => self.locks.take(context, event),
            Event::Memory(event) => self.memory.take(context, event),
            Event::Gpu(event) => self.gpus.take(context, event),
            Event::Sample(event) => self.samples.take(context, &mut self.stack, event),
            Event::System(event) => self.system.take(context, event),
            Event::Ignored => {}
        }
    }

    /// Asks about the instructions, and fetches the files, that the last frame named for the first time.
    fn look_up_new_code(&mut self) {
        for address in self.context.builder.take_new_addresses() {
            self.context.queries.ask_instruction(address);
        }
        self.sources.fetch_new(&mut self.context);
    }
}

/// The hot loop, kept out of line so that it has the registers to itself.
#[inline(never)]
fn take_plain_zones(context: &mut Context, events: &mut Events) {
    plain_zones::take(context, events, drop);
}

#[inline(never)]
fn take_followed_zones(context: &mut Context, events: &mut Events, follower: &mut Follower) {
    plain_zones::take(
        context,
        events,
        #[inline(always)]
        |event| follower.take_zone(event),
    );
}

impl Texts for Builder {
    fn text(&self, address: u64) -> Option<&[u8]> {
        self.label_text(self.find_label(address)?)
    }

    fn location(&self, address: u64) -> Option<Location<&[u8]>> {
        self.declared_location(address)
    }
}

fn builder_options(welcome: &Welcome, clock: &mut Clock, scratch_folder: PathBuf) -> Options {
    let header = Header {
        queue_delay: welcome.duration(welcome.queue_delay_ticks),
        timer_resolution: welcome.duration(welcome.resolution_ticks),
        ns_per_tick: welcome.ns_per_tick,
        frame_offset: welcome.frames_before,
        process_id: welcome.process_id,
        sampling_period: welcome.sampling_period,
        cpu_architecture: welcome.cpu_architecture,
        cpu_id: welcome.cpu_id,
        cpu_maker: welcome.cpu_maker,
        program: welcome.program.clone(),
        capture_date: welcome.date,
        executable_date: welcome.executable_date,
        host: welcome.host.clone(),
        ..Header::default()
    };
    let startup_end = clock.advance(Time::Absolute(welcome.ready_ticks));
    let attached_at =
        welcome.on_demand.then(|| clock.advance(Time::Absolute(welcome.connection_ticks)));
    Options {
        version: welcome.dialect.file_version(),
        scratch_folder,
        header,
        startup_end,
        attached_at,
        memory_faults_expected: welcome.memory_faults_expected,
        late_lock_releases: welcome.dialect.late_releases,
        part: None,
    }
}
