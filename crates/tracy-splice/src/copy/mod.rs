//! From a trace's records to calls of the builder.
//!
//! `context` turns the file's ids into handles, and `role` says what changes on the way. Each subject has a
//! module, which remembers what the records that follow belong to.

mod code;
mod context;
mod events;
mod frames;
mod gpu;
mod locations;
mod messages;
mod role;
mod samples;
mod system;
mod zones;

use std::io;
use std::ops::ControlFlow;

use tracy_builder::{Builder, Coverage, Trace};
use tracy_trace::conventions::FOLDED_WARNING;
use tracy_trace::records::{ZoneEnd, ZoneStart};
use tracy_trace::{Error, Record, Visitor, Warning};

use crate::input::Input;
use context::Context;
pub use role::{MAX_PROCESSES, Owner, Role, Shared};

/// Gives the builder all of `input` but its app info.
pub fn copy(
    input: &Input,
    role: Role,
    shared: &mut Shared,
    builder: &mut Builder,
) -> Result<(), Error> {
    let mut copier = Copier {
        context: Context::new(input, role, shared, builder),
        frames: Default::default(),
        events: Default::default(),
        messages: Default::default(),
        zones: Default::default(),
        samples: Default::default(),
        gpu: Default::default(),
        system: Default::default(),
        outcome: Ok(()),
    };
    input.read_again(&mut copier)?;
    copier.outcome?;
    Ok(copier.messages.finish(&mut copier.context)?)
}

/// The inputs have their `warnings` about the programs already. The builder adds only what did not fit.
pub fn finish(builder: Builder, warnings: impl IntoIterator<Item = Warning>) -> Trace {
    let mut trace = builder.finish(Coverage::StoppedEarly);
    trace.warnings.retain(|own| own.code.starts_with("too-many-"));
    // Reports go by this one, so it must be true of the new file.
    let kept = warnings.into_iter().filter(|warning| warning.code != FOLDED_WARNING);
    trace.warnings.splice(..0, kept);
    trace
}

struct Copier<'a> {
    context: Context<'a>,
    frames: frames::Frames,
    events: events::Events,
    messages: messages::Messages,
    zones: zones::Zones,
    samples: samples::Samples,
    gpu: gpu::Gpu,
    system: system::System,
    outcome: io::Result<()>,
}

impl Visitor for Copier<'_> {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        let context = &mut self.context;
        context.observe(&record);
        self.frames.take(context, &record);
        self.events.take(context, &record);
        self.messages.take(context, &record);
        self.zones.take(&record);
        self.gpu.take(context, &record);
        self.system.take(context, &record);
        code::take(context, &record);
        self.outcome = self.samples.take(context, &record);
        if self.outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    #[inline]
    fn zone_start(&mut self, zone: ZoneStart) -> ControlFlow<()> {
        self.zones.start(&mut self.context, zone);
        ControlFlow::Continue(())
    }

    #[inline]
    fn zone_end(&mut self, end: ZoneEnd) -> ControlFlow<()> {
        self.zones.end(&mut self.context, end.time);
        ControlFlow::Continue(())
    }
}
