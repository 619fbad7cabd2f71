//! Chrome's trace event format.
//!
//! Events are written as the records stream by, so memory does not grow with the number of zones. A zone is
//! one "complete" event, written at its end.

use std::fmt::{self, Display};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use serde_json::json;
use tracy_trace::records::{Header, Plot, PlotPoint, ZoneExtra};
use tracy_trace::{
    Error, LocationId, Names, Record, StringRef, Visitor, Zone, ZoneKind, ZoneWalker,
};

use crate::demangle::demangle;

/// Viewers group tracks by process, so frames and devices each get their own.
const PROGRAM: u32 = 1;
const FRAMES: u32 = 2;
const GPU: u32 = 3;

/// Writes a trace as Chrome trace JSON, which Perfetto opens: zones, messages, plots, frames and GPU zones.
///
/// The trace is read twice, so that nothing is written for a damaged one. Only its texts are kept in memory.
/// A failure to write is an [`Error::Io`] too.
pub fn chrome(mut source: impl Read + Seek, out: &mut dyn Write) -> Result<(), Error> {
    let start = source.stream_position()?;
    let mut names = Names::default();
    let version = tracy_trace::for_each(&mut source, |record| names.observe(&record))?;
    source.seek(SeekFrom::Start(start))?;

    let about = json!({"schema": 1, "tracy_version": version.to_string()});
    write!(out, r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#)?;
    let mut export = Export { names: &names, out, state: State::default(), result: Ok(()) };
    tracy_trace::read(source, &mut export)?;
    export.result?;
    Ok(writeln!(out, "\n]}}")?)
}

/// The `pid` and `tid` of an event. Tracy's own ids can be too large for JavaScript, so these are counted.
#[derive(Clone, Copy, Default)]
struct Track {
    process: u32,
    thread: u64,
}

/// A source location's parts of an event, as JSON.
struct LocationJson {
    name: String,
    arguments: String,
}

struct Export<'a> {
    names: &'a Names,
    out: &'a mut dyn Write,
    state: State,
    result: io::Result<()>,
}

