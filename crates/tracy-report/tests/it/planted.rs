//! Traces whose true figures are planted, and ways to read each kind of report back.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::time::Duration;

use serde_json::Value;
use tracy_builder::*;
use tracy_report::{Options, Profile, Stacks, TextOptions};
use tracy_trace::FileVersion;

pub const MS: i64 = 1_000_000;
/// The end of the client's start-up. All other times here count from it.
pub const ORIGIN: i64 = 200 * MS;
/// The sampling period.
pub const PERIOD: i64 = MS;

/// A function in a call stack: its name, its `FILE:LINE` and its executable or library.
pub type Call<'a> = (&'a str, &'a str, &'a str);

pub struct Planted {
    pub builder: Builder,
    /// The one that events go to.
    pub thread: ThreadHandle,
    next_address: u64,
}

impl Planted {
    pub fn new() -> Self {
        let mut options = tracy_builder::Options::new(b"game", FileVersion::NEWEST);
        options.startup_end = ORIGIN;
        options.header.sampling_period = PERIOD;
        Self::with(options)
    }

    pub fn with(options: tracy_builder::Options) -> Self {
        let mut builder = Builder::new(options);
        let thread = builder.thread(1);
        builder.set_thread_name(thread, b"main");
        Self { builder, thread, next_address: 0x1000 }
    }

    pub fn use_thread(&mut self, id: u32, name: &str) {
        self.thread = self.builder.thread(id);
        self.builder.set_thread_name(self.thread, name.as_bytes());
    }

    pub fn location(&mut self, name: &str, place: &str) -> LocationHandle {
        let (file, line) = place.rsplit_once(':').unwrap();
        self.builder.location(Location {
            name: name.as_bytes(),
            function: b"function",
            file: file.as_bytes(),
            line: line.parse().unwrap(),
            color: 0,
        })
    }

    pub fn begin(&mut self, location: &LocationHandle, time: i64) {
        self.builder.zone_begin(self.thread, ORIGIN + time, location);
    }

    pub fn end(&mut self, time: i64) {
        self.builder.zone_end(self.thread, ORIGIN + time);
    }

    pub fn zone(&mut self, name: &str, place: &str, start: i64, end: i64) {
        let location = self.location(name, place);
        self.begin(&location, start);
        self.end(end);
    }

    /// Submitted at `time`, and run on the device from `start` to `end`.
    pub fn gpu_zone(&mut self, location: &LocationHandle, time: i64, start: i64, end: i64) {
        let gpu = self.builder.add_gpu(GpuInfo::default());
        let event = GpuEvent { gpu, thread: None, time: ORIGIN + time };
        let zone = GpuZone { location, stack: StackHandle::default(), note_key: 0 };
        let edge = self.builder.gpu_zone_begin(event, zone);
        self.builder.set_gpu_time(edge, Some(ORIGIN + start));
        let edge = self.builder.gpu_zone_end(event).unwrap();
        self.builder.set_gpu_time(edge, Some(ORIGIN + end));
    }

    pub fn entry(&mut self, (name, place, image): Call) -> StackEntry {
        let (file, line) = place.rsplit_once(':').unwrap();
        self.next_address += 0x10;
        let instruction = self.builder.add_instruction(self.next_address, image.as_bytes());
        let function = Function {
            name: name.as_bytes(),
            file: file.as_bytes(),
            line: line.parse().unwrap(),
            symbol: 0,
            size: 0,
            inlined: false,
        };
        self.builder.add_function(instruction, function);
        StackEntry::at(self.next_address)
    }

    /// Innermost first.
    pub fn stack(&mut self, calls: &[Call]) -> StackHandle {
        let entries: Vec<_> = calls.iter().map(|&call| self.entry(call)).collect();
        self.builder.stack(&entries)
    }

    pub fn sample(&mut self, time: i64, stack: StackHandle) {
        self.builder.sample(self.thread, ORIGIN + time, stack);
    }

    pub fn ran(&mut self, start: i64, end: i64) {
        let run = Run { start: ORIGIN + start, end: ORIGIN + end, ..Run::default() };
        self.builder.thread_ran(self.thread, run);
    }

    pub fn untimed_samples(&mut self, count: usize, stack: StackHandle) {
        (0..count).for_each(|_| self.builder.sample(self.thread, 0, stack));
    }

    /// `end` is absent for a leak.
    pub fn block(&mut self, size: u64, start: i64, end: Option<i64>, stack: StackHandle) {
        self.next_address += 0x10;
        let at = |time| MemoryEvent {
            pool: Label::DEFAULT,
            thread: self.thread,
            time: ORIGIN + time,
            stack,
        };
        self.builder.allocate(at(start), self.next_address, size);
        end.inspect(|&end| self.builder.free(at(end), self.next_address));
    }

    /// A zone with a text, which holds what `inside` adds.
    pub fn nest(
        &mut self,
        (name, text): (&str, &str),
        place: &str,
        start: i64,
        end: i64,
        inside: impl FnOnce(&mut Self),
    ) {
        let location = self.location(name, place);
        self.begin(&location, start);
        if !text.is_empty() {
            self.builder.add_zone_text(self.thread, text.as_bytes());
        }
        inside(self);
        self.end(end);
    }

