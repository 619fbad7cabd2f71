//! What a trace holds, apart from times, addresses and ids, in a form that tests can compare.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

use tracy_trace::records::{Plot, StackFrame, ZoneExtra};
use tracy_trace::{FileVersion, LocationId, Names, Record, StackId, StringId, Warning};

/// A trace as lines of text, such as `zone "Main thread" update > leaf`, each with how often it occurs.
pub struct Contents {
    /// The file's version.
    pub version: FileVersion,
    /// Every record, in file order.
    pub records: Vec<Record>,
    /// Resolves the records' references.
    pub names: Names,
    /// The description.
    pub lines: BTreeMap<String, u64>,
    /// The recorder's warnings.
    pub warnings: Vec<Warning>,
}

impl Contents {
    /// Reads a trace, and panics unless Tracy's viewer could trust its counts and references.
    pub fn read(path: impl AsRef<Path>) -> Self {
        let (mut records, mut names, path) = (Vec::new(), Names::default(), path.as_ref());
        let file = File::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let version = tracy_trace::for_each(file, |record| {
            names.observe(&record);
            records.push(record);
        })
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        crate::soundness::check(&records, &names);
        let mut describer = Describer::new(&names, &records);
        records.iter().for_each(|record| describer.take(record));
        let (lines, warnings) = (describer.lines, describer.warnings);
        Self { version, records, names, lines, warnings }
    }

    /// How many things have a line that holds every one of `parts`.
    pub fn count(&self, parts: &[&str]) -> u64 {
        let matches = |line: &str| {
            line.starts_with(parts[0]) && parts[1..].iter().all(|part| line.contains(part))
        };
        self.lines.iter().filter(|(line, _)| matches(line)).map(|(_, count)| count).sum()
    }

    /// The warnings' codes, but for `no-samples`, which depends on the machine.
    pub fn warning_codes(&self) -> BTreeSet<&str> {
        self.warnings
            .iter()
            .map(|warning| warning.code.as_str())
            .filter(|&code| code != "no-samples")
            .collect()
    }
}

struct Describer<'a> {
    names: &'a Names,
    extras: Vec<&'a ZoneExtra>,
    stacks: Vec<&'a [u64]>,
    frames: BTreeMap<u64, &'a StackFrame>,
    /// What the records that follow belong to.
    owner: String,
    open: Vec<(LocationId, u32, i64)>,
    lines: BTreeMap<String, u64>,
    warnings: Vec<Warning>,
}

impl<'a> Describer<'a> {
    fn new(names: &'a Names, records: &'a [Record]) -> Self {
        let (extras, stacks, frames, owner, open, lines, warnings) = Default::default();
        let mut describer = Self { names, extras, stacks, frames, owner, open, lines, warnings };
        for record in records {
            match record {
                Record::ZoneExtra(extra) => describer.extras.push(extra),
                Record::CallStack(stack) => describer.stacks.push(&stack.frames),
                Record::StackFrame(frame) => drop(describer.frames.insert(frame.frame, frame)),
                _ => {}
            }
        }
        describer
    }

    fn text(&self, id: StringId) -> String {
        self.names.text(id).unwrap_or_default().into()
    }

    fn place(&self, id: LocationId) -> String {
        let place = self.names.place(id);
        format!(
            "{} ({}:{})",
            place.name,
            place.file.rsplit('/').next().unwrap_or_default(),
            place.line
        )
    }

    /// Functions with their lines, innermost first.
    fn stack(&self, id: StackId) -> String {
        let frames = id.0.checked_sub(1).map_or(&[][..], |position| self.stacks[position as usize]);
        // A function without a name goes by its address.
        let describe = |name, line| {
            format!("{}:{line}", self.text(name).split(" + ").next().unwrap_or_default())
        };
        let functions = frames
            .iter()
            .filter_map(|frame| self.frames.get(frame))
            .flat_map(|frame| &frame.functions);
        format!(
            "[{}]",
            functions.map(|at| describe(at.name, at.line)).collect::<Vec<_>>().join(" < ")
        )
    }

    /// A thread without a name goes by its id.
    fn thread(&self, id: u64) -> String {
        let name = self.names.thread(id);
        format!("{:?}", if name.parse::<u64>().is_ok() { "" } else { &name })
    }

