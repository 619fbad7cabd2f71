//! Hands each event to the module that keeps its kind.

use std::mem::take;

use tracy_trace::records::{Crash, LockEvent, Message, Plot};
use tracy_trace::{LocationId, StackId};

use super::Model;
use super::faults::Fault;
use super::gpu::Edge;
use super::locations::Dynamic;
use super::memory::Moment;
use super::messages::{Entry, Text};
use super::zones::{Details, Zones};
use crate::wire::Fields;
use crate::wire::events::Kind::{self, *};
use crate::wire::events::{FROM_16_BITS, FROM_32_BITS};
use crate::wire::queries::Query;

impl Model {
    pub(super) fn take_events(&mut self, all: &[u8]) -> Result<(), String> {
        let mut bytes = all;
        loop {
            if !self.closing {
                bytes = self.take_plain_zones(bytes);
            }
            let Some((&id, rest)) = bytes.split_first() else { return Ok(()) };
            let offset = all.len() - bytes.len();
            let shape = *self
                .shapes
                .get(usize::from(id))
                .ok_or_else(|| format!("byte {offset} starts no known event"))?;
            let (body, tail, rest) = shape
                .split(rest)
                .ok_or_else(|| format!("the event at byte {offset} is cut short"))?;
            if self.closing {
                self.take_answer(shape.kind, Fields(body), tail);
            } else {
                self.take_event(shape.kind, Fields(body), tail);
            }
            bytes = rest;
        }
    }

