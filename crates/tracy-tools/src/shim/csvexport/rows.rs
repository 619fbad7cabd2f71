//! From a trace's records to upstream's columns.
//!
//! Rows for single events are written as the records stream by. Statistics are summed by source location, and
//! written at the end.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;

use tracy_report::csv::CsvWriter;
use tracy_trace::records::Allocation;
use tracy_trace::{LocationId, Names, Place, Record, StringId, Visitor, ZoneWalker};

use super::{Flags, Mode};

pub(super) fn write(
    trace: File,
    names: &Names,
    flags: &Flags,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut csv = CsvWriter::new(out, &flags.separator);
    csv.row(heading(flags).split(','))?;
    let mut export = Export { names, flags, csv, state: State::default(), result: Ok(()) };
    tracy_trace::read(trace, &mut export).map_err(io::Error::other)?;
    std::mem::replace(&mut export.result, Ok(()))?;
    export.write_statistics()
}

fn heading(flags: &Flags) -> String {
    let statistics =
        "name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns";
    let zones = "name,src_file,src_line,ns_since_start,exec_time_ns,thread";
    match flags.mode {
        Mode::Statistics if flags.percentile.is_none() => statistics.into(),
        Mode::Statistics => format!("{statistics},percentile_ns,truncated_mean_ns"),
        Mode::Zones if flags.has_value_column => format!("{zones},value"),
        Mode::Zones => zones.into(),
        Mode::GpuZones => "name,src_file,Time from start of program,GPU execution time".into(),
        Mode::Messages => "MessageName,total_ns".into(),
    }
}

struct Export<'a> {
    names: &'a Names,
    flags: &'a Flags,
    csv: CsvWriter<'a>,
    state: State<'a>,
    result: io::Result<()>,
}

#[derive(Default)]
struct State<'a> {
    last_time: i64,
    /// Upstream numbers a thread by its position in the trace's table, and adds those that it lacks.
    thread_numbers: HashMap<u64, usize>,
    thread: usize,
    /// The text of each zone extra.
    texts: Vec<StringId>,
    cpu_zones: ZoneWalker<CpuZone>,
    gpu_zones: ZoneWalker<()>,
    /// Absent for what the filter leaves out.
    places: BTreeMap<LocationId, Option<Place<'a>>>,
    sums: BTreeMap<LocationId, Sums>,
    /// The address of the current plot's or memory pool's name.
    plot: u64,
    live_bytes: u64,
    /// When the live blocks are freed, and their sizes.
    frees: BinaryHeap<Reverse<(i64, u64)>>,
}

struct CpuZone {
    extra: u32,
    /// The time in its children so far.
    children_ns: i64,
}

impl Visitor for Export<'_> {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.result = self.write_record(record);
        if self.result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

impl<'a> Export<'a> {
    fn write_record(&mut self, record: Record) -> io::Result<()> {
        let state = &mut self.state;
        let mode = self.flags.mode;
        match record {
            Record::Header(header) => state.last_time = header.last_time,
            Record::ThreadTables(tables) => {
                state.thread_numbers = tables.local.into_iter().zip(0..).collect()
            }
            Record::Message(message) if mode == Mode::Messages => {
                let text = self.names.text(message.text).unwrap_or_default();
                self.row(&[&text, &message.time])?;
            }
            Record::ZoneExtra(extra) if mode == Mode::Zones => state.texts.push(extra.text),
            Record::Thread(thread) => {
                let next = state.thread_numbers.len();
                state.thread = *state.thread_numbers.entry(thread.id).or_insert(next);
            }
            Record::ZoneStart(zone) if matches!(mode, Mode::Statistics | Mode::Zones) => {
                let payload = CpuZone { extra: zone.extra, children_ns: 0 };
                state.cpu_zones.start(zone.location, zone.time, payload);
            }
            Record::ZoneEnd(end) => self.end_cpu_zone(end.time)?,
            Record::GpuZoneStart(zone) if mode == Mode::GpuZones => {
                state.gpu_zones.start(zone.location, zone.gpu_time, ())
            }
            Record::GpuZoneEnd(end) => self.end_gpu_zone(end.gpu_time)?,
            record if mode == Mode::Zones && self.flags.plots => self.write_plots(record)?,
            _ => {}
        }
        Ok(())
    }

    fn end_cpu_zone(&mut self, end: i64) -> io::Result<()> {
        let Some(zone) = self.state.cpu_zones.end(end) else { return Ok(()) };
        // A zone that never ended has no time to report.
        if zone.end < zone.start.max(0) {
            return Ok(());
        }
        let duration = zone.end.saturating_sub(zone.start);
        if let Some(parent) = self.state.cpu_zones.innermost_mut() {
            parent.payload.children_ns = parent.payload.children_ns.saturating_add(duration);
        }
        let self_time = (duration - zone.payload.children_ns).max(0);
        let time = if self.flags.self_time { self_time } else { duration };
        if self.flags.mode == Mode::Statistics {
            let sums = self.state.sums.entry(zone.location).or_default();
            sums.add(time, duration);
            if self.flags.percentile.is_some() {
                sums.times.push(time);
            }
            return Ok(());
        }
        let Some(Place { name, file, line, .. }) = self.place(zone.location) else { return Ok(()) };
        let text = self.state.texts.get(zone.payload.extra as usize);
        let text = text.and_then(|&text| self.names.text(text)).unwrap_or_default();
        let thread = self.state.thread;
        let fields: [&dyn Display; 7] = [&name, &file, &line, &zone.start, &time, &thread, &text];
        self.row(if self.flags.has_value_column { &fields } else { &fields[..6] })
    }

