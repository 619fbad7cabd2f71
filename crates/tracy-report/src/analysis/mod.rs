//! One pass over a trace's records, into a [`Profile`].

mod costs;
mod files;
mod frames;
mod heat;
mod launches;
mod locks;
mod memory;
mod plots;
mod series;
mod snapshot;
mod stacks;
mod tallies;
mod tree;

use std::io::Read;
use std::ops::ControlFlow;

use tracy_trace::conventions::{OPEN_ZONES_WARNING, PROFILER_THREAD_PREFIX};
use tracy_trace::records::{Header, ZoneEnd, ZoneStart};
use tracy_trace::{Names, Record, Visitor, Warning};

use crate::model::{Options, Profile, Thread};
use costs::Accumulator;

impl Profile {
    /// Reads and checks a whole trace, or a saved snapshot of timings, and finds its sources.
    pub fn read(mut source: impl Read, options: &Options) -> Result<Self, tracy_trace::Error> {
        let mut start = Vec::new();
        source.by_ref().take(64).read_to_end(&mut start)?;
        let source = start.as_slice().chain(source);
        if snapshot::may_be_one(&start) {
            return snapshot::read(source, options);
        }
        let mut analysis = Analysis::new(options);
        let version = tracy_trace::read(source, &mut analysis)?;
        Ok(Self { tracy_version: version.to_string(), ..analysis.finish() })
    }
}

/// The part of the run that counts, in the trace's time.
#[derive(Clone, Copy, Default)]
struct Window {
    /// The end of the client's start-up, from which reports count.
    origin: i64,
    from: i64,
    to: i64,
    /// The latest of the program's own events within it.
    latest: i64,
}

impl Window {
    fn new(origin: i64, options: &Options) -> Self {
        let at = |time: std::time::Duration| {
            origin.saturating_add(time.as_nanos().try_into().unwrap_or(i64::MAX))
        };
        Self {
            origin,
            from: options.from.map_or(0, at),
            to: options.to.map_or(i64::MAX, at),
            latest: 0,
        }
    }

    fn contains(&self, time: i64) -> bool {
        (self.from..=self.to).contains(&time)
    }

    /// Whether an event of the program's at this time counts.
    fn admit(&mut self, time: i64) -> bool {
        self.latest = self.latest.max(time.min(self.to));
        self.contains(time)
    }

    fn since_origin(&self, time: i64) -> u64 {
        elapsed(self.origin, time)
    }
}

/// Never negative, and never more than an `i64` holds, whatever the file says.
#[inline(always)]
fn elapsed(start: i64, end: i64) -> u64 {
    end.wrapping_sub(start).max(0) as u64
}