    /// The hot loop: zones with a fixed location, in their commonest forms. Sizes are constants here, so
    /// that finding the next event waits for no table.
    #[inline(never)]
    fn take_plain_zones<'a>(&mut self, mut bytes: &'a [u8]) -> &'a [u8] {
        let is_compact = self.welcome.dialect.compact;
        while let Some([id, body @ ..]) = bytes.first_chunk::<17>() {
            let mut fields = Fields(body);
            let (difference, begins) =
                match self.shapes.get(usize::from(*id)).map(|shape| shape.kind) {
                    Some(ZoneBegin16) => (fields.u16().into(), true),
                    Some(ZoneEnd16) => (fields.u16().into(), false),
                    Some(ZoneBegin) if !is_compact => (fields.i64(), true),
                    Some(ZoneEnd) if !is_compact => (fields.i64(), false),
                    _ => break,
                };
            let time = self.context.clock.thread(difference);
            if begins {
                let location = self.context.fixed_location(fields.u64());
                self.zones.begin(&mut self.context, time, location, None);
            } else {
                self.zones.end(&mut self.context, time);
            }
            bytes = &bytes[17 - fields.0.len()..];
        }
        bytes
    }

    /// Reads the time difference of an event that has a 16-bit, a 32-bit and a 64-bit form.
    fn sized_difference(&self, kind: Kind, fields: &mut Fields) -> i64 {
        match kind {
            ZoneBegin16
            | ZoneBeginCallstack16
            | ZoneEnd16
            | CallstackSample16
            | CallstackSampleContextSwitch16 => fields.u16().into(),
            ZoneBegin32
            | ZoneBeginCallstack32
            | ZoneEnd32
            | CallstackSample32
            | CallstackSampleContextSwitch32 => i64::from(fields.u32()) + FROM_16_BITS,
            _ => match fields.i64() {
                difference @ 0.. if self.welcome.dialect.compact => {
                    difference.wrapping_add(FROM_32_BITS)
                }
                difference => difference,
            },
        }
    }

    fn take_event(&mut self, kind: Kind, mut f: Fields, tail: &[u8]) {
        let (context, staged) = (&mut self.context, &mut self.staged);
        match kind {
            ThreadContext => {
                context.threads.switch_to(f.u32());
                context.clock.thread_ticks = 0;
            }

            SourceLocationPayload => staged.location = context.dynamic_location(tail),
            CallstackPayload => self.stacks.stage_native(tail),
            CallstackAllocPayload => self.stacks.stage_scripted(context, tail),
            CallstackSerial => staged.serial_stack = self.stacks.take(context),
            Callstack | CallstackAlloc => {
                let track = context.current_track();
                context.threads.tracks[track].next_stack = self.stacks.take(context);
            }
            MemNamePayload => staged.pool = f.u64(),
            FrameImageData => staged.image = tail.to_vec(),

            ZoneBegin | ZoneBegin32 | ZoneBegin16 => self.begin_zone(kind, f, false),
            ZoneBeginCallstack | ZoneBeginCallstack32 | ZoneBeginCallstack16 => {
                self.begin_zone(kind, f, true)
            }
            ZoneBeginAllocSrcLoc => self.begin_dynamic_zone(f, false),
            ZoneBeginAllocSrcLocCallstack => self.begin_dynamic_zone(f, true),
            ZoneEnd | ZoneEnd32 | ZoneEnd16 => {
                let difference = self.sized_difference(kind, &mut f);
                let time = self.context.clock.thread(difference);
                self.zones.end(&mut self.context, time);
            }
            ZoneValidation => {
                let track = context.current_track();
                context.threads.tracks[track].timeline.expect_id(f.u32());
            }
            ZoneText => Zones::add_text(context, &staged.text),
            ZoneValue if self.welcome.dialect.hex_values => {
                Zones::add_text(context, format!("{0} [{0:#x}]", f.u64()).as_bytes())
            }
            ZoneValue => Zones::add_text(context, f.u64().to_string().as_bytes()),
            ZoneName => {
                Zones::annotate(context, |details| details.name = Some(staged.text.clone()))
            }
            ZoneColor => Zones::annotate(context, |details| details.color = f.color()),

            Kind::Message
            | MessageColor
            | MessageCallstack
            | MessageColorCallstack
            | MessageLiteral
            | MessageLiteralColor
            | MessageLiteralCallstack
            | MessageLiteralColorCallstack => self.message(kind, f),
            MessageAppInfo => self.app_info.push(context.text(&staged.text)),
            ParamSetup => context.faults.note(Fault::Parameter),
            CrashReport => {
                let (time, message, track) =
                    (context.clock.absolute(f.i64()), f.u64(), context.current_track());
                context.want_string(Query::String, message);
                let stack = context.take_thread_stack().0;
                self.crash =
                    Crash { thread: context.threads.tracks[track].id, time, message, stack };
            }

            FrameMarkMsg | FrameMarkMsgStart | FrameMarkMsgEnd | FrameVsync => {
                let time = context.clock.absolute(f.i64());
                match kind {
                    FrameMarkMsg => self.frames.mark(context, f.u64(), time),
                    FrameMarkMsgStart => self.frames.start(context, f.u64(), time),
                    FrameMarkMsgEnd => self.frames.end(context, f.u64(), time),
                    _ => self.frames.vsync(context, f.u32(), time),
                }
            }
            FrameImage => self.frames.image(context, f, take(&mut staged.image)),

            SectionEnter => self.sections.enter(
                context.clock.thread(f.i64()),
                f.u32(),
                f.u16(),
                context.text(&staged.text),
            ),
            SectionLeave => self.sections.leave(context.clock.thread(f.i64()), f.u32()),
            SectionSetup => self.sections.name_category(f.u16(), context.name(&staged.text)),

            PlotDataInt | PlotDataFloat | PlotDataDouble => {
                let (name, time) = (f.u64(), context.clock.thread(f.i64()));
                let value = match kind {
                    PlotDataInt => f.i64() as f64,
                    PlotDataFloat => f.f32().into(),
                    _ => f.f64(),
                };
                self.plots.point(context, Plot::USER, name, time, value);
            }
            PlotConfig => self.plots.configure(context, f),
            SysTimeReport => {
                let time = context.clock.absolute(f.i64());
                self.plots.point(context, Plot::CPU_LOAD, 0, time, f.f32().into());
            }
            SysPowerReport => {
                let time = context.clock.absolute(f.i64());
                self.plots.energy(context, time, f.u64(), f.u64());
            }

            LockAnnounce => self.locks.announce(context, f),
            LockTerminate => {
                let (id, time) = (f.u32(), context.clock.absolute(f.i64()));
                self.locks.destroy(context, id, time);
            }
            LockName => {
                let name = context.text(&staged.text);
                self.locks.name(context, f.u32(), name);
            }
            LockMark => self.locks.mark(context, f),
            LockWait => self.lock_event(LockEvent::WAIT, f),
            LockObtain => self.lock_event(LockEvent::OBTAIN, f),
            LockSharedWait => self.lock_event(LockEvent::WAIT_SHARED, f),
            LockSharedObtain => self.lock_event(LockEvent::OBTAIN_SHARED, f),
            LockRelease | LockSharedRelease => {
                let (id, time) = (f.u32(), context.clock.serial(f.i64()));
                match kind {
                    LockRelease => self.locks.release(context, id, time),
                    _ => self.locks.event(context, LockEvent::RELEASE_SHARED, f.u32(), id, time),
                }
            }

            // A pool's name and a stack are staged only for the kinds that have them.
            MemAlloc | MemAllocNamed | MemAllocCallstack | MemAllocCallstackNamed => {
                let (at, pool) = self.memory_event(&mut f);
                self.memory.allocate(&mut self.context, pool, f.u64(), f.u48(), at);
            }
            MemFree | MemFreeNamed | MemFreeCallstack | MemFreeCallstackNamed => {
                let (at, pool) = self.memory_event(&mut f);
                self.memory.free(&mut self.context, pool, f.u64(), at);
            }
            MemDiscard | MemDiscardCallstack => {
                let (at, _) = self.memory_event(&mut f);
                self.memory.discard(f.u64(), at);
            }

            GpuNewContext => self.gpu.new_device(context, f),
            GpuZoneBegin
            | GpuZoneBeginCallstack
            | GpuZoneBeginAllocSrcLoc
            | GpuZoneBeginAllocSrcLocCallstack => {
                let has_stack =
                    matches!(kind, GpuZoneBeginCallstack | GpuZoneBeginAllocSrcLocCallstack);
                let stack = if has_stack { context.take_thread_stack() } else { StackId(0) };
                let time = context.clock.thread(f.i64());
                self.begin_gpu_zone(time, f, stack);
            }
            GpuZoneBeginSerial
            | GpuZoneBeginCallstackSerial
            | GpuZoneBeginAllocSrcLocSerial
            | GpuZoneBeginAllocSrcLocCallstackSerial => {
                let (time, stack) = (context.clock.serial(f.i64()), take(&mut staged.serial_stack));
                self.begin_gpu_zone(time, f, stack);
            }
            GpuZoneEnd | GpuZoneEndSerial => {
                let time = if kind == GpuZoneEnd {
                    context.clock.thread(f.i64())
                } else {
                    context.clock.serial(f.i64())
                };
                self.gpu.end(context, gpu_edge(time, &mut f));
            }
            GpuTime => self.gpu.time(context, f),
            GpuCalibration => self.gpu.calibrate(context, f),
            GpuTimeSync => self.gpu.synchronize(context, f),
            GpuContextName | GpuAnnotationName => {
                let name = context.name(&staged.text);
                match kind {
                    GpuContextName => self.gpu.name(context, f.u8(), name),
                    _ => self.gpu.name_note(context, f.i64(), f.u8(), name),
                }
            }
            GpuZoneAnnotation => self.gpu.note(context, f),

            CallstackSample | CallstackSample32 | CallstackSample16 => self.sample(kind, f, false),
            CallstackSampleContextSwitch
            | CallstackSampleContextSwitch32
            | CallstackSampleContextSwitch16 => {
                self.sample(kind, f, true);
            }
            HwSampleCpuCycle
            | HwSampleInstructionRetired
            | HwSampleCacheReference
            | HwSampleCacheMiss
            | HwSampleBranchRetired
            | HwSampleBranchMiss => {
                let counter = kind as usize - HwSampleCpuCycle as usize;
                self.samples.add_hardware(counter, f.u64(), context.clock.absolute(f.i64()));
            }

            ContextSwitch => {
                let time = context.clock.system(f.i64());
                self.scheduling.switch(context, time, f);
            }
            ThreadWakeup => self.scheduling.wake(context.clock.system(f.i64()), f.u32(), f.u8()),
            TidToPid => self.scheduling.set_process(f.u64(), f.u64()),
            CpuTopology => {
                let (package, die) =
                    (f.u32(), if self.welcome.dialect.dies_and_groups { f.u32() } else { 0 });
                self.scheduling.add_cpu([package, die, f.u32(), f.u32()]);
            }
            FiberEnter => {
                let (time, name, thread) = (context.clock.thread(f.i64()), f.u64(), f.u32());
                let fiber = context.fiber_track(name, f.i32());
                self.scheduling.switch_fiber(context, time, thread, Some(fiber));
            }
            FiberLeave => {
                let time = context.clock.thread(f.i64());
                self.scheduling.switch_fiber(context, time, f.u32(), None);
            }

            // `Crash` only follows its report, and the metadata kinds never leave the client.
            KeepAlive
            | Kind::Crash
            | ExternalNameMetadata
            | SymbolCodeMetadata
            | SourceCodeMetadata => {}

            Terminate
            | SingleStringData
            | SingleStringData8
            | SecondStringData
            | SecondStringData8
            | StringData
            | PlotName
            | FrameName
            | ThreadName
            | FiberName
            | ThreadGroupHint
            | ExternalName
            | ExternalThreadName
            | SourceLocation
            | CallstackFrameSize
            | CallstackFrame
            | SymbolInformation
            | SymbolCode
            | SourceCode
            | AckServerQueryNoop
            | AckSourceCodeNotAvailable
            | AckSymbolCodeNotAvailable => self.take_answer(kind, f, tail),
        }
    }

    fn begin_zone(&mut self, kind: Kind, mut fields: Fields, has_stack: bool) {
        let difference = self.sized_difference(kind, &mut fields);
        let id = self.context.fixed_location(fields.u64());
        self.open_zone(difference, Dynamic { id, folded_name: None }, has_stack);
    }

    fn begin_dynamic_zone(&mut self, mut fields: Fields, has_stack: bool) {
        let location = self.staged_location();
        self.open_zone(fields.i64(), location, has_stack);
    }

    fn open_zone(&mut self, difference: i64, location: Dynamic, has_stack: bool) {
        let time = self.context.clock.thread(difference);
        let details = (has_stack || location.folded_name.is_some()).then(|| {
            let mut details = Box::<Details>::default();
            details.stack = if has_stack { self.context.take_thread_stack() } else { StackId(0) };
            details.name = location.folded_name;
            details
        });
        self.zones.begin(&mut self.context, time, location.id, details);
    }

    fn staged_location(&mut self) -> Dynamic {
        let mut location = take(&mut self.staged.location);
        if location.id == LocationId(0) {
            location.id = self.context.overflow_location();
        }
        location
    }

    fn begin_gpu_zone(&mut self, time: i64, mut fields: Fields, stack: StackId) {
        let edge = gpu_edge(time, &mut fields);
        let location = match fields.0 {
            [] => self.staged_location().id,
            _ => self.context.fixed_location(fields.u64()),
        };
        self.gpu.begin(&mut self.context, edge, location, stack);
    }

    fn message(&mut self, kind: Kind, mut fields: Fields) {
        let has_color = matches!(
            kind,
            MessageColor
                | MessageColorCallstack
                | MessageLiteralColor
                | MessageLiteralColorCallstack
        );
        let has_stack = matches!(
            kind,
            MessageCallstack
                | MessageColorCallstack
                | MessageLiteralCallstack
                | MessageLiteralColorCallstack
        );
        let is_literal = matches!(
            kind,
            MessageLiteral
                | MessageLiteralColor
                | MessageLiteralCallstack
                | MessageLiteralColorCallstack
        );
        let has_metadata = self.welcome.dialect.message_metadata;
        let entry = Entry {
            time: self.context.clock.absolute(fields.i64()),
            color: if has_color { 0xFF00_0000 | fields.color() } else { u32::MAX },
            stack: if has_stack { self.context.take_thread_stack() } else { StackId(0) },
            // A literal's address has the metadata as its lowest byte.
            metadata: if has_metadata { fields.0[0] } else { Message::INFO << 4 },
        };
        let text = match is_literal {
            true => Text::Literal(fields.u64() >> if has_metadata { 8 } else { 0 }),
            false => Text::Copied(&self.staged.text),
        };
        self.messages.add(&mut self.context, entry, text);
    }

    fn lock_event(&mut self, kind: u8, mut fields: Fields) {
        let (thread, id, time) =
            (fields.u32(), fields.u32(), self.context.clock.serial(fields.i64()));
        self.locks.event(&mut self.context, kind, thread, id, time);
    }

    fn memory_event(&mut self, fields: &mut Fields) -> (Moment, u64) {
        let (time, stack) =
            (self.context.clock.serial(fields.i64()), take(&mut self.staged.serial_stack));
        (Moment::new(&mut self.context, time, fields.u32(), stack), take(&mut self.staged.pool))
    }

    fn sample(&mut self, kind: Kind, mut fields: Fields, is_wait: bool) {
        let (thread, difference) = if self.welcome.dialect.compact {
            (fields.u32(), self.sized_difference(kind, &mut fields))
        } else {
            let difference = fields.i64();
            (fields.u32(), difference)
        };
        let time = self.context.clock.system(difference);
        self.samples.add(&mut self.context, &mut self.stacks, thread, time, is_wait);
    }
}

fn gpu_edge(time: i64, fields: &mut Fields) -> Edge {
    Edge { time, thread: fields.u32(), query: fields.u16(), device: fields.u8() }
}
