//! The running programs, by their process.

use std::ops::Range;
use std::path::Path;
use std::sync::mpsc::Sender;

use rustc_hash::FxHashMap;

use super::modules::Modules;
use super::program::Running;
use super::space::AddressSpace;
use crate::clocks::read_clocks;
use crate::event::Program;
use crate::feed::{Feed, Flush};
use crate::linux::arch::TRACY_ARCHITECTURE;
use crate::linux::procfs::{self, Mapping};
use crate::linux::symbols::Symbolizer;
use crate::options::Options;

/// What every feed is made with.
pub struct Settings {
    pub options: Options,
    pub period_ns: i64,
    pub sees_kernel: bool,
    pub flush: Flush,
    /// Gets each new feed.
    pub feeds: Sender<Feed>,
}

pub struct Programs {
    settings: Settings,
    host: String,
    running: FxHashMap<u32, Running>,
    count: u64,
    modules: Modules,
    pub symbolizer: Symbolizer,
}

impl Programs {
    pub fn new(settings: Settings, symbolizer: Symbolizer) -> Self {
        let modules = Modules::default();
        Self {
            settings,
            host: describe_host(),
            running: FxHashMap::default(),
            count: 0,
            modules,
            symbolizer,
        }
    }

    pub fn get(&mut self, process: u32) -> Option<&mut Running> {
        self.running.get_mut(&process)
    }

    pub fn processes(&self) -> Vec<u32> {
        self.running.keys().copied().collect()
    }

    /// Starts a program that has no code yet, and ends the one that the process ran before.
    pub fn start(&mut self, process: u32, executable: &Path, time: i64) -> &mut Running {
        let metadata =
            std::fs::metadata(format!("/proc/{process}/exe")).or_else(|_| executable.metadata());
        let date = metadata.map_or(0, |file| std::os::unix::fs::MetadataExt::mtime(&file));
        let program = Program {
            process_id: process,
            name: executable.file_name().unwrap_or_default().to_string_lossy().into(),
            executable_date: date.max(0) as u64,
            start_ns: time,
            period_ns: self.settings.period_ns,
            sees_kernel: self.settings.sees_kernel,
            cpu_architecture: TRACY_ARCHITECTURE.0,
            host: self.host.clone(),
            clocks: read_clocks(),
        };
        self.insert(program, AddressSpace::default())
    }

    /// Starts a copy of `parent`'s program, if that is known.
    pub fn fork(&mut self, parent: u32, child: u32, time: i64) {
        let Some(parent) = self.running.get(&parent) else { return };
        let program = Program {
            process_id: child,
            start_ns: time,
            clocks: read_clocks(),
            ..parent.feed.program().clone()
        };
        self.insert(program, parent.space.clone());
    }

    fn insert(&mut self, program: Program, space: AddressSpace) -> &mut Running {
        let process = program.process_id;
        self.end(process, program.start_ns);
        let Settings { options, flush, feeds, .. } = &self.settings;
        let feed = Feed::new(program, options.scratch_folder.clone(), flush.clone());
        let _ = feeds.send(feed.clone());
        self.count += 1;
        self.running.entry(process).insert_entry(Running::new(self.count, feed, space)).into_mut()
    }

    /// Notes that `thread` of `process` has mapped code.
    pub fn map(&mut self, process: u32, thread: u32, mapping: &Mapping) {
        if let Some(running) = self.running.get_mut(&process) {
            running.space.map(mapping, self.modules.find(thread, mapping));
        }
    }

    pub fn unmap(&mut self, process: u32, range: Range<u64>) {
        if let Some(running) = self.get(process) {
            running.space.unmap(range);
        }
    }

    pub fn end(&mut self, process: u32, time: i64) {
        if let Some(running) = self.running.remove(&process) {
            running.end(time, read_clocks(), &self.symbolizer);
        }
    }

    /// Hands the new events to the feeds.
    pub fn flush(&mut self) {
        let clocks = read_clocks();
        for running in self.running.values_mut().filter(|running| running.has_news()) {
            running.flush(clocks, &self.symbolizer);
        }
    }

    /// The same, and tells the feeds of idle programs too that those have lasted until now.
    pub fn flush_all(&mut self) {
        let clocks = read_clocks();
        self.running.values_mut().for_each(|running| running.flush(clocks, &self.symbolizer));
    }
}

/// In the form in which a client describes its machine.
fn describe_host() -> String {
    let cpus = procfs::read("/proc/cpuinfo");
    let cpu = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    format!(
        "OS: Linux {}\nArch: {}\nCPU: {}\nCPU cores: {}\n",
        procfs::read("/proc/sys/kernel/osrelease").trim(),
        TRACY_ARCHITECTURE.1,
        cpu.map_or("unknown", |(_, name)| name),
        cpus.lines().filter(|line| line.starts_with("processor")).count(),
    )
}