struct Analysis<'a> {
    options: &'a Options,
    names: Names,
    header: Header,
    window: Window,
    zones: Accumulator,
    gpu: Accumulator,
    launches: Option<Box<launches::Launches>>,
    threads: Vec<Thread>,
    takes_samples: bool,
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
        let (names, window) = (&self.names, &mut self.window);
        match record {
            Record::Header(header) => self.header = *header,
            Record::FrameSet(set) => self.frames.begin_set(&set, self.header.on_demand),
            Record::Frame(frame) => {
                if self.frames.is_in_start_up() {
                    *window = Window::new(frame.start, self.options);
                }
                self.frames.mark(frame.start, window);
            }
            Record::FrameSpan(frame) => self.frames.span(frame.start, frame.end, window),
            Record::Locations(all) => {
                self.launches = launches::Launches::new(names, costs::location_ids(&all));
                let ids = costs::location_ids(&all);
                self.zones = Accumulator::new(names, ids, *window, Some(self.header.last_time));
                self.gpu = Accumulator::new(
                    names,
                    all.gpu_zone_counts.iter().map(|&(id, _)| id),
                    *window,
                    None,
                );
            }
            Record::Lock(lock) => self.locks.begin(&lock, names),
            Record::LockEvent(event) => self.locks.event(&event, window),
            Record::Message(message) if message.source == 0 => drop(window.admit(message.time)),
            Record::Thread(thread) => {
                let name = names.thread(thread.id);
                let is_chosen = |wanted: &String| Options::names_thread(wanted, thread.id, &name);
                let is_chosen =
                    self.options.threads.is_empty() || self.options.threads.iter().any(is_chosen);
                self.zones.begin_timeline(is_chosen);
                self.launches.iter_mut().for_each(|launches| launches.is_thread_chosen = is_chosen);
                self.takes_samples = is_chosen && !name.starts_with(PROFILER_THREAD_PREFIX);
                if is_chosen {
                    self.threads.push(Thread {
                        id: thread.id,
                        name: name.into(),
                        zones: thread.zones,
                        samples: 0,
                    });
                }
            }
            // A wait sample is listed as a sample too, and is taken out again.
            Record::WaitSample(sample) if self.takes_samples && window.contains(sample.time) => {
                self.count_sample(sample.stack, -1)
            }
            Record::Sample(sample) if self.takes_samples && window.admit(sample.time) => {
                self.count_sample(sample.stack, 1)
            }
            Record::GpuTimeline(_) => self.gpu.begin_timeline(true),
            Record::GpuZoneStart(zone) => self.gpu.start(zone.location, zone.gpu_time),
            Record::GpuZoneEnd(end) => self.gpu.end(end.gpu_time),
            Record::Plot(plot) => self.plots.begin(&plot, names),
            Record::PlotPoint(point) => self.plots.point(&point, window),
            Record::MemoryPool(pool) => self.memory.begin(&pool, names),
            Record::Allocation(block) if window.admit(block.time) => {
                self.memory.allocation(&block, window);
                self.stacks.add_bytes(block.stack, block.size);
            }
            Record::MemoryPoolEnd(_) => self.memory.end(window),
            Record::CallStack(stack) => self.stacks.take_stack(stack),
            Record::StackFrame(frame) => self.stacks.take_frame(frame),
            Record::AppInfo(info) => self
                .warnings
                .extend(names.text(info.text).and_then(|text| Warning::from_app_info(&text))),
            Record::SourceFile(file) => {
                self.sources.push((String::from_utf8_lossy(&file.path).into(), file.content))
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

impl<'a> Analysis<'a> {
    fn new(options: &'a Options) -> Self {
        Self {
            options,
            window: Window::new(0, options),
            launches: None,
            takes_samples: false,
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

    fn count_sample(&mut self, stack: tracy_trace::StackId, count: i64) {
        self.stacks.add_samples(stack, count);
        if let Some(thread) = self.threads.last_mut() {
            thread.samples = thread.samples.wrapping_add_signed(count);
        }
    }

    fn finish(mut self) -> Profile {
        let (window, header) = (self.window, &self.header);
        let latest = window.latest.max(self.zones.latest()).max(self.gpu.latest());
        let end = if latest > window.origin { latest } else { header.last_time.min(window.to) };
        self.threads.retain(|thread| thread.zones > 0 || thread.samples as i64 > 0);
        let mut profile = Profile {
            program: String::from_utf8_lossy(&header.program).into(),
            date: header.capture_date,
            host: String::from_utf8_lossy(&header.host).into(),
            duration_ns: elapsed(window.origin.max(window.from), end),
            warnings: self.warnings,
            threads: self.threads,
            zones: self.zones.finish(),
            gpu: self.gpu.finish(),
            phases: self.launches.map(|launches| launches.finish(&self.names)).unwrap_or_default(),
            frames: self.frames.finish(&self.names),

            locks: self.locks.finish(),
            ..Profile::default()
        };
        profile.plots = self.plots.finish(&mut profile.zones);
        let (names, stacks) = (&self.names, &self.stacks);
        let declared = profile
            .zones
            .centres
            .iter()
            .chain(&profile.gpu.centres)
            .map(|centre| centre.file.as_str());
        let mut files = files::Files::new(
            declared,
            stacks.paths(names),
            self.sources,
            self.options,
            header.executable_date,
        );
        let blame =
            stacks.blame(names, &mut files, header.sampling_period.clamp(1, 1_000_000_000) as u64);
        (profile.sample_count, profile.sample_tree) = (blame.sample_count, blame.tree);
        profile.pools = self.memory.finish(&blame.places);
        heat::apply(&mut profile, files, blame.lines);
        profile.add_own_warnings();
        profile
    }
}

impl Profile {
    /// What the built-in recorder would have said, for traces from other recorders.
    fn add_own_warnings(&mut self) {
        let open: u64 = self.zones.centres.iter().map(|centre| centre.open_count).sum();
        if open > 0 && !self.warnings.iter().any(|warning| warning.code == OPEN_ZONES_WARNING) {
            let message = format!(
                "Zones that never ended ({open}) are counted up to the last known time. Record until the program ends to close them."
            );
            self.warnings.push(Warning::new(OPEN_ZONES_WARNING, message));
        }
    }
}