#[derive(Default)]
struct State {
    has_events: bool,
    last_time: i64,
    /// Of the events that follow.
    track: Track,
    /// Of the current frame set, device or plot.
    name: String,
    frame_count: u64,
    frame_start: Option<i64>,
    extras: Vec<ZoneExtra>,
    /// By key, until their thread lists them.
    messages: FxHashMap<u64, (i64, StringRef)>,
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
            Record::FrameSet(set) => {
                state.name =
                    if set.name == 0 { "Frame".into() } else { names.at_address(set.name).into() };
                state.frame_count = 0;
                state.frame_start = None;
            }
            Record::Frame(frame) => {
                if let Some(start) = state.frame_start.replace(frame.start) {
                    self.frame(start, frame.start)?;
                }
            }
            Record::FrameSpan(frame) => self.frame(frame.start, frame.end)?,
            Record::Message(message) => {
                state.messages.insert(message.key, (message.time, message.text));
            }
            Record::ZoneExtra(extra) => state.extras.push(extra),
            Record::Thread(thread) => self.start_track(PROGRAM, &names.thread(thread.id))?,
            Record::ThreadMessage(message) => self.message(message.key)?,
            Record::GpuContext(device) => {
                state.name = names.text(device.name).unwrap_or("GPU".into()).into()
            }
            Record::GpuTimeline(_) => {
                let device = state.name.clone();
                self.start_track(GPU, &device)?;
            }
            Record::Plot(plot) => {
                state.track = Track { process: PROGRAM, thread: 0 };
                state.name = match plot.kind {
                    Plot::CPU_LOAD => "CPU usage".into(),
                    _ => names.at_address(plot.name).into(),
                };
            }
            // JSON has no NaN and no infinity.
            Record::PlotPoint(point) if point.value.is_finite() => self.plot_point(&point)?,
            _ => {}
        }
        Ok(())
    }

    fn header(&mut self, header: &Header) -> io::Result<()> {
        self.state.last_time = header.last_time;
        let program = String::from_utf8_lossy(&header.program);
        for (process, name) in [(PROGRAM, &*program), (FRAMES, "Frames"), (GPU, "GPU")] {
            self.state.track.process = process;
            self.label("process_name", name)?;
        }
        Ok(())
    }

    fn message(&mut self, key: u64) -> io::Result<()> {
        let Some((time, text)) = self.state.messages.remove(&key) else { return Ok(()) };
        let time = Micros(time);
        let text = json!(self.names.text(text).unwrap_or_default());
        self.event(format_args!(r#""ph":"i","s":"t","ts":{time},"name":{text}"#))
    }

    fn plot_point(&mut self, point: &PlotPoint) -> io::Result<()> {
        let time = Micros(point.time);
        let name = json!(self.state.name);
        let value = json!(point.value);
        self.event(format_args!(r#""ph":"C","ts":{time},"name":{name},"args":{{"value":{value}}}"#))
    }

    fn zone(&mut self, zone: Zone<ZoneKind>) -> io::Result<()> {
        let extra = match zone.payload {
            ZoneKind::Cpu { extra } => {
                self.state.extras.get(extra as usize).cloned().unwrap_or_default()
            }
            ZoneKind::Gpu { .. } if zone.start >= 0 && zone.end >= 0 => ZoneExtra::default(),
            ZoneKind::Gpu { .. } => return Ok(()),
        };
        // Taken out of the cache while it is in use, as writing borrows all of `self`.
        let location = self.state.locations.remove(&zone.location);
        let location = location.unwrap_or_else(|| self.location_json(zone.location));
        let own_name = self.names.text(extra.name).map(|name| json!(name).to_string());
        let text = self.names.text(extra.text).map(|text| format!(r#","text":{}"#, json!(text)));
        let text = text.unwrap_or_default();
        let unfinished = if zone.end < 0 { r#","unfinished":true"# } else { "" };
        let arguments = format_args!("{}{text}{unfinished}", location.arguments);
        self.slice(own_name.as_ref().unwrap_or(&location.name), arguments, zone.start, zone.end)?;
        self.state.locations.insert(zone.location, location);
        Ok(())
    }

    fn location_json(&self, location: LocationId) -> LocationJson {
        let place = self.names.place(location);
        LocationJson {
            name: json!(demangle(&place.name)).to_string(),
            arguments: format!(r#""file":{},"line":{}"#, json!(place.file), place.line),
        }
    }

    fn frame(&mut self, start: i64, end: i64) -> io::Result<()> {
        let name = self.state.name.clone();
        if self.state.frame_count == 0 {
            self.start_track(FRAMES, &name)?;
        }
        self.state.frame_count += 1;
        let number = self.state.frame_count;
        self.slice(json!(name), format_args!(r#""number":{number}"#), start, end)
    }

    /// What never ended lasts to the end of the trace.
    fn slice(
        &mut self,
        name: impl Display,
        arguments: impl Display,
        start: i64,
        end: i64,
    ) -> io::Result<()> {
        let end = if end < 0 { self.state.last_time } else { end };
        let length = Micros(end.saturating_sub(start).max(0));
        let start = Micros(start);
        self.event(format_args!(
            r#""ph":"X","ts":{start},"dur":{length},"name":{name},"args":{{{arguments}}}"#
        ))
    }

    fn start_track(&mut self, process: u32, name: &str) -> io::Result<()> {
        // Viewers take a thread that has its process's id for the main one.
        let thread = self.state.track.thread.max(GPU.into()) + 1;
        self.state.track = Track { process, thread };
        self.label("thread_name", name)
    }

    fn label(&mut self, kind: &str, name: &str) -> io::Result<()> {
        self.event(format_args!(r#""ph":"M","name":"{kind}","args":{}"#, json!({"name": name})))
    }

    fn event(&mut self, fields: fmt::Arguments) -> io::Result<()> {
        let comma = if std::mem::replace(&mut self.state.has_events, true) { "," } else { "" };
        let Track { process, thread } = self.state.track;
        write!(self.out, "{comma}\n{{\"pid\":{process},\"tid\":{thread},{fields}}}")
    }
}

/// Nanoseconds, shown as microseconds with no rounding.
struct Micros(i64);

impl Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let ns = self.0.unsigned_abs();
        write!(f, "{sign}{}.{:03}", ns / 1000, ns % 1000)
    }
}
