//! Writes single events of Chrome's trace format.

use std::fmt::{self, Display};
use std::io::{self, Write};

use serde_json::json;

/// Viewers group tracks by process, so frames and devices each get their own.
pub const PROGRAM: u32 = 1;
pub const FRAMES: u32 = 2;
pub const GPU: u32 = 3;

/// The `pid` and `tid` of an event. Tracy's own ids can be too large for JavaScript, so these are counted.
#[derive(Clone, Copy, Default)]
pub struct Track {
    pub process: u32,
    pub thread: u64,
}

/// The elements of `traceEvents`.
pub struct Events<'a> {
    out: &'a mut dyn Write,
    has_events: bool,
    last_thread: u64,
}

impl<'a> Events<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, has_events: false, last_thread: GPU.into() }
    }

    pub fn name_process(&mut self, process: u32, name: &str) -> io::Result<()> {
        self.label(Track { process, thread: 0 }, "process_name", name)
    }

    pub fn new_track(&mut self, process: u32, name: &str) -> io::Result<Track> {
        // Viewers take a thread that has its process's id for the main one.
        self.last_thread += 1 + u64::from(self.last_thread + 1 == u64::from(process));
        let track = Track { process, thread: self.last_thread };
        self.label(track, "thread_name", name)?;
        Ok(track)
    }

    /// `name` is a JSON string, and `arguments` the members of an object.
    pub fn slice(
        &mut self,
        track: Track,
        name: impl Display,
        arguments: impl Display,
        start: i64,
        end: i64,
    ) -> io::Result<()> {
        let length = Micros(end.saturating_sub(start).max(0));
        let start = Micros(start);
        let fields = format_args!(
            r#""ph":"X","ts":{start},"dur":{length},"name":{name},"args":{{{arguments}}}"#
        );
        self.event(track, fields)
    }

    pub fn instant(&mut self, track: Track, time: i64, name: &str) -> io::Result<()> {
        let time = Micros(time);
        self.event(track, format_args!(r#""ph":"i","s":"t","ts":{time},"name":{}"#, json!(name)))
    }

    pub fn crash(&mut self, track: Track, time: i64, message: &str) -> io::Result<()> {
        let time = Micros(time);
        let arguments = json!({"message": message});
        let fields =
            format_args!(r#""ph":"i","s":"t","ts":{time},"name":"Crash","args":{arguments}"#);
        self.event(track, fields)
    }

    pub fn counter(&mut self, process: u32, time: i64, name: &str, value: f64) -> io::Result<()> {
        let time = Micros(time);
        let name = json!(name);
        let value = json!(value);
        let fields =
            format_args!(r#""ph":"C","ts":{time},"name":{name},"args":{{"value":{value}}}"#);
        self.event(Track { process, thread: 0 }, fields)
    }

    fn label(&mut self, track: Track, kind: &str, name: &str) -> io::Result<()> {
        let arguments = json!({"name": name});
        self.event(track, format_args!(r#""ph":"M","name":"{kind}","args":{arguments}"#))
    }

    fn event(&mut self, track: Track, fields: fmt::Arguments) -> io::Result<()> {
        let comma = if std::mem::replace(&mut self.has_events, true) { "," } else { "" };
        let Track { process, thread } = track;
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
