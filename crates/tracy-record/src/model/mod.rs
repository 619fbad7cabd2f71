//! Everything received so far, in a form that can be written as a trace. Each kind of data has a module
//! that takes its events and writes its part of the file.

mod answers;
mod context;
mod dispatch;
mod faults;
mod frames;
mod gpu;
mod locations;
mod locks;
mod memory;
mod messages;
mod plots;
mod samples;
mod save;
mod scheduling;
mod sections;
mod sources;
mod stacks;
mod strings;
mod threads;
mod zones;

use std::path::PathBuf;

use tracy_trace::records::Crash;
use tracy_trace::{LocationId, PendingFile, StackId, StringId};

use crate::spool::Scratch;
use crate::wire::events::{self, Shape};
use crate::wire::frames::Unpacker;
use crate::wire::queries::Queries;
use crate::wire::welcome::Welcome;
use context::Context;
pub use sources::Peer;

type Out = tracy_trace::Writer<PendingFile>;

/// Decodes a client's frames into a [`Model`].
pub struct Decoder {
    unpacker: Unpacker,
    frames: u64,
    pub model: Model,
}

impl Decoder {
    pub fn new(model: Model) -> Self {
        Self { unpacker: Unpacker::new(), frames: 0, model }
    }

    /// Takes one frame. After an error, which names the place, the model holds all that came before it.
    pub fn take_frame(&mut self, frame: &[u8]) -> Result<(), String> {
        self.frames += 1;
        let outcome = self.unpacker.unpack(frame).and_then(|events| self.model.take_events(events));
        outcome.map_err(|problem| format!("{problem}, in frame {}", self.frames))
    }
}

pub struct Model {
    pub welcome: Welcome,
    pub scratch: Scratch,
    /// The client has sent its last event and now only answers.
    pub said_goodbye: bool,
    /// Set when recording stops early: from then on only answers are taken.
    pub closing: bool,
    shapes: Vec<Shape>,
    staged: Staged,
    context: Context,
    zones: zones::Zones,
    frames: frames::Frames,
    sections: sections::Sections,
    plots: plots::Plots,
    messages: messages::Messages,
    locks: locks::Locks,
    memory: memory::Memory,
    gpu: gpu::Gpu,
    stacks: stacks::Stacks,
    samples: samples::Samples,
    scheduling: scheduling::Scheduling,
    crash: Crash,
    app_info: Vec<StringId>,
}

/// Data that arrives as an event of its own, just before the event that it belongs to.
#[derive(Default)]
struct Staged {
    text: Vec<u8>,
    second_text: Vec<u8>,
    location: locations::Dynamic,
    serial_stack: StackId,
    pool: u64,
    image: Vec<u8>,
}

impl Model {
    pub fn new(
        welcome: Welcome,
        scratch_folder: PathBuf,
        source_roots: &[PathBuf],
        peer: Peer,
    ) -> Self {
        let scratch = Scratch::new(scratch_folder);
        let sources = sources::Sources::new(&scratch, source_roots, peer, &welcome);
        let mut context = Context::new(&welcome, &scratch, sources);
        Self {
            said_goodbye: false,
            closing: false,
            shapes: events::shapes(welcome.dialect),
            staged: Staged::default(),
            zones: zones::Zones::new(&scratch),
            frames: frames::Frames::new(&scratch, &welcome, &mut context),
            sections: sections::Sections::default(),
            plots: plots::Plots::new(&scratch),
            messages: messages::Messages::new(&scratch),
            locks: locks::Locks::new(&scratch, &welcome),
            memory: memory::Memory::new(&scratch, &welcome),
            gpu: gpu::Gpu::new(&scratch),
            stacks: stacks::Stacks::new(&scratch, &welcome),
            samples: samples::Samples::new(&scratch, &welcome),
            scheduling: scheduling::Scheduling::new(&scratch),
            crash: Crash::default(),
            app_info: Vec::new(),
            context,
            scratch,
            welcome,
        }
    }

    pub fn queries(&mut self) -> &mut Queries {
        &mut self.context.queries
    }

    pub fn zone_count(&self) -> u64 {
        self.zones.count()
    }

    /// Whether the file format's 32-bit counts are about to run out.
    pub fn is_full(&self) -> bool {
        self.zone_count() > u64::from(u32::MAX) - (1 << 20)
    }

    fn describe(&self, location: LocationId) -> String {
        self.context.describe(location)
    }
}
