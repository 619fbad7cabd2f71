//! Chrome's trace event format.
//!
//! Events are written as the records stream by, and what must wait does so in a temporary file. So memory
//! does not grow with the length of the run. A zone is one "complete" event, written at its end.

use std::cmp::Reverse;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem::take;
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use serde_json::json;
use tracy_trace::part::Part;
use tracy_trace::records::{Crash, Header, Plot};
use tracy_trace::spans::without_field_styles;
use tracy_trace::{
    Error, List, LocationId, Names, Record, StringId, Table, Visitor, Zone, ZoneKind, ZoneWalker,
    demangle,
};

use super::events::{Events, FRAMES, GPU, PROGRAM, Track};
use super::lanes::{Slice, Timeline};
use super::messages::Messages;
use super::processes::Processes;
use crate::model::{Options, Profile};

/// Bounds the memory for zones that all start at one time.
const MAX_HELD_ZONES: usize = 1 << 16;

/// Writes a trace as Chrome trace JSON, which Perfetto opens: zones, messages, plots, frames, GPU zones and
/// a crash.
///
/// The trace is read through first, so that nothing is written for a damaged one. A failure to write is an
/// [`Error::Io`] too.
pub fn chrome(mut source: impl Read + Seek, out: &mut dyn Write) -> Result<(), Error> {
    let start = source.stream_position()?;
    let mut names = Names::default();
    let mut origin = Origin::default();
    let mut processes = Processes::default();
    let mut has_open_slices = false;
    let version = tracy_trace::for_each(&mut source, |record| {
        names.observe(&record);
        origin.observe(&record);
        processes.observe(&record, &names);
        has_open_slices |= is_open(&record);
    })?;
    source.seek(SeekFrom::Start(start))?;
    let mut state = State { from: origin.part.map_or(0, |part| part.from), ..State::default() };
    if has_open_slices {
        // They must end where the other reports end them, and finding that takes all of the analysis.
        let profile = Profile::read(&mut source, &Options::default())?;
        state.exit = origin
            .time
            .saturating_add_unsigned(profile.exit_ns)
            .min(origin.part.map_or(i64::MAX, |part| part.to));
        source.seek(SeekFrom::Start(start))?;
    }

    let about =
        json!({"schema": 1, "tracy_version": version.to_string(), "origin_ns": origin.time});
    write!(out, r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#)?;
    let events = Events::new(out);
    let mut export = Export { names: &names, processes, events, state, result: Ok(()) };
    tracy_trace::read(source, &mut export)?;
    export.result?;
    Ok(writeln!(out, "\n]}}")?)
}

fn is_open(record: &Record) -> bool {
    match record {
        Record::ZoneEnd(end) => end.time < 0,
        Record::FrameSpan(frame) => frame.end < 0,
        _ => false,
    }
}

/// The end of the client's start-up, from which reports count. The main frame set opens with a mark at 0,
/// one at that time and, for an on-demand client, one at the connection, which then counts.
#[derive(Default)]
struct Origin {
    marks_due: u8,
    part: Option<Part>,
    time: i64,
}

impl Origin {
    fn observe(&mut self, record: &Record) {
        match record {
            Record::Header(header) => {
                self.marks_due = 2 + u8::from(header.on_demand);
                self.part = Part::take_from(&mut header.clone());
            }
            Record::Frame(frame) if self.marks_due > 0 => {
                self.marks_due -= 1;
                self.time = self.part.map_or(frame.start, |part| part.origin);
            }
            _ => {}
        }
    }
}

/// A source location's parts of an event, as JSON.
struct LocationJson {
    name: String,
    arguments: String,
}

struct Export<'a> {
    names: &'a Names,
    processes: Processes,
    events: Events<'a>,
    state: State,
    result: io::Result<()>,
}

#[derive(Default)]
struct State {
    /// Frames that end by this time are not part of the trace.
    from: i64,
    exit: i64,
    /// The latest start or end of the current thread's zones so far.
    thread_latest: i64,
    /// Until its thread comes.
    crash: Option<Crash>,
    /// Of the current thread.
    track: Track,
    /// Of the current frame set, device or plot.
    name: String,
    plot_process: u32,
    frame_count: i64,
    frame_start: Option<i64>,
    /// Of the current set, tagged with their numbers.
    frames: Timeline,
    /// Of the current timeline, tagged with their locations.
    gpu_zones: Timeline,
    /// The name and the text of each zone extra, as the halves of one number.
    extras: Table<1>,
    /// Zones that wait for an ancestor with the same start.
    held: Vec<Zone<u32>>,
    messages: Messages,
    walker: ZoneWalker,
    locations: FxHashMap<LocationId, LocationJson>,
}

