use std::fmt::{self, Display};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use serde_json::json;
use tracy_trace::records::{GpuZoneStart, Plot, ZoneExtra, ZoneStart};
use tracy_trace::{Error, LocationId, Names, Record, StringRef, Visitor};

use crate::demangle::demangle;

/// Viewers group tracks by process, so frames and devices each pose as one.
const PROGRAM: u32 = 1;
const FRAMES: u32 = 2;
const GPU: u32 = 3;

/// Writes a trace as Chrome trace JSON, which Perfetto opens: zones, messages, plots, frames and GPU zones.
///
/// The trace is read twice, so that nothing is written for a damaged one. Only its texts are kept in memory.
/// A failure to write is an [`Error::Io`] too.
pub fn chrome(mut source: impl Read + Seek, out: &mut dyn Write) -> Result<(), Error> {
    let (start, mut names) = (source.stream_position()?, Names::default());
    let version = tracy_trace::for_each(&mut source, |record| names.observe(&record))?;
    source.seek(SeekFrom::Start(start))?;

    let about = json!({"schema": 1, "tracy_version": version.to_string()});
    write!(out, r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#)?;
    let mut export = Export { names: &names, out, state: State::default(), outcome: Ok(()) };
    tracy_trace::read(source, &mut export)?;
    export.outcome?;
    Ok(writeln!(out, "\n]}}")?)
}

struct Export<'a> {
    names: &'a Names,
    out: &'a mut dyn Write,
    state: State,
    outcome: io::Result<()>,
}

#[derive(Default)]
struct State {
    has_events: bool,
    last_time: i64,
    /// The `pid` and `tid` of the events that follow. Tracy's own ids can be too large for JavaScript.
    track: (u32, u64),
    /// Of the current frame set, device or plot.
    name: String,
    frames: u64,
    frame_start: Option<i64>,
    extras: Vec<ZoneExtra>,
    messages: FxHashMap<u64, (i64, StringRef)>,
    zones: Vec<ZoneStart>,
    gpu_zones: Vec<GpuZoneStart>,
    /// Each location's name and arguments, as JSON.
    places: FxHashMap<LocationId, (String, String)>,
}

impl Visitor for Export<'_> {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.outcome = self.take(record);
        if self.outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