    fn take(&mut self, record: &Record) {
        let names = self.names;
        match record {
            Record::FrameSet(set) => self.owner = names.at_address(set.name).into(),
            Record::Lock(lock) => {
                self.owner = format!(
                    "{} {:?} shared={}",
                    self.place(lock.location),
                    self.text(lock.name),
                    lock.shared
                )
            }
            Record::Thread(thread) => {
                self.owner = self.thread(thread.id) + if thread.fiber { " fiber" } else { "" }
            }
            Record::ThreadSchedule(schedule) => self.owner = self.thread(schedule.thread),
            Record::GpuContext(device) => {
                self.owner = format!("{:?} api={}", self.text(device.name), device.api)
            }
            Record::MemoryPool(pool) => {
                self.owner = format!(
                    "{:?}",
                    if pool.name == 0 { "".into() } else { names.at_address(pool.name) }
                )
            }
            Record::Plot(Plot {
                kind: Plot::USER,
                name,
                format,
                steps,
                fill,
                color,
                min,
                max,
                ..
            }) => {
                self.owner = format!(
                    "plot {} format={format} steps={steps} fill={fill} color={color:06x} {min}..{max}",
                    names.at_address(*name)
                );
            }
            Record::Plot(plot) => self.owner = format!("system-plot {}", plot.kind),
            Record::ZoneStart(zone) => self.open.push((zone.location, zone.extra, zone.time)),
            Record::GpuZoneStart(zone) => {
                self.open.push((zone.location, zone.stack.0, zone.gpu_time))
            }
            _ => {}
        }
        if let Some(line) = self.line(record) {
            *self.lines.entry(line).or_default() += 1;
        }
    }

    /// The innermost zones, since a test may nest a million.
    fn path(&self) -> String {
        let innermost = &self.open[self.open.len().saturating_sub(4)..];
        innermost
            .iter()
            .map(|&(location, ..)| self.names.place(location).name)
            .collect::<Vec<_>>()
            .join(" > ")
    }

    fn line(&mut self, record: &Record) -> Option<String> {
        let (names, owner) = (self.names, &self.owner);
        Some(match record {
            Record::Header(header) => format!(
                "program {} on-demand={}",
                String::from_utf8_lossy(&header.program),
                header.on_demand
            ),
            Record::Crash(crash) if crash.thread != 0 => format!(
                "crash {:?} {}",
                names.at_address(crash.message),
                self.stack(StackId(crash.stack))
            ),
            Record::Frame(frame) => format!("frame {owner} image={}", frame.image),
            Record::FrameSpan(frame) => format!("frame {owner} ended={}", frame.end >= 0),
            Record::FrameImage(image) => format!(
                "image {}x{} flip={} {:02x?}",
                image.width, image.height, image.flip, image.pixels
            ),
            Record::Section(section) => {
                format!("section {} ended={}", self.text(section.text), section.end >= 0)
            }
            Record::Locations(all) => {
                let mut colors: Vec<_> = all
                    .fixed
                    .iter()
                    .map(|(_, at)| at)
                    .chain(&all.dynamic)
                    .map(|at| at.color)
                    .collect();
                colors.retain(|&color| color != 0);
                colors.sort_unstable();
                format!("location-colors {colors:06x?}")
            }
            Record::LockEvent(event) if event.location.0 == 0 => {
                format!("lock {owner} kind={}", event.kind)
            }
            Record::LockEvent(event) => {
                format!("lock {owner} kind={} at {}", event.kind, self.place(event.location))
            }
            Record::Message(message) if message.source == 0 => {
                let (text, stack) = (names.text(message.text)?, self.stack(message.stack));
                format!(
                    "message {text:?} color={:08x} severity={} {stack}",
                    message.color, message.severity
                )
            }
            Record::ZoneEnd(end) => {
                let (path, (location, extra, _)) = (self.path(), self.open.pop()?);
                let ZoneExtra { stack, text, name, color } = self.extras[extra as usize].clone();
                let details = format!(
                    "name={:?} text={:?} color={color:06x} {}",
                    self.text(name),
                    self.text(text),
                    self.stack(stack)
                );
                format!(
                    "zone {} {path} | {} ended={} {details}",
                    self.owner,
                    self.place(location),
                    end.time >= 0
                )
            }
            Record::GpuZoneEnd(end) => {
                let (path, (_, stack, start)) = (self.path(), self.open.pop()?);
                let time = if end.gpu_time < 0 {
                    "untimed".into()
                } else {
                    format!("{} ns", end.gpu_time - start)
                };
                format!("gpu {} {path} | {time} {}", self.owner, self.stack(StackId(stack)))
            }
            Record::Sample(sample) => format!("sample {owner} {}", self.stack(sample.stack)),
            Record::WaitSample(sample) => {
                format!("wait-sample {owner} {}", self.stack(sample.stack))
            }
            Record::PlotPoint(point) => format!("{owner} value={}", point.value),
            Record::Allocation(block) => {
                let (thread, stack) =
                    (self.thread(names.thread_id(block.thread)), self.stack(block.stack));
                format!(
                    "allocation {owner} size={} live={} by {thread} {stack}",
                    block.size,
                    block.lifetime < 0
                )
            }
            Record::RunSpan(span) => {
                format!("run {owner} reason={} ended={}", span.reason, span.end >= 0)
            }
            Record::AppInfo(info) => {
                let text = names.text(info.text)?;
                let Some(warning) = Warning::from_app_info(&text) else {
                    return Some(format!("app-info {text}"));
                };
                self.warnings.push(warning);
                return None;
            }
            Record::SourceFile(file) => format!(
                "source {} {} bytes",
                String::from_utf8_lossy(&file.path),
                file.content.len()
            ),
            _ => return None,
        })
    }
}
