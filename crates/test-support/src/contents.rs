//! What a trace holds, apart from times, addresses and ids, in a form that tests can compare.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

use tracy_trace::conventions::NO_SAMPLES_WARNING;
use tracy_trace::records::{Plot, StackFrame, ZoneExtra};
use tracy_trace::{
    Anchor, FileVersion, LocationId, Names, Record, StackId, StringId, Warning, Zone, ZoneKind,
    ZoneWalker,
};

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
        let path = path.as_ref();
        let mut records = Vec::new();
        let mut names = Names::default();
        let file = File::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let version = tracy_trace::for_each(file, |record| {
            names.observe(&record);
            records.push(record);
        })
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        crate::soundness::check(&records, &names);
        let mut describer = Describer::new(&names, &records);
        records.iter().for_each(|record| describer.observe(record));
        let Describer { lines, warnings, .. } = describer;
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
            .filter(|&code| code != NO_SAMPLES_WARNING)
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
    walker: ZoneWalker,
    lines: BTreeMap<String, u64>,
    warnings: Vec<Warning>,
}

impl<'a> Describer<'a> {
    fn new(names: &'a Names, records: &'a [Record]) -> Self {
        let mut describer = Self {
            names,
            extras: Vec::new(),
            stacks: Vec::new(),
            frames: BTreeMap::new(),
            owner: String::new(),
            walker: ZoneWalker::default(),
            lines: BTreeMap::new(),
            warnings: Vec::new(),
        };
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

    fn observe(&mut self, record: &Record) {
        if let Some(owner) = self.owner_in(record) {
            self.owner = owner;
        }
        let line = match self.walker.observe(record) {
            Some(zone) => Some(self.zone_line(&zone)),
            None => self.line(record),
        };
        if let Some(line) = line {
            *self.lines.entry(line).or_default() += 1;
        }
    }

    /// Describes a record that the following records belong to.
    fn owner_in(&self, record: &Record) -> Option<String> {
        let names = self.names;
        Some(match record {
            Record::FrameSet(set) => names.at_address(set.name).into(),
            Record::Lock(lock) => {
                let place = self.place(lock.location);
                format!("{place} {:?} shared={}", self.text(lock.name), lock.shared)
            }
            Record::Thread(thread) => {
                self.thread(thread.id) + if thread.fiber { " fiber" } else { "" }
            }
            Record::ThreadSchedule(schedule) => self.thread(schedule.thread),
            Record::GpuContext(device) => {
                format!("{:?} api={}", self.text(device.name), device.api)
            }
            Record::MemoryPool(pool) if pool.name == 0 => format!("{:?}", ""),
            Record::MemoryPool(pool) => format!("{:?}", names.at_address(pool.name)),
            Record::Plot(plot) if plot.kind == Plot::USER => {
                let Plot { format, steps, fill, color, min, max, .. } = plot;
                let name = names.at_address(plot.name);
                format!(
                    "plot {name} format={format} steps={steps} fill={fill} color={color:06x} {min}..{max}"
                )
            }
            Record::Plot(plot) => format!("system-plot {}", plot.kind),
            _ => return None,
        })
    }

    /// The zone under its nearest ancestors only, since a test may nest a million.
    fn path(&self, zone: &Zone<ZoneKind>) -> String {
        let ancestors = self.walker.open_zones();
        let nearest = &ancestors[ancestors.len().saturating_sub(3)..];
        let locations = nearest.iter().map(|ancestor| ancestor.location).chain([zone.location]);
        locations.map(|location| self.names.place(location).name).collect::<Vec<_>>().join(" > ")
    }

    fn zone_line(&self, zone: &Zone<ZoneKind>) -> String {
        let owner = &self.owner;
        let path = self.path(zone);
        match zone.payload {
            ZoneKind::Cpu { extra } => {
                let ZoneExtra { stack, text, name, color } = *self.extras[extra as usize];
                format!(
                    "zone {owner} {path} | {} ended={} name={:?} text={:?} color={color:06x} {}",
                    self.place(zone.location),
                    zone.end >= 0,
                    self.text(name),
                    self.text(text),
                    self.stack(stack)
                )
            }
            ZoneKind::Gpu { stack } if zone.end < 0 => {
                format!("gpu {owner} {path} | untimed {}", self.stack(stack))
            }
            ZoneKind::Gpu { stack } => {
                format!("gpu {owner} {path} | {} ns {}", zone.end - zone.start, self.stack(stack))
            }
        }
    }

    fn line(&mut self, record: &Record) -> Option<String> {
        let names = self.names;
        let owner = &self.owner;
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
                let text = names.text(message.text)?;
                let stack = self.stack(message.stack);
                format!(
                    "message {text:?} color={:08x} severity={} {stack}",
                    message.color, message.severity
                )
            }
            Record::Sample(sample) => format!("sample {owner} {}", self.stack(sample.stack)),
            Record::WaitSample(sample) => {
                format!("wait-sample {owner} {}", self.stack(sample.stack))
            }
            Record::PlotPoint(point) => format!("{owner} value={}", point.value),
            Record::Allocation(block) => {
                let thread = self.thread(names.thread_id(block.thread));
                let stack = self.stack(block.stack);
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
                // It is nothing but times.
                if Anchor::from_app_info(&text).is_some() {
                    return None;
                }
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
