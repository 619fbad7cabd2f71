//! One pass over a trace's records, into a [`Profile`].
//!
//! [`Analysis`] passes each record to the module for its kind. Those keep sums, histograms and series of a
//! fixed size, and never the events, so memory does not grow with the length of the run. Call stacks and
//! source files come last in a trace, so costs are put on source lines only at the end.

mod attribution;
mod busy;
mod costs;
mod files;
mod frames;
mod heat;
mod launches;
mod locks;
mod memory;
mod paths;
mod plots;
mod series;
mod snapshot;
mod stacks;
mod tree;
mod window;
mod zone_plots;

use std::io::Read;
use std::ops::ControlFlow;

use tracy_trace::conventions::{OPEN_ZONES_WARNING, PROFILER_THREAD_PREFIX};
use tracy_trace::records::{self, Header, Locations, ZoneEnd, ZoneStart};
use tracy_trace::{FileVersion, Names, Record, StackId, Visitor, Warning};

use crate::model::{Options, Profile, Thread};
use costs::Accumulator;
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
    threads: Vec<Thread>,
    /// Whether the current thread's samples count.
    counts_samples: bool,
    frames: frames::Frames,
    plots: plots::Plots,
    memory: memory::Memory,
    locks: locks::Locks,
    stacks: stacks::Stacks,
    sources: Vec<(String, Vec<u8>)>,
    warnings: Vec<Warning>,
}

