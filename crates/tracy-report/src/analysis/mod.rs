//! One pass over a trace's records, into a [`Profile`].
//!
//! [`Analysis`] passes each record to the module for its kind. Those keep sums, histograms and series of a
//! fixed size, and never the events, so memory does not grow with the length of the run. Call stacks and
//! source files come last in a trace, so costs are put on source lines only at the end. Only `join`
//! needs the events again, and keeps them in temporary files.

mod allocators;
mod attribution;
mod busy;
mod calls;
mod centres;
mod costs;
mod ending;
mod files;
mod folded;
mod frames;
mod functions;
mod gaps;
mod heat;
mod join;
mod launches;
mod locks;
mod memory;
mod owners;
mod paths;
mod plots;
mod sample_zones;
mod schedule;
mod series;
mod snapshot;
mod stacks;
mod threads;
mod timeline;
mod tree;
mod window;
mod zone_plots;

use std::io::Read;
use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use tracy_trace::conventions::{EXIT_PREFIX, FOLDED_WARNING};
use tracy_trace::records::{self, Header, Locations, ZoneEnd, ZoneStart};
use tracy_trace::{FileVersion, LocationId, Names, Record, StackId, Visitor, Warning};

use crate::model::{Crash, Filter, Options, Profile};
pub(crate) use centres::without_field_styles;
use costs::{Accumulator, OpenZones};
use ending::{Clues, RunEnd};
pub(crate) use gaps::ESTIMATED_DURATION_WARNING;
use heat::LineZones;
use join::Join;
use window::{Selection, Window, elapsed};

/// Enough of a file to tell a snapshot from a trace.
const PEEK_BYTES: u64 = 64;
const MAX_SAMPLING_PERIOD_NS: i64 = 1_000_000_000;

impl Profile {
    /// Reads and checks a whole trace, or a saved snapshot of timings, and finds its sources.
    pub fn read(mut source: impl Read, options: &Options) -> Result<Self, tracy_trace::Error> {
        let mut start = Vec::new();
        source.by_ref().take(PEEK_BYTES).read_to_end(&mut start)?;
        let source = start.as_slice().chain(source);
        if snapshot::is_json(&start) {
            return Ok(snapshot::read(source, options)?);
        }
        let mut analysis = Analysis::new(options);
        let version = tracy_trace::read(source, &mut analysis)?;
        Ok(analysis.finish(version))
    }
}

/// Makes a [`Profile`] from records in file order, wherever they come from.
///
/// Hand it every record as a [`Visitor`], and then call [`Self::finish`].
pub struct Analysis<'a> {
    options: &'a Options,
    names: Names,
    header: Header,
    window: Window,
    zones: Accumulator,
    gpu: Accumulator,
    launches: Option<Box<launches::Launches>>,
    /// Absent where there will be nothing to join, as it slows down every zone.
    join: Option<Box<Join>>,
    has_zones: bool,
    has_context_switches: bool,
    threads: threads::Threads,
    crash: records::Crash,
    /// The paths in which zones are declared, whatever the options choose.
    declared_files: FxHashSet<String>,
    folded_sites: FxHashSet<LocationId>,
    /// Whether the trace has folded zones. It says so only at its end, so a first pass cannot know.
    is_known_to_be_folded: bool,
    frames: frames::Frames,
    plots: plots::Plots,
    memory: memory::Memory,
    locks: locks::Locks,
    stacks: stacks::Stacks,
    sources: Vec<(String, Vec<u8>)>,
    warnings: Vec<Warning>,
    exit_time: Option<i64>,
}