impl Export<'_> {
    fn take(&mut self, record: Record) -> io::Result<()> {
        let (names, state) = (self.names, &mut self.state);
        match record {
            Record::Header(header) => {
                state.last_time = header.last_time;
                let program = String::from_utf8_lossy(&header.program);
                for (process, name) in [(PROGRAM, &*program), (FRAMES, "Frames"), (GPU, "GPU")] {
                    self.state.track.0 = process;
                    self.label("process_name", name)?;
                }
            }
            Record::FrameSet(set) => {
                state.name =
                    if set.name == 0 { "Frame".into() } else { names.at_address(set.name).into() };
                (state.frames, state.frame_start) = (0, None);
            }
            Record::Frame(frame) => {
                if let Some(start) = state.frame_start.replace(frame.start) {
                    self.frame(start, frame.start)?;
                }
            }
            Record::FrameSpan(frame) => self.frame(frame.start, frame.end)?,
            Record::Message(message) => {
                _ = state.messages.insert(message.key, (message.time, message.text))
            }
            Record::ZoneExtra(extra) => state.extras.push(extra),
            Record::Thread(thread) => self.start_track(PROGRAM, &names.thread(thread.id))?,
            Record::ZoneStart(zone) => state.zones.push(zone),
            Record::ZoneEnd(end) => {
                let zone = state.zones.pop().unwrap_or_default();
                let extra = state.extras.get(zone.extra as usize).cloned().unwrap_or_default();
                self.zone(zone.location, &extra, zone.time, end.time)?;
            }
            Record::ThreadMessage(message) => {
                if let Some((time, text)) = state.messages.remove(&message.key) {
                    let (time, text) = (Micros(time), json!(names.text(text).unwrap_or_default()));
                    self.event(format_args!(r#""ph":"i","s":"t","ts":{time},"name":{text}"#))?;
                }
            }
            Record::GpuContext(device) => {
                state.name = names.text(device.name).unwrap_or("GPU".into()).into()
            }
            Record::GpuTimeline(_) => {
                let device = state.name.clone();
                self.start_track(GPU, &device)?;
            }
            Record::GpuZoneStart(zone) => state.gpu_zones.push(zone),
            Record::GpuZoneEnd(end) => {
                let zone = state.gpu_zones.pop().unwrap_or_default();
                if zone.gpu_time >= 0 && end.gpu_time >= 0 {
                    self.zone(zone.location, &ZoneExtra::default(), zone.gpu_time, end.gpu_time)?;
                }
            }
            Record::Plot(plot) => {
                state.track = (PROGRAM, 0);
                state.name = match plot.kind {
                    Plot::CPU_LOAD => "CPU usage".into(),
                    _ => names.at_address(plot.name).into(),
                };
            }
            // JSON has no NaN and no infinity.
            Record::PlotPoint(point) if point.value.is_finite() => {
                let (time, name, value) =
                    (Micros(point.time), json!(state.name), json!(point.value));
                self.event(format_args!(
                    r#""ph":"C","ts":{time},"name":{name},"args":{{"value":{value}}}"#
                ))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn zone(
        &mut self,
        location: LocationId,
        extra: &ZoneExtra,
        start: i64,
        end: i64,
    ) -> io::Result<()> {
        let (name, arguments) = self.state.places.remove(&location).unwrap_or_else(|| {
            let place = self.names.place(location);
            let arguments = format!(r#""file":{},"line":{}"#, json!(place.file), place.line);
            (json!(demangle(&place.name)).to_string(), arguments)
        });
        let own_name = self.names.text(extra.name).map(|name| json!(name).to_string());
        let text = self.names.text(extra.text).map(|text| format!(r#","text":{}"#, json!(text)));
        let unfinished = if end < 0 { r#","unfinished":true"# } else { "" };
        let all = format_args!("{arguments}{}{unfinished}", text.as_deref().unwrap_or_default());
        self.slice(own_name.as_ref().unwrap_or(&name), all, start, end)?;
        self.state.places.insert(location, (name, arguments));
        Ok(())
    }

    fn frame(&mut self, start: i64, end: i64) -> io::Result<()> {
        let name = self.state.name.clone();
        if self.state.frames == 0 {
            self.start_track(FRAMES, &name)?;
        }
        self.state.frames += 1;
        let number = self.state.frames;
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
        let (start, length) = (Micros(start), Micros(end.saturating_sub(start).max(0)));
        self.event(format_args!(
            r#""ph":"X","ts":{start},"dur":{length},"name":{name},"args":{{{arguments}}}"#
        ))
    }

    fn start_track(&mut self, process: u32, name: &str) -> io::Result<()> {
        // Viewers take a thread that has its process's id for the main one.
        self.state.track = (process, self.state.track.1.max(GPU.into()) + 1);
        self.label("thread_name", name)
    }

    fn label(&mut self, kind: &str, name: &str) -> io::Result<()> {
        self.event(format_args!(r#""ph":"M","name":"{kind}","args":{}"#, json!({"name": name})))
    }

    fn event(&mut self, fields: fmt::Arguments) -> io::Result<()> {
        let comma = if std::mem::replace(&mut self.state.has_events, true) { "," } else { "" };
        let (process, thread) = self.state.track;
        write!(self.out, "{comma}\n{{\"pid\":{process},\"tid\":{thread},{fields}}}")
    }
}

/// Nanoseconds, shown as microseconds with no rounding.
struct Micros(i64);

impl Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, ns) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        write!(f, "{sign}{}.{:03}", ns / 1000, ns % 1000)
    }
}