    fn end_gpu_zone(&mut self, end: i64) -> io::Result<()> {
        if let Some(zone) = self.state.gpu_zones.end(end)
            && zone.is_timed()
            && let Some(place) = self.place(zone.location)
        {
            self.row(&[&place.name, &place.file, &zone.start, &(zone.end - zone.start)])?;
        }
        Ok(())
    }

    /// Tracy shows each memory pool's live bytes as a plot too.
    fn write_plots(&mut self, record: Record) -> io::Result<()> {
        match record {
            Record::Plot(plot) => self.state.plot = plot.name,
            Record::PlotPoint(point) => self.write_point(point.time, point.value)?,
            Record::MemoryPool(pool) if pool.allocations > 0 => {
                self.state.plot = pool.name;
                self.state.live_bytes = 0;
                self.write_point(0, 0.0)?;
            }
            Record::Allocation(block) => self.allocate(&block)?,
            Record::MemoryPoolEnd(_) => self.free_until(i64::MAX)?,
            _ => {}
        }
        Ok(())
    }

    fn allocate(&mut self, block: &Allocation) -> io::Result<()> {
        self.free_until(block.time)?;
        if block.lifetime >= 0 {
            let freed_at = block.time.saturating_add(block.lifetime);
            self.state.frees.push(Reverse((freed_at, block.size)));
        }
        self.state.live_bytes = self.state.live_bytes.wrapping_add(block.size);
        self.write_point(block.time, self.state.live_bytes as f64)
    }

    fn free_until(&mut self, now: i64) -> io::Result<()> {
        while let Some(&Reverse((time, size))) = self.state.frees.peek()
            && time <= now
        {
            self.state.frees.pop();
            self.state.live_bytes = self.state.live_bytes.wrapping_sub(size);
            self.write_point(time, self.state.live_bytes as f64)?;
        }
        Ok(())
    }

    fn write_point(&mut self, time: i64, value: f64) -> io::Result<()> {
        let name = match self.state.plot {
            // What upstream calls the plots that have no name.
            0 => "Frame".into(),
            address => self.names.at_address(address),
        };
        self.row(&[&name, &"", &"", &time, &"", &"", &format_args!("{value:.6}")])
    }

    fn write_statistics(&mut self) -> io::Result<()> {
        let mut all: Vec<_> = std::mem::take(&mut self.state.sums).into_iter().collect();
        all.sort_by_key(|(_, sums)| Reverse(sums.total));
        for (location, mut sums) in all {
            let Some(Place { name, file, line, .. }) = self.place(location) else { continue };
            let percent = 100.0 * sums.total as f64 / self.state.last_time.max(1) as f64;
            let (min, max) = sums.extremes.unwrap_or_default();
            let mut row = vec![
                name.into_owned(),
                file.into_owned(),
                line.to_string(),
                sums.total.to_string(),
                format!("{percent:.6}"),
                sums.count.to_string(),
                sums.mean().to_string(),
                min.to_string(),
                max.to_string(),
                format!("{:.6}", sums.standard_deviation()),
            ];
            if let Some(percent) = self.flags.percentile {
                let figures = percentile_and_truncated_mean(&mut sums.times, percent);
                row.extend(figures.map(|figure| figure.to_string()));
            }
            self.csv.row(row)?;
        }
        Ok(())
    }

    fn row(&mut self, fields: &[&dyn Display]) -> io::Result<()> {
        self.csv.row(fields)
    }

    /// `None` if the filter leaves the location out.
    fn place(&mut self, location: LocationId) -> Option<Place<'a>> {
        let Flags { filter, match_case, .. } = self.flags;
        let fold = |text: &str| if *match_case { text.into() } else { text.to_ascii_lowercase() };
        let look_up = || {
            let place = self.names.place(location);
            fold(&place.name).contains(&fold(filter)).then_some(place)
        };
        self.state.places.entry(location).or_insert_with(look_up).clone()
    }
}

/// The statistics of one source location, which has at least one zone.
#[derive(Default)]
struct Sums {
    count: i128,
    total: i128,
    extremes: Option<(i64, i64)>,
    /// Upstream's deviation is of whole durations, even for self times.
    durations: f64,
    squared_durations: f64,
    /// Only for a percentile.
    times: Vec<i64>,
}

impl Sums {
    /// `time` is the zone's self time or its duration, as the flags say.
    fn add(&mut self, time: i64, duration: i64) {
        let (min, max) = self.extremes.unwrap_or((time, time));
        self.extremes = Some((min.min(time), max.max(time)));
        self.count += 1;
        self.total += i128::from(time);
        self.durations += duration as f64;
        self.squared_durations += (duration as f64).powi(2);
    }

    fn mean(&self) -> i128 {
        self.total / self.count
    }

    fn standard_deviation(&self) -> f64 {
        if self.count < 2 {
            return 0.0;
        }
        let mean = self.mean() as f64;
        let count = self.count as f64;
        let squares = self.squared_durations - 2.0 * self.durations * mean + mean * mean * count;
        (squares.max(0.0) / (count - 1.0)).sqrt()
    }
}

/// The interpolated percentile of at least one time, and the mean of those that do not exceed it.
fn percentile_and_truncated_mean(times: &mut [i64], percent: u8) -> [i128; 2] {
    times.sort_unstable();
    let hundredths = (times.len() - 1) * usize::from(percent);
    let below = times[hundredths / 100];
    let above = times[hundredths.div_ceil(100)];
    let step = (i128::from(above - below) * (hundredths % 100) as i128 + 50) / 100;
    let kept = &times[..times.partition_point(|&time| time <= below)];
    let kept_sum: i128 = kept.iter().map(|&time| i128::from(time)).sum();
    [i128::from(below) + step, kept_sum / kept.len() as i128]
}