impl Visitor for Analysis<'_> {
    #[inline(always)]
    fn zone_start(&mut self, zone: ZoneStart) -> ControlFlow<()> {
        self.zones.start(zone.location, zone.time);
        if let Some(join) = &mut self.join {
            join.timeline.start(self.zones.centre_of(zone.location), zone.time);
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
            join.timeline.end(end.time);
        }
        if let Some(launches) = &mut self.launches {
            launches.end(end.time);
        }
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn leaf_zone(&mut self, zone: ZoneStart, end: ZoneEnd) -> ControlFlow<()> {
        self.zones.leaf(zone.location, zone.time, end.time);
        if let Some(join) = &mut self.join {
            join.timeline.leaf(self.zones.centre_of(zone.location), zone.time, end.time);
        }
        if let Some(launches) = &mut self.launches {
            launches.start(zone.location, zone.time, zone.extra, &self.names);
            launches.end(end.time);
        }
        ControlFlow::Continue(())
    }

    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.names.observe(&record);
        if let Some(launches) = &mut self.launches {
            launches.observe(&record);
        }
        if let Some(join) = &mut self.join {
            join.observe(&record);
        }
        let names = &self.names;
        let window = &mut self.window;
        match record {
            Record::Header(header) => self.header = *header,
            Record::Crash(crash) if crash.thread != 0 => {
                self.stacks.keep(StackId(crash.stack));
                self.crash = crash;
            }
            Record::FrameSet(set) => self.frames.begin_set(&set, &self.header),
            Record::Frame(frame) => {
                if self.frames.is_in_start_up() {
                    *window = Window::new(frame.start, self.options);
                }
                self.frames.mark(frame.start, window);
            }
            Record::FrameSpan(frame) => self.frames.span(frame.start, frame.end, window),
            Record::Section(section) => _ = window.observe(section.start.max(section.end)),
            // The first is no thread.
            Record::ThreadTables(tables) => self.has_context_switches = tables.external.len() > 1,
            Record::Locations(all) => self.declare_locations(&all),
            Record::Lock(lock) => self.locks.begin(&lock, names),
            Record::LockEvent(event) => self.locks.event(&event, window),
            // The program's own messages can be its last events.
            Record::Message(message) if message.source == 0 => _ = window.observe(message.time),
            Record::ZoneTotals(totals) if totals.zones > 0 => self.expect_zones(),
            Record::Thread(thread) => self.begin_thread(&thread),
            Record::ZoneStart(zone) => return self.zone_start(zone),
            Record::ZoneEnd(end) => return self.zone_end(end),
            // A wait sample is listed as a sample too, and is taken out again.
            Record::WaitSample(sample) => self.count_sample(sample.time, sample.stack, -1),
            Record::Sample(sample) => self.count_sample(sample.time, sample.stack, 1),
            Record::GpuTimeline(_) => self.gpu.begin_timeline(0, Selection::Included),
            Record::GpuZoneStart(zone) => self.gpu.start(zone.location, zone.gpu_time),
            Record::GpuZoneEnd(end) => self.gpu.end(end.gpu_time),
            Record::Plot(plot) => self.plots.begin(&plot, names),
            Record::PlotPoint(point) => self.plots.point(&point, window),
            Record::MemoryPool(pool) => self.memory.begin(&pool, names),
            Record::Allocation(block) if self.memory.allocation(&block, names, window) => {
                self.stacks.add_bytes(block.stack, block.size);
            }
            Record::MemoryPoolEnd(_) => self.memory.end(window),
            Record::CallStack(stack) => self.stacks.define_stack(stack),
            Record::StackFrame(frame) => self.stacks.define_frame(frame),
            Record::Symbol(symbol) => self.stacks.define_symbol(&symbol),
            Record::AppInfo(info) => {
                let text = names.text(info.text).unwrap_or_default();
                if let Some(time) = text.strip_prefix(EXIT_PREFIX) {
                    self.exit_time = time.parse().ok();
                }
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
            window: Window::new(0, options),
            launches: None,
            join: None,
            has_zones: false,
            has_context_switches: false,
            names: Default::default(),
            header: Default::default(),
            zones: Default::default(),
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
            exit_time: None,
        }
    }

    fn declare_locations(&mut self, all: &Locations) {
        let names = &self.names;
        let ids = || centres::location_ids(all);
        self.declared_files = ids().map(|id| names.place(id).file.into()).collect();
        self.launches = launches::Launches::new(names, ids(), self.window);
        self.folded_sites = centres::folded_sites(all, names);
        self.zones = Accumulator::new(names, ids(), self.window, OpenZones::CountToRunEnd);
        self.join = None;
        // Owners go by their final names.
        self.mark_rests();
        if let Some(owners) = &self.options.owners {
            self.zones.merge_into(|centre| owners.contains(&centre.place()));
        }
        let gpu_ids = all.gpu_zone_counts.iter().map(|&(id, _)| id);
        self.gpu = Accumulator::new(&self.names, gpu_ids, self.window, OpenZones::LeaveOut);
    }

    /// Whether samples or spans follow is not known yet, but only a sampler or context switches give any.
    fn expect_zones(&mut self) {
        self.has_zones = true;
        let is_watched = self.header.sampling_period > 0 || self.has_context_switches;
        if is_watched && !self.options.skips_join {
            self.join = Some(Join::new(self.zones.centre_count()));
        }
    }

    fn mark_rests(&mut self) {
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
        }
        if let Some(launches) = &mut self.launches {
            launches.begin_thread(selection);
        }
    }

    fn end_thread(&mut self) {
        self.threads.end(self.zones.end_timeline(), &self.window);
    }

    fn count_sample(&mut self, time: i64, stack: StackId, count: i64) {
        if self.threads.add_samples(time, count, &mut self.window) {
            self.stacks.add_samples(stack, count);
            if let Some(join) = self.join.as_mut().filter(|_| time > 0) {
                join.add_samples(time, stack, count);
            }
        }
    }

    fn find_end(&mut self, period_ns: u64) -> RunEnd {
        // A device's clock can be far off.
        let gpu_latest = self.gpu.latest().min(self.header.last_time);
        for time in [self.zones.latest(), gpu_latest, self.crash.time] {
            self.window.observe(time);
        }
        let clues = Clues {
            header: &self.header,
            warnings: &self.warnings,
            exit_time: self.exit_time,
            // After a crash, the client goes on for half a second.
            last_load_reading: self.plots.last_load_reading.filter(|_| self.crash.thread == 0),
            untimed_ns: self.threads.samples.most_untimed.saturating_mul(period_ns),
        };
        RunEnd::find(&self.window, clues)
    }

    /// Finds the sources and returns the profile. `version` is that of the file that the records belong to.
    pub fn finish(mut self, version: FileVersion) -> Profile {
        self.end_thread();
        self.is_known_to_be_folded |= self.warnings.iter().any(|one| one.code == FOLDED_WARNING);
        self.mark_rests();
        let period_ns = self.header.sampling_period.clamp(1, MAX_SAMPLING_PERIOD_NS) as u64;
        let end = self.find_end(period_ns);
        let samples = std::mem::take(&mut self.threads.samples);
        let open_zones = self.zones.end_open_zones(end.exit);
        let (mut zones, new_positions) = self.zones.finish();
        if let Some(join) = &mut self.join {
            join.set_running_times(&mut zones, &new_positions, &self.window, end.exit);
        }
        let Self { ref names, ref header, ref window, options, .. } = self;
        let duration_ns = window.clipped_ns(window.origin, end.time);
        let mut profile = Profile {
            tracy_version: version.to_string(),
            program: String::from_utf8_lossy(&header.program).into(),
            date: header.capture_date,
            host: String::from_utf8_lossy(&header.host).into(),
            origin_ns: elapsed(0, window.origin),
            run_ns: window.since_origin(end.time),
            exit_ns: window.since_origin(end.exit),
            duration_ns,
            filter: Filter {
                threads: options.threads.clone(),
                from_ns: options.from.map(|_| window.since_origin(window.from)),
                to_ns: options.to.map(|_| window.since_origin(window.to)),
            },
            warnings: self.warnings,
            threads: self.threads.finish(&open_zones),
            has_zones: self.has_zones,
            zones,
            folded_sites: self.folded_sites,
            gpu: self.gpu.finish().0,
            phases: self.launches.map(|all| all.finish(names)).unwrap_or_default(),
            frames: self.frames.finish(names),
            locks: self.locks.finish(window, end.exit),
            ..Profile::default()
        };
        profile.plots = self.plots.finish(&mut profile.zones, duration_ns);

        let mut files = files::Files::new(
            self.declared_files.iter().map(String::as_str),
            self.stacks.paths(names),
            self.sources,
            options,
            header.executable_date,
        );
        let owners = owners::Owners::new(&self.stacks, names, &files, &profile.program);
        let mut attributor = attribution::Attributor::new(&self.stacks, names, owners);
        profile.crash = (self.crash.thread != 0).then(|| {
            let (stack, place) = attributor.describe(StackId(self.crash.stack), &files);
            Crash {
                thread: self.crash.thread,
                thread_name: names.thread(self.crash.thread).into(),
                time_ns: window.since_origin(self.crash.time),
                message: names.at_address(self.crash.message).trim().into(),
                stack,
                place,
            }
        });
        let attribution = attributor.attribute(&mut files, period_ns);
        profile.sample_count = attribution.sample_count;
        profile.lineless_samples = attribution.lineless;
        profile.sample_tree = attribution.tree;
        profile.pools = self.memory.finish(&attribution.allocating_lines, window, duration_ns);
        profile.functions = attribution.functions;
        profile.function_tree = attribution.function_tree;
        let line_zones = match self.join {
            _ if !samples.are_timed => LineZones::ByPosition,
            Some(join) => LineZones::ByTime {
                zones: join.zones_by_line(&attribution.sampled_lines, &new_positions),
                period_ns,
            },
            None => LineZones::Unknown,
        };
        heat::apply(&mut profile, files, attribution.lines, line_zones);
        gaps::add_warnings(&mut profile, header, &samples, &end);
        profile
    }
}
