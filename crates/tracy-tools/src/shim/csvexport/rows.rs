//! From a trace's records to upstream's columns.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;

use tracy_trace::records::{GpuZoneStart, ZoneStart};
use tracy_trace::{LocationId, Names, Place, Record, StringId, Visitor};

use super::{Flags, Mode};

pub(super) fn write(
    trace: File,
    names: &Names,
    flags: &Flags,
    out: &mut dyn Write,
) -> io::Result<()> {
    let csv = Csv { separator: &flags.separator, field: String::new(), out };
    let mut export = Export { names, flags, csv, state: State::default(), outcome: Ok(()) };
    let statistics =
        "name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns";
    match flags.mode {
        Mode::Statistics if flags.percentile.is_none() => export.csv.heading(statistics)?,
        Mode::Statistics => {
            export.csv.heading(&format!("{statistics},percentile_ns,truncated_mean_ns"))?
        }
        Mode::Zones => {
            export.csv.heading("name,src_file,src_line,ns_since_start,exec_time_ns,thread,value")?
        }
        Mode::GpuZones => {
            export.csv.heading("name,src_file,Time from start of program,GPU execution time")?
        }
        Mode::Messages => export.csv.heading("MessageName,total_ns")?,
    }
    tracy_trace::read(trace, &mut export).map_err(io::Error::other)?;
    std::mem::replace(&mut export.outcome, Ok(()))?;
    export.statistics()
}

struct Export<'a> {
    names: &'a Names,
    flags: &'a Flags,
    csv: Csv<'a>,
    state: State<'a>,
    outcome: io::Result<()>,
}

#[derive(Default)]
struct State<'a> {
    last_time: i64,
    /// Upstream numbers a thread by its position in the trace's table, and adds those that it lacks.
    thread_numbers: HashMap<u64, usize>,
    thread: usize,
    texts: Vec<StringId>,
    /// Each with the time of its children so far.
    zones: Vec<(ZoneStart, i64)>,
    gpu_zones: Vec<GpuZoneStart>,
    /// Absent for what the filter leaves out.
    places: BTreeMap<LocationId, Option<Place<'a>>>,
    sums: BTreeMap<LocationId, Sums>,
    /// The address of the current plot's or memory pool's name.
    plot: u64,
    live_bytes: u64,
    /// When the live blocks are freed, and their sizes.
    frees: BinaryHeap<Reverse<(i64, u64)>>,
}

#[derive(Default)]
struct Sums {
    count: i128,
    total: i128,
    extremes: Option<(i64, i64)>,
    /// Upstream's deviation is of whole durations, even for self times.
    whole: f64,
    whole_squared: f64,
    /// Only for a percentile.
    times: Vec<i64>,
}

impl Visitor for Export<'_> {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.outcome = self.take(record);
        if self.outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

impl<'a> Export<'a> {
    fn take(&mut self, record: Record) -> io::Result<()> {
        let (state, mode) = (&mut self.state, self.flags.mode);
        match record {
            Record::Header(header) => state.last_time = header.last_time,
            Record::ThreadTables(tables) => {
                state.thread_numbers = tables.local.into_iter().zip(0..).collect()
            }
            Record::Message(message) if mode == Mode::Messages => {
                self.csv
                    .row(&[&self.names.text(message.text).unwrap_or_default(), &message.time])?;
            }
            Record::ZoneExtra(extra) if mode == Mode::Zones => state.texts.push(extra.text),
            Record::Thread(thread) => {
                let next = state.thread_numbers.len();
                state.thread = *state.thread_numbers.entry(thread.id).or_insert(next);
            }
            Record::ZoneStart(zone) if mode <= Mode::Zones => state.zones.push((zone, 0)),
            Record::ZoneEnd(end) if mode <= Mode::Zones => self.zone(end.time)?,
            Record::GpuZoneStart(zone) if mode == Mode::GpuZones => state.gpu_zones.push(zone),
            Record::GpuZoneEnd(end) => {
                if let Some(zone) = state.gpu_zones.pop()
                    && (0..=end.gpu_time).contains(&zone.gpu_time)
                    && let Some(place) = self.place(zone.location)
                {
                    self.csv.row(&[
                        &place.name,
                        &place.file,
                        &zone.gpu_time,
                        &(end.gpu_time - zone.gpu_time),
                    ])?;
                }
            }
            record if mode == Mode::Zones && self.flags.plots => self.plots(record)?,
            _ => {}
        }
        Ok(())
    }

    fn zone(&mut self, end: i64) -> io::Result<()> {
        // A zone that never ended has no time to report.
        let ended = self.state.zones.pop().filter(|(zone, _)| end >= zone.time.max(0));
        let Some((zone, children)) = ended else { return Ok(()) };
        let whole = end.saturating_sub(zone.time);
        if let Some((_, siblings)) = self.state.zones.last_mut() {
            *siblings = siblings.saturating_add(whole);
        }
        let time = if self.flags.self_time { (whole - children).max(0) } else { whole };
        if self.flags.mode == Mode::Statistics {
            let sums = self.state.sums.entry(zone.location).or_default();
            let (min, max) = sums.extremes.unwrap_or((time, time));
            sums.extremes = Some((min.min(time), max.max(time)));
            sums.count += 1;
            sums.total += i128::from(time);
            sums.whole += whole as f64;
            sums.whole_squared += (whole as f64).powi(2);
            sums.times.extend(self.flags.percentile.map(|_| time));
        } else if let Some(Place { name, file, line, .. }) = self.place(zone.location) {
            let text =
                self.state.texts.get(zone.extra as usize).and_then(|&text| self.names.text(text));
            self.csv.row(&[
                &name,
                &file,
                &line,
                &zone.time,
                &time,
                &self.state.thread,
                &text.unwrap_or_default(),
            ])?;
        }
        Ok(())
    }

