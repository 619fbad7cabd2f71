//! Passes each record to the module for its kind.

use std::ops::{ControlFlow, Range};

use rustc_hash::FxHashSet;
use tracy_trace::conventions::{EXIT_PREFIX, RunLabel};
use tracy_trace::part::Part;
use tracy_trace::records::{self, Allocation, Header, Locations, ZoneEnd, ZoneStart};
use tracy_trace::{LocationId, Names, Record, StackId, Visitor, Warning, ZoneRun};

use super::costs::{Accumulator, OpenZones};
use super::events::Extras;
use super::excerpt::Excerpt;
use super::gpu_log::GpuLog;
use super::join::Join;
use super::memory::Site;
use super::messages::MessageJoin;
use super::plain_zones::PlainZones;
use super::sample_zones::SampleZones;
use super::window::{Selection, Window};
use super::zone_log::ZoneLog;
use super::{centres, frames, launches, locks, memory, plots, stacks, threads};
use crate::model::{Blocks, Extent, Options};

/// A zone that takes one part in this many of the run shows by itself in a view of all of it.
const LONG_ZONE_PARTS: u64 = 4_000;

/// Makes a [`Profile`](crate::Profile) from records  in file order.
///
/// Hand it every record as a [`Visitor`], and then call [`Self::finish`].
pub struct Analysis<'a> {
    pub(super) options: &'a Options,
    pub(super) names: Names,
    pub(super) header: Header,
    pub(super) window: Window,
    pub(super) zones: Accumulator,
    plain_zones: PlainZones,
    pub(super) gpu: Accumulator,
    pub(super) launches: Option<Box<launches::Launches>>,
    /// Absent if only sums are wanted, as it slows down every zone.
    pub(super) join: Option<Box<Join>>,
    pub(super) has_zones: bool,
    pub(super) locations: Range<i32>,
    pub(super) extras: Extras,
    pub(super) gpu_log: GpuLog,
    pub(super) messages: MessageJoin,
    pub(super) sample_zones: SampleZones,
    pub(super) threads: threads::Threads,
    pub(super) crash: records::Crash,
    /// The paths in which zones are declared, whatever the options choose.
    pub(super) declared_files: FxHashSet<String>,
    pub(super) folded_sites: FxHashSet<LocationId>,
    /// Whether the trace has folded zones. It says so only at its end, so a first pass cannot know.
    pub(super) is_known_to_be_folded: bool,
    /// Whether a trace with folded zones will be read again, which makes most of this reading needless.
    pub(super) is_repeated_if_folded: bool,
    pub(super) frames: frames::Frames,
    pub(super) plots: plots::Plots,
    pub(super) memory: memory::Memory,
    pub(super) locks: locks::Locks,
    pub(super) stacks: stacks::Stacks,
    pub(super) sources: Vec<(String, Vec<u8>)>,
    pub(super) warnings: Vec<Warning>,
    pub(super) exit_time: Option<i64>,
    pub(super) label: RunLabel,
    pub(super) excerpt: Excerpt,
}