impl Visitor for Analysis<'_> {
    #[inline(always)]
    fn zone_start(&mut self, zone: ZoneStart) -> ControlFlow<()> {
        self.zones.start(zone.location, zone.time);
        if let Some(launches) = &mut self.launches {
            launches.start(zone.location, zone.time, zone.extra, &self.names, &self.window);
        }
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn zone_end(&mut self, end: ZoneEnd) -> ControlFlow<()> {
        self.zones.end(end.time);
        if let Some(launches) = &mut self.launches {
            launches.end(end.time);
        }
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn leaf_zone(&mut self, zone: ZoneStart, end: ZoneEnd) -> ControlFlow<()> {
        self.zones.leaf(zone.location, zone.time, end.time);
        if let Some(launches) = &mut self.launches {
            launches.start(zone.location, zone.time, zone.extra, &self.names, &self.window);
            launches.end(end.time);
        }
        ControlFlow::Continue(())
    }

    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.names.observe(&record);
        if let Some(launches) = &mut self.launches {
            launches.observe(&record);
        }
        let names = &self.names;
        let window = &mut self.window;
        match record {
            Record::Header(header) => self.header = *header,
            Record::FrameSet(set) => self.frames.begin_set(&set, &self.header),
            Record::Frame(frame) => {
                if self.frames.is_in_start_up() {
                    *window = Window::new(frame.start, self.options);
                }
                self.frames.mark(frame.start, window);
            }
            Record::FrameSpan(frame) => self.frames.span(frame.start, frame.end, window),
            Record::Locations(all) => self.declare_locations(&all),
            Record::Lock(lock) => self.locks.begin(&lock, names),
            Record::LockEvent(event) => self.locks.event(&event, window),
            // The program's own messages can be its last events.
            Record::Message(message) if message.source == 0 => _ = window.observe(message.time),
            Record::Thread(thread) => self.begin_thread(&thread),
            Record::ZoneStart(zone) => return self.zone_start(zone),
            Record::ZoneEnd(end) => return self.zone_end(end),
            // A wait sample is listed as a sample too, and is taken out again.
            Record::WaitSample(sample) if self.counts_samples && window.contains(sample.time) => {
                self.count_sample(sample.stack, -1)
            }
            Record::Sample(sample) if self.counts_samples && window.observe(sample.time) => {
                self.count_sample(sample.stack, 1)
            }
            Record::GpuTimeline(_) => self.gpu.begin_timeline(Selection::Included),
            Record::GpuZoneStart(zone) => self.gpu.start(zone.location, zone.gpu_time),
            Record::GpuZoneEnd(end) => self.gpu.end(end.gpu_time),
            Record::Plot(plot) => self.plots.begin(&plot, names),
            Record::PlotPoint(point) => self.plots.point(&point, window),
            Record::MemoryPool(pool) => self.memory.begin(&pool, names),
            Record::Allocation(block) if window.observe(block.time) => {
                self.memory.allocation(&block, window);
                self.stacks.add_bytes(block.stack, block.size);
            }
            Record::MemoryPoolEnd(_) => self.memory.end(window),
            Record::CallStack(stack) => self.stacks.define_stack(stack),
            Record::StackFrame(frame) => self.stacks.define_frame(frame),
            Record::AppInfo(info) => {
                let text = names.text(info.text).unwrap_or_default();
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
            counts_samples: false,
            names: Default::default(),
            header: Default::default(),
            zones: Default::default(),
            gpu: Default::default(),
            threads: Default::default(),
            frames: Default::default(),
            plots: Default::default(),
            memory: Default::default(),
            locks: Default::default(),
            stacks: Default::default(),
            sources: Default::default(),
            warnings: Default::default(),
        }
    }

    fn declare_locations(&mut self, all: &Locations) {
        let names = &self.names;
        self.launches = launches::Launches::new(names, costs::location_ids(all));
        let last_time = Some(self.header.last_time);
        self.zones = Accumulator::new(names, costs::location_ids(all), self.window, last_time);
        let gpu_ids = all.gpu_zone_counts.iter().map(|&(id, _)| id);
        self.gpu = Accumulator::new(names, gpu_ids, self.window, None);
    }

    fn begin_thread(&mut self, thread: &records::Thread) {
        let name = self.names.thread(thread.id);
        let selection = Selection::of_thread(thread.id, &name, self.options);
        self.zones.begin_timeline(selection);
        if let Some(launches) = &mut self.launches {
            launches.begin_thread(selection);
        }
        let is_included = selection == Selection::Included;
        self.counts_samples = is_included && !name.starts_with(PROFILER_THREAD_PREFIX);
        if is_included {
            self.threads.push(Thread {
                id: thread.id,
                name: name.into(),
                zones: thread.zones,
                samples: 0,
            });
        }
    }

    fn count_sample(&mut self, stack: StackId, count: i64) {
        self.stacks.add_samples(stack, count);
        if let Some(thread) = self.threads.last_mut() {
            thread.samples = thread.samples.wrapping_add_signed(count);
        }
    }

    /// Up to the program's last event. The client can live on long after that.
    fn duration_ns(&self) -> u64 {
        let window = self.window;
        let latest = window.latest.max(self.zones.latest()).max(self.gpu.latest());
        let end =
            if latest > window.origin { latest } else { self.header.last_time.min(window.to) };
        elapsed(window.origin.max(window.from), end)
    }

    /// Finds the sources and returns the profile. `version` is that of the file that the records belong to.
    pub fn finish(mut self, version: FileVersion) -> Profile {
        self.threads.retain(|thread| thread.zones > 0 || thread.samples as i64 > 0);
        let names = &self.names;
        let header = &self.header;
        let mut profile = Profile {
            tracy_version: version.to_string(),
            program: String::from_utf8_lossy(&header.program).into(),
            date: header.capture_date,
            host: String::from_utf8_lossy(&header.host).into(),
            duration_ns: self.duration_ns(),
            warnings: self.warnings,
            threads: self.threads,
            zones: self.zones.finish(),
            gpu: self.gpu.finish(),
            phases: self.launches.map(|launches| launches.finish(names)).unwrap_or_default(),
            frames: self.frames.finish(names),
            locks: self.locks.finish(),
            ..Profile::default()
        };
        profile.plots = self.plots.finish(&mut profile.zones);

        let centres = profile.zones.centres.iter().chain(&profile.gpu.centres);
        let mut files = files::Files::new(
            centres.map(|centre| centre.file.as_str()),
            self.stacks.paths(names),
            self.sources,
            self.options,
            header.executable_date,
        );
        let period_ns = header.sampling_period.clamp(1, MAX_SAMPLING_PERIOD_NS) as u64;
        let attribution = attribution::attribute(&self.stacks, names, &mut files, period_ns);
        profile.sample_count = attribution.sample_count;
        profile.sample_tree = attribution.tree;
        profile.pools = self.memory.finish(&attribution.places);
        heat::apply(&mut profile, files, attribution.lines);
        warn_of_open_zones(&mut profile);
        profile
    }
}

/// The built-in recorder stores this warning itself, but other recorders do not.
fn warn_of_open_zones(profile: &mut Profile) {
    let open: u64 = profile.zones.centres.iter().map(|centre| centre.open_count).sum();
    let is_stored = profile.warnings.iter().any(|warning| warning.code == OPEN_ZONES_WARNING);
    if open > 0 && !is_stored {
        let message = format!(
            "Zones that never ended ({open}) are counted up to the last known time. Record until the program ends to close them."
        );
        profile.warnings.push(Warning::new(OPEN_ZONES_WARNING, message));
    }
}
