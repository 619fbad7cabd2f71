//! A finished trace, and the order of the parts in its file.

use std::io::{self, Write};
use std::time::Duration;

use tracy_trace::conventions::EXIT_PREFIX;
use tracy_trace::part::MAX_HEADER_TEXT;
use tracy_trace::records::{self, AppInfo, Header, ThreadTables};
use tracy_trace::{List, StringId, Tap, Warning, Writer};

use super::state::Builder;
use crate::options::Options;
use crate::parts::messages::MessagesByThread;
use crate::parts::samples::Samples;
use crate::parts::zones::Zones;
use crate::sink::Sink;
use crate::tables::threads::Threads;

/// A trace that is complete, and can be saved once.
pub struct Trace {
    /// What is doubtful about it. The source may add its own; all are stored in the trace.
    pub warnings: Vec<Warning>,
    pub(super) has_events: bool,
    pub(super) parts: Builder,
}

impl Trace {
    /// How many samples show the program at work. That leaves out waits, and the profiler's own threads.
    pub fn program_sample_count(&self) -> u64 {
        self.parts.program_samples().count
    }

    /// The running time that those samples stand for.
    pub fn sampled_time(&self) -> Duration {
        let period_ns = self.parts.options.header.sampling_period.max(0) as u64;
        Duration::from_nanos(self.program_sample_count().saturating_mul(period_ns))
    }

    /// Whether it holds any event of the program's own, or a crash. Samples are no events.
    pub fn has_events(&self) -> bool {
        self.has_events
    }

    /// How many CPU zones it holds.
    pub fn zone_count(&self) -> u64 {
        self.parts.zone_count()
    }

    /// Writes the `.tracy` file.
    pub fn save(self, file: &mut dyn Write) -> io::Result<()> {
        self.save_tapped(file, None)
    }

    /// The same, while a reader at the other end of `tap` gets it too.
    pub fn save_tapped(self, file: &mut dyn Write, tap: Option<Tap>) -> io::Result<()> {
        let version = self.parts.options.version;
        let mut writer = Writer::new(file, version).map_err(io::Error::other)?;
        tap.into_iter().for_each(|tap| writer.set_tap(tap));
        self.write(&mut writer)?;
        writer.finish().map(drop)
    }

    fn write(self, out: &mut Sink) -> io::Result<()> {
        let Self { warnings, mut parts, .. } = self;
        let last_time = parts.latest_time().max(parts.run_start().min(parts.range.end));
        // With rows missing, the counts would be wrong.
        parts.scratch.check()?;

        // The string pool comes early in the file, so all that adds to it is done first.
        for warning in &warnings {
            parts.app_info.push(parts.strings.name(warning.to_app_info().as_bytes()));
        }
        if let Some(time) = parts.exit_time.filter(|&time| time <= parts.range.end) {
            parts.app_info.push(parts.strings.name(format!("{EXIT_PREFIX}{time}").as_bytes()));
        }
        let locations = parts.locations.into_record(&mut parts.strings);
        let thread_names = parts.threads.name_records(&mut parts.strings);
        let external_names = parts.scheduling.name_records(&mut parts.strings);
        let labels = parts.labels.into_records(&mut parts.strings);
        let first_message_text = parts.strings.len();
        let (message_texts, messages) = parts.messages.into_texts_and_list();

        out.write(header(parts.options, last_time, parts.frames.has_late_start()))?;
        out.write(parts.cpus.into_record())?;
        out.write(parts.crash)?;
        parts.frames.write(&parts.images, out)?;
        parts.sections.write(out)?;
        parts.strings.write(message_texts, out)?;
        out.write_list(List::StringAddresses, labels)?;
        out.write_list(List::ThreadNames, thread_names)?;
        out.write_list(List::ExternalNames, external_names)?;
        let external = parts.scheduling.external_table();
        out.write(ThreadTables { local: parts.threads.table(), external })?;
        out.write(locations)?;
        parts.locks.write(out)?;
        let messages = messages.write(first_message_text, out)?;
        write_threads(&parts.threads, parts.zones, messages, parts.samples, out)?;
        parts.gpus.write(&parts.scratch, out)?;
        parts.plots.write(out)?;
        parts.memory.write(out)?;
        let stack_entries = parts.stacks.write(out)?;
        let code_symbols = parts.symbols.write_frames(&stack_entries, out)?;
        write_app_info(parts.app_info, out)?;
        parts.images.write(out)?;
        parts.scheduling.write(&parts.threads, out)?;
        parts.symbols.write_symbols(code_symbols, out)?;
        parts.hardware.write(out)?;
        parts.files.write(out)?;
        parts.scratch.check()
    }
}

fn header(options: Options, last_time: i64, on_demand: bool) -> Header {
    let mut header = options.header;
    header.last_time = last_time;
    header.on_demand = on_demand;
    let date = tracy_trace::utc_date(header.capture_date);
    header.capture_name = [&header.program[..], b" @ ", date.as_bytes()].concat();
    for text in [&mut header.capture_name, &mut header.program, &mut header.host] {
        text.truncate(MAX_HEADER_TEXT);
    }
    if let Some(part) = options.part {
        part.add_to(&mut header);
    }
    header
}

fn write_threads(
    threads: &Threads,
    zones: Zones,
    mut messages: MessagesByThread,
    samples: Samples,
    out: &mut Sink,
) -> io::Result<()> {
    let (zones, counts) = zones.into_listed();
    let mut zones = zones.write_extras_and_totals(out)?;
    let mut samples = samples.by_thread();
    out.list(List::Threads, threads.iter().len() as u64)?;
    for (handle, thread) in threads.iter() {
        let counts = counts[handle.index()];
        out.write(records::Thread {
            id: thread.id,
            zones: counts.all,
            kernel_samples: samples.in_kernel(handle),
            fiber: thread.is_fiber(),
            group: thread.group,
            top_level_zones: counts.top_level,
        })?;
        zones.write(handle, out)?;
        messages.write(handle, out)?;
        samples.write(handle, out)?;
    }
    Ok(())
}

fn write_app_info(mut texts: Vec<StringId>, out: &mut Sink) -> io::Result<()> {
    // Those that found no room in the pool.
    texts.retain(|&text| text != StringId(0));
    out.write_list(List::AppInfo, texts.into_iter().map(|text| AppInfo { text: text.into() }))
}