impl Visitor for Analysis<'_> {
    #[inline(always)]
    fn zone_start(&mut self, zone: ZoneStart) -> ControlFlow<()> {
        self.zones.start(zone.location, zone.time, zone.extra);
        if let Some(join) = &mut self.join {
            join.log.start(zone.location, zone.time, zone.extra);
        }
        if let Some(launches) = &mut self.launches {
            launches.start(zone.location, zone.time, zone.extra, &self.names);
        }
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn zone_end(&mut self, end: ZoneEnd) -> ControlFlow<()> {
        self.zones.end(end.time);
        if let Some(join) = &mut self.join {
            join.log.end(end.time);
        }
        if let Some(launches) = &mut self.launches {
            launches.end(end.time);
        }
        ControlFlow::Continue(())
    }

    #[inline(never)]
    fn zones(&mut self, run: &mut ZoneRun) -> ControlFlow<()> {
        if let Some(join) = &mut self.join
            && self.launches.is_none()
            && self.plain_zones.take(run, &mut self.zones, &mut join.log)
        {
            return ControlFlow::Continue(());
        }
        tracy_trace::visit_each(self, run)
    }

    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.names.observe(&record);
        if let Some(launches) = &mut self.launches {
            launches.observe(&record);
        }
        if let Some(join) = &mut self.join {
            join.observe(&record);
            self.gpu_log.observe(&record, &self.names, &self.window);
            match &record {
                Record::ZoneExtra(extra) => self.extras.push(extra),
                Record::Message(message) => self.messages.add(message, &self.window),
                Record::ThreadMessage(message) => self.messages.add_key(message.key),
                _ => {}
            }
        }
        let names = &self.names;
        let window = &mut self.window;
        match record {
            Record::Header(header) => {
                self.header = *header;
                window.part = Part::take_from(&mut self.header);
            }
            Record::Crash(crash) if crash.thread != 0 => {
                self.stacks.keep(StackId(crash.stack));
                self.crash = crash;
            }
            Record::FrameSet(set) => self.frames.begin_set(&set, &self.header),
            Record::Frame(frame) => {
                if self.frames.is_in_start_up() {
                    *window = Window::new(frame.start, window.part, self.options);
                }
                self.frames.mark(frame.start, window);
            }
            Record::FrameSpan(frame) => self.frames.span(frame.start, frame.end, window),
            Record::Section(section) => _ = window.observe(section.start.max(section.end)),
            Record::Locations(all) => self.declare_locations(&all),
            Record::Lock(lock) => self.locks.begin(&lock, names),
            Record::LockEvent(event) => self.locks.event(&event, window),
            // The program's own messages can be its last events.
            Record::Message(message) if message.source == 0 => _ = window.observe(message.time),
            Record::ZoneTotals(totals) => {
                self.has_zones = totals.zones > 0 || window.part.is_some_and(|part| part.had_zones)
            }
            Record::Thread(thread) => self.begin_thread(&thread),
            Record::ZoneStart(zone) => return self.zone_start(zone),
            Record::ZoneEnd(end) => return self.zone_end(end),
            // A wait sample is listed as a sample too, and is taken out again.
            Record::WaitSample(sample) => self.count_sample(sample.time, sample.stack, -1),
            Record::Sample(sample) => self.count_sample(sample.time, sample.stack, 1),
            Record::GpuTimeline(_) => self.begin_gpu_timeline(),
            Record::GpuZoneStart(zone) => self.gpu.start(zone.location, zone.gpu_time, 0),
            Record::GpuZoneEnd(end) => self.gpu.end(end.gpu_time),
            Record::Plot(plot) => self.plots.begin(&plot, names),
            Record::PlotPoint(point) => self.plots.point(&point, window),
            Record::MemoryPool(pool) => self.memory.begin(&pool, names),
            Record::Allocation(block) => self.allocation(&block),
            Record::MemoryPoolEnd(_) => self.memory.end(window),
            Record::CallStack(stack) => self.stacks.define_stack(stack),
            Record::StackFrame(frame) => self.stacks.define_frame(frame),
            Record::Symbol(symbol) => self.stacks.define_symbol(&symbol),
            Record::AppInfo(info) => {
                let text = names.text(info.text).unwrap_or_default();
                if let Some(time) = text.strip_prefix(EXIT_PREFIX) {
                    self.exit_time = time.parse().ok();
                }
                self.label.observe(&text);
                self.excerpt.observe(&text);
                self.warnings.extend(Warning::from_app_info(&text));
            }
            Record::SourceFile(file) => {
                self.sources.push((String::from_utf8_lossy(&file.path).into(), file.content))
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

impl<'a> Analysis<'a> {
    /// An analysis that has seen no record.
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            window: Window::new(0, None, options),
            launches: None,
            join: None,
            has_zones: false,
            locations: 0..0,
            extras: Default::default(),
            gpu_log: Default::default(),
            messages: Default::default(),
            sample_zones: Default::default(),
            names: Default::default(),
            header: Default::default(),
            zones: Default::default(),
            plain_zones: Default::default(),
            gpu: Default::default(),
            threads: Default::default(),
            crash: Default::default(),
            declared_files: Default::default(),
            folded_sites: Default::default(),
            frames: Default::default(),
            plots: Default::default(),
            memory: Default::default(),
            locks: Default::default(),
            stacks: Default::default(),
            sources: Default::default(),
            warnings: Default::default(),
            is_known_to_be_folded: false,
            is_repeated_if_folded: false,
            exit_time: None,
            label: Default::default(),
            excerpt: Default::default(),
        }
    }

    fn declare_locations(&mut self, all: &Locations) {
        let names = &self.names;
        self.locations = tracy_trace::location_ids(all);
        let ids = || centres::each_id(tracy_trace::location_ids(all));
        self.declared_files = ids().map(|id| names.place(id).file.into()).collect();
        self.launches = launches::Launches::new(names, ids(), self.window);
        self.folded_sites = centres::folded_sites(all, names);
        self.zones = Accumulator::new(names, ids(), self.window, OpenZones::CountToRunEnd);
        let long_ns =
            self.window.clipped_ns(self.window.origin, self.header.last_time) / LONG_ZONE_PARTS;
        self.join = (self.options.extent > Extent::Sums)
            .then(|| Join::new(ZoneLog::new(self.locations.clone(), long_ns + 1)));
        // Owners go by their final names.
        self.mark_rests();
        if let Some(owners) = &self.options.owners {
            self.zones.merge_into(|centre| owners.contains(&centre.place()));
        }
        let gpu_ids = all.gpu_zone_counts.iter().map(|&(id, _)| id);
        self.gpu = Accumulator::new(&self.names, gpu_ids, self.window, OpenZones::LeaveOut);
    }

    fn begin_gpu_timeline(&mut self) {
        let position = self.gpu_log.timelines.len().saturating_sub(1);
        self.gpu.begin_timeline(position as u64, Selection::Included);
    }

    pub(super) fn mark_rests(&mut self) {
        if self.is_known_to_be_folded {
            self.folded_sites.iter().for_each(|&site| self.zones.mark_as_rest(site));
        }
    }

    fn begin_thread(&mut self, thread: &records::Thread) {
        self.end_thread();
        let name = self.names.thread(thread.id);
        let selection = Selection::of_thread(thread.id, &name, self.options);
        self.zones.begin_timeline(thread.id, selection);
        self.threads.begin(thread, &name, selection);
        if let Some(join) = &mut self.join {
            join.begin_thread(thread, selection);
            self.messages.begin_thread(thread.id, selection);
        }
        if let Some(launches) = &mut self.launches {
            launches.begin_thread(selection);
        }
    }

    pub(super) fn end_thread(&mut self) {
        self.threads.end(self.zones.end_timeline(), &self.window);
    }

    fn count_sample(&mut self, time: i64, stack: StackId, count: i64) {
        if self.threads.add_samples(time, count, &mut self.window) {
            self.stacks.add_samples(stack, count);
            if let Some(join) = self.join.as_mut().filter(|_| time > 0) {
                let zone = join.add_sample(time, stack, count);
                if self.has_zones {
                    self.sample_zones.add(
                        stack,
                        zone.map(|location| self.zones.centre_of(location)),
                        count,
                    );
                }
            }
        }
    }

    fn allocation(&mut self, block: &Allocation) {
        if !self.memory.is_programs(block, &self.names) {
            return;
        }
        let site = if block.stack.0 != 0 {
            Site::Stack(block.stack)
        } else {
            let thread = self.names.thread_id(block.thread);
            let zone = self.join.as_mut().and_then(|join| join.innermost_at(thread, block.time));
            zone.map_or(Site::Unknown, |location| Site::Zone(self.zones.centre_of(location) as u32))
        };
        let is_counted = self.memory.allocation(block, site, &mut self.window);
        if let Site::Stack(stack) = site {
            // One from before the range may still be live at its peak, and so needs its line too.
            let blocks =
                if is_counted { Blocks { count: 1, bytes: block.size } } else { Blocks::default() };
            self.stacks.add_allocated(stack, blocks);
        }
    }
}