    /// Tracy shows each memory pool's live bytes as a plot too.
    fn plots(&mut self, record: Record) -> io::Result<()> {
        match record {
            Record::Plot(plot) => self.state.plot = plot.name,
            Record::PlotPoint(point) => self.point(point.time, point.value)?,
            Record::MemoryPool(pool) if pool.allocations > 0 => {
                (self.state.plot, self.state.live_bytes) = (pool.name, 0);
                self.point(0, 0.0)?;
            }
            Record::Allocation(block) => {
                self.free_until(block.time)?;
                if block.lifetime >= 0 {
                    self.state
                        .frees
                        .push(Reverse((block.time.saturating_add(block.lifetime), block.size)));
                }
                self.state.live_bytes = self.state.live_bytes.wrapping_add(block.size);
                self.point(block.time, self.state.live_bytes as f64)?;
            }
            Record::MemoryPoolEnd(_) => self.free_until(i64::MAX)?,
            _ => {}
        }
        Ok(())
    }

    fn free_until(&mut self, now: i64) -> io::Result<()> {
        while let Some(&Reverse((time, size))) =
            self.state.frees.peek().filter(|next| next.0.0 <= now)
        {
            self.state.frees.pop();
            self.state.live_bytes = self.state.live_bytes.wrapping_sub(size);
            self.point(time, self.state.live_bytes as f64)?;
        }
        Ok(())
    }

    fn point(&mut self, time: i64, value: f64) -> io::Result<()> {
        // What upstream calls the plots that have no name.
        let name = if self.state.plot == 0 {
            "Frame".into()
        } else {
            self.names.at_address(self.state.plot)
        };
        self.csv.row(&[&name, &"", &"", &time, &"", &"", &format_args!("{value:.6}")])
    }

    fn statistics(&mut self) -> io::Result<()> {
        let mut all: Vec<_> = std::mem::take(&mut self.state.sums).into_iter().collect();
        all.sort_by_key(|(_, sums)| Reverse(sums.total));
        for (location, mut sums) in all {
            let Some(Place { name, file, line, .. }) = self.place(location) else { continue };
            let share =
                format!("{:.6}", 100.0 * sums.total as f64 / self.state.last_time.max(1) as f64);
            let (mean, (min, max)) = (sums.total / sums.count, sums.extremes.unwrap_or_default());
            let (centre, count) = (mean as f64, sums.count as f64);
            let squares = sums.whole_squared - 2.0 * sums.whole * centre + centre * centre * count;
            let variance = if sums.count > 1 { squares.max(0.0) / (count - 1.0) } else { 0.0 };
            let deviation = format!("{:.6}", variance.sqrt());
            let truncated = self.flags.percentile.map(|percent| truncate(&mut sums.times, percent));
            let mut row: Vec<&dyn Display> = vec![
                &name,
                &file,
                &line,
                &sums.total,
                &share,
                &sums.count,
                &mean,
                &min,
                &max,
                &deviation,
            ];
            row.extend(truncated.iter().flatten().map(|figure| figure as &dyn Display));
            self.csv.row(&row)?;
        }
        Ok(())
    }

    fn place(&mut self, location: LocationId) -> Option<Place<'a>> {
        let Flags { filter, match_case, .. } = self.flags;
        let fold = |text: &str| if *match_case { text.into() } else { text.to_ascii_lowercase() };
        let look_up = || {
            Some(self.names.place(location))
                .filter(|place| fold(&place.name).contains(&fold(filter)))
        };
        self.state.places.entry(location).or_insert_with(look_up).clone()
    }
}

/// The interpolated percentile of at least one time, and the mean of those that do not exceed it.
fn truncate(times: &mut [i64], percent: u8) -> [i128; 2] {
    times.sort_unstable();
    let hundredths = (times.len() - 1) * usize::from(percent);
    let [below, above] = [hundredths / 100, hundredths.div_ceil(100)].map(|at| times[at]);
    let step = (i128::from(above - below) * (hundredths % 100) as i128 + 50) / 100;
    let kept = &times[..times.partition_point(|&time| time <= below)];
    [
        i128::from(below) + step,
        kept.iter().map(|&time| i128::from(time)).sum::<i128>() / kept.len() as i128,
    ]
}

struct Csv<'a> {
    separator: &'a str,
    field: String,
    out: &'a mut dyn Write,
}

impl Csv<'_> {
    fn heading(&mut self, columns: &str) -> io::Result<()> {
        let columns: Vec<_> = columns.split(',').collect();
        self.row(&columns.iter().map(|column| column as &dyn Display).collect::<Vec<_>>())
    }

    fn row(&mut self, fields: &[&dyn Display]) -> io::Result<()> {
        for (position, field) in fields.iter().enumerate() {
            self.field.clear();
            let _ = write!(self.field, "{field}");
            if self.field.contains(self.separator) || self.field.contains(['"', '\n', '\r']) {
                self.field = format!("\"{}\"", self.field.replace('"', "\"\""));
            }
            self.field += if position + 1 < fields.len() { self.separator } else { "\n" };
            self.out.write_all(self.field.as_bytes())?;
        }
        Ok(())
    }
}