impl Visitor for Export<'_> {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.result = self.write_record(record);
        if self.result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

impl Export<'_> {
    fn write_record(&mut self, record: Record) -> io::Result<()> {
        if let Some(zone) = self.state.walker.observe(&record) {
            return self.zone(zone);
        }
        let names = self.names;
        let state = &mut self.state;
        match record {
            Record::Header(header) => self.header(&header)?,
            Record::Crash(crash) if crash.thread != 0 => state.crash = Some(crash),
            Record::FrameSet(set) => {
                self.write_frames()?;
                self.state.name =
                    if set.name == 0 { "Frame".into() } else { names.at_address(set.name).into() };
            }
            Record::Frame(frame) => {
                if let Some(start) = state.frame_start.replace(frame.start) {
                    state.add_frame(start, frame.start);
                }
            }
            Record::FrameSpan(frame) => state.add_frame(frame.start, frame.end),
            Record::List(List::Strings, _) => self.write_frames()?,
            Record::Message(message) => state.messages.add(&message),
            Record::ZoneExtra(extra) => {
                state.extras.push([i64::from(extra.name.0) << 32 | i64::from(extra.text.0)]);
            }
            Record::Thread(thread) => self.start_thread(thread.id)?,
            Record::ThreadMessage(message) => state.messages.assign(message.key, state.track),
            Record::GpuTotals(_) => self.end_threads()?,
            Record::GpuContext(device) => {
                state.name = names.text(device.name).unwrap_or("GPU".into()).into()
            }
            Record::GpuTimeline(_) | Record::GpuNotes(_) => self.write_gpu_zones()?,
            Record::Plot(plot) => {
                state.name = match plot.kind {
                    Plot::CPU_LOAD => "CPU usage".into(),
                    _ => names.at_address(plot.name).into(),
                };
                state.plot_process = self.processes.of_plot(&state.name);
            }
            // JSON has no NaN and no infinity.
            Record::PlotPoint(point) if point.value.is_finite() => {
                self.events.counter(state.plot_process, point.time, &state.name, point.value)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn header(&mut self, header: &Header) -> io::Result<()> {
        let program = String::from_utf8_lossy(&header.program);
        let merged = self.processes.all.iter().map(|(process, id)| (*id, &*process.name));
        let alone = self.processes.all.is_empty().then_some((PROGRAM, &*program));
        for (process, name) in merged.chain(alone).chain([(FRAMES, "Frames"), (GPU, "GPU")]) {
            self.events.name_process(process, name)?;
        }
        Ok(())
    }

    fn start_thread(&mut self, id: u64) -> io::Result<()> {
        self.state.thread_latest = 0;
        self.state.track =
            self.events.new_track(self.processes.of_thread(id), &self.names.thread(id))?;
        let Some(crash) = self.state.crash.take_if(|crash| crash.thread == id) else {
            return Ok(());
        };
        self.events.crash(self.state.track, crash.time, &self.names.at_address(crash.message))
    }

    fn end_threads(&mut self) -> io::Result<()> {
        // A thread that did nothing but crash may not be listed.
        if let Some(thread) = self.state.crash.as_ref().map(|crash| crash.thread) {
            self.start_thread(thread)?;
        }
        take(&mut self.state.messages).write(self.names, &mut self.events)
    }

    fn zone(&mut self, zone: Zone<ZoneKind>) -> io::Result<()> {
        let Zone { location, start, end, payload } = zone;
        let state = &mut self.state;
        let ZoneKind::Cpu { extra } = payload else {
            if start >= 0 && end >= 0 {
                let depth = state.walker.open_zones().len();
                state.gpu_zones.push(Slice { start, end, depth, tag: location.0.into() });
            }
            return Ok(());
        };
        state.thread_latest = state.thread_latest.max(start).max(end);
        self.cpu_zone(Zone { location, start, end, payload: extra })
    }

    /// Of slices that start together, some viewers take the first in the file for the outermost.
    fn cpu_zone(&mut self, zone: Zone<u32>) -> io::Result<()> {
        let State { walker, held, .. } = &mut self.state;
        let starts_with_parent =
            walker.open_zones().last().is_some_and(|parent| parent.start == zone.start);
        if starts_with_parent && held.len() < MAX_HELD_ZONES {
            held.push(zone);
            return Ok(());
        }
        let others =
            held.iter().rposition(|other| other.start != zone.start).map_or(0, |last| last + 1);
        let mut inner = held.split_off(others);
        inner.reverse();
        // An end that never came is the latest.
        inner.sort_by_key(|inner| Reverse(inner.end as u64));
        [zone].into_iter().chain(inner).try_for_each(|zone| self.write_cpu_zone(zone))
    }

    fn write_cpu_zone(&mut self, zone: Zone<u32>) -> io::Result<()> {
        let Zone { location, start, end, payload: extra } = zone;
        let state = &mut self.state;
        let [extra] = state.extras.get(extra.into()).unwrap_or_default();
        let own_name = self.names.text(StringId((extra >> 32) as u32));
        let own_name = own_name.map(|name| json!(name).to_string());
        let text = self.names.text(StringId(extra as u32));
        let text = text.map(|text| format!(r#","text":{}"#, json!(text))).unwrap_or_default();
        let unfinished = if end < 0 { r#","unfinished":true"# } else { "" };
        let end = if end < 0 { state.exit.max(state.thread_latest) } else { end };
        let track = state.track;
        let location = state.location_json(location, self.names);
        let name = own_name.as_ref().unwrap_or(&location.name);
        let arguments = format_args!("{}{text}{unfinished}", location.arguments);
        self.events.slice(track, name, arguments, start, end)
    }

    fn write_frames(&mut self) -> io::Result<()> {
        let state = &mut self.state;
        state.frame_count = 0;
        state.frame_start = None;
        let name = json!(state.name);
        let mut tracks = LaneTracks::new(FRAMES, &state.name);
        take(&mut state.frames).for_each(|Slice { start, end, tag, .. }, lane| {
            let track = tracks.get(lane, &mut self.events)?;
            self.events.slice(track, &name, format_args!(r#""number":{tag}"#), start, end)
        })
    }

    fn write_gpu_zones(&mut self) -> io::Result<()> {
        let mut tracks = LaneTracks::new(GPU, &self.state.name);
        take(&mut self.state.gpu_zones).for_each(|Slice { start, end, tag, .. }, lane| {
            let track = tracks.get(lane, &mut self.events)?;
            let location = self.state.location_json(LocationId(tag as i16), self.names);
            self.events.slice(track, &location.name, &location.arguments, start, end)
        })
    }
}

impl State {
    fn add_frame(&mut self, start: i64, end: i64) {
        self.frame_count += 1;
        let end = if end < 0 { self.exit } else { end };
        if end > self.from || self.from == 0 {
            self.frames.push(Slice { start, end, depth: 0, tag: self.frame_count });
        }
    }

    fn location_json(&mut self, location: LocationId, names: &Names) -> &LocationJson {
        self.locations.entry(location).or_insert_with(|| {
            let place = names.place(location);
            LocationJson {
                name: json!(demangle(&without_field_styles(&place.name))).to_string(),
                arguments: format!(r#""file":{},"line":{}"#, json!(place.file), place.line),
            }
        })
    }
}

/// The tracks of one timeline: `NAME`, `NAME (2)` and so on.
struct LaneTracks {
    process: u32,
    name: String,
    tracks: Vec<Track>,
}

impl LaneTracks {
    fn new(process: u32, name: &str) -> Self {
        Self { process, name: name.into(), tracks: Vec::new() }
    }

    fn get(&mut self, lane: usize, events: &mut Events) -> io::Result<Track> {
        while self.tracks.len() <= lane {
            let name = match self.tracks.len() {
                0 => self.name.clone(),
                before => format!("{} ({})", self.name, before + 1),
            };
            self.tracks.push(events.new_track(self.process, &name)?);
        }
        Ok(self.tracks[lane])
    }
}