    /// A span as `tracing-tracy` sends it, which has no function.
    pub fn span(
        &mut self,
        name: &str,
        place: &str,
        start: i64,
        end: i64,
        inside: impl FnOnce(&mut Self),
    ) {
        let (file, line) = place.rsplit_once(':').unwrap();
        let location = Location {
            name: name.as_bytes(),
            function: b"",
            file: file.as_bytes(),
            line: line.parse().unwrap(),
            color: 0,
        };
        let location = self.builder.location(location);
        self.begin(&location, start);
        inside(self);
        self.end(end);
    }

    pub fn frame_mark(&mut self, time: i64) {
        self.builder.frame_mark(Label::DEFAULT, ORIGIN + time);
    }

    pub fn message(&mut self, time: i64, severity: Severity, text: &str) {
        let message = Message { severity, ..Message::new(text.as_bytes()) };
        self.builder.message(self.thread, ORIGIN + time, message);
    }

    pub fn save(self) -> Vec<u8> {
        let mut file = Vec::new();
        self.builder.finish(Coverage::ToProgramEnd).save(&mut file).unwrap();
        file
    }

    /// As Tracy's own recorder would have it, with no warnings inside.
    pub fn save_as_upstream(self) -> Vec<u8> {
        let mut trace = self.builder.finish(Coverage::ToProgramEnd);
        trace.warnings.clear();
        let mut file = Vec::new();
        trace.save(&mut file).unwrap();
        file
    }
}

pub fn range(from: Option<i64>, to: Option<i64>) -> Options {
    let mut options = Options::default();
    options.from = from.map(|ns| Duration::from_nanos(ns as u64));
    options.to = to.map(|ns| Duration::from_nanos(ns as u64));
    options
}

pub fn profile_with(trace: &[u8], change: impl FnOnce(&mut Options)) -> Profile {
    let mut options = Options::default();
    change(&mut options);
    Profile::read(trace, &options).unwrap()
}

/// These fields of each row of a list.
pub fn columns(list: &Value, fields: &[&str]) -> Value {
    let row = |row: &Value| fields.iter().map(|&field| row[field].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(row).collect()
}

pub fn profile(trace: &[u8]) -> Profile {
    Profile::read(trace, &Options::default()).unwrap()
}

pub fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    write(&mut out).unwrap();
    String::from_utf8(out).unwrap()
}

pub fn json(profile: &Profile) -> Value {
    serde_json::from_str(&written(|out| profile.write_json(out))).unwrap()
}

pub fn report(trace: &[u8], options: &Options) -> Value {
    json(&Profile::read(trace, options).unwrap())
}

pub fn chrome(trace: &[u8]) -> Value {
    let mut out = Vec::new();
    tracy_report::export::chrome(Cursor::new(trace), &mut out).unwrap();
    serde_json::from_slice(&out).unwrap()
}

pub fn page(profile: &Profile) -> String {
    written(|out| profile.write_html(out))
}

pub fn text(profile: &Profile, change: impl FnOnce(&mut TextOptions)) -> String {
    let mut options = TextOptions::default();
    change(&mut options);
    written(|out| profile.write_text(&options, out))
}

/// Self times by path.
pub fn folded(profile: &Profile, stacks: Stacks) -> BTreeMap<String, i64> {
    let text = written(|out| profile.write_folded(stacks, out));
    let lines = text.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines.map(|(path, ns)| (path.into(), ns.parse().unwrap())).collect()
}

pub fn warning_codes(report: &Value) -> Vec<&str> {
    rows(report, "warnings").map(|warning| warning["code"].as_str().unwrap()).collect()
}

pub fn rows<'a>(object: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    object[list].as_array().unwrap().iter()
}

pub fn sum_of(object: &Value, list: &str, field: &str) -> i64 {
    rows(object, list).map(|row| row[field].as_i64().unwrap()).sum()
}

/// Each box of the zones' flame graph by its path, with its drawn width as a fraction of the whole.
pub fn flame_boxes(page: &str) -> BTreeMap<String, f64> {
    let mut boxes = BTreeMap::new();
    let Some((_, graph)) = page.split_once("<div class=\"flame\">") else { return boxes };
    let after = |tag: &str, start: &str, end: &str| {
        tag.split_once(start).unwrap().1.split_once(end).unwrap().0.to_owned()
    };
    // The path and the width of each open `div`.
    let mut open = vec![(String::new(), 1.0)];
    for tag in graph.split('<') {
        let Some((path, width)) = open.last_mut() else { break };
        if tag.starts_with("/div") {
            open.pop();
        } else if tag.starts_with("div class=\"box\"") {
            let inner =
                (path.clone(), *width * after(tag, "width:", "%").parse::<f64>().unwrap() / 100.0);
            open.push(inner);
        } else if tag.starts_with("div") {
            let inner = (path.clone(), *width);
            open.push(inner);
        } else if tag.starts_with("a id=") {
            *path += &format!(";{}", after(tag, "title=\"", ": "));
            if let Some(path) = path.strip_prefix(";All;") {
                boxes.insert(path.into(), *width);
            }
        }
    }
    boxes
}
