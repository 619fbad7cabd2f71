//! Finishing the model and writing it, part by part in the file's order.

use std::io;

use tracy_trace::records::{AppInfo, Header, Thread, ThreadTables, ZoneTotals};
use tracy_trace::{FileVersion, List, PendingFile, Warning, Writer};

use super::{Context, Model};
use crate::wire::welcome::Welcome;

/// That of the earliest release with the client's protocol, so that every viewer for that client opens it.
pub fn file_version(welcome: &Welcome) -> FileVersion {
    tracy_versions::earliest_with_protocol(welcome.dialect.protocol)
        .map_or(FileVersion::NEWEST, |release| {
            FileVersion(release.version.major, release.version.minor, release.version.patch)
        })
}

impl Model {
    pub fn has_samples(&self) -> bool {
        self.samples.any()
    }

    /// Files all that was still open, and returns what is doubtful about the data.
    pub fn settle(&mut self, was_cut: bool) -> Vec<Warning> {
        let left_open = self.zones.settle(&mut self.context);
        self.gpu.settle(&mut self.context);
        self.memory.settle(&mut self.context);
        self.samples.settle(&mut self.context);
        let open_zones = left_open.map(|(count, location)| {
            let (zones, place) = (if count == 1 { "zone was" } else { "zones were" }, self.describe(location));
            let fix = if was_cut {
                "That is usual when a recording ends before its program."
            } else {
                "To close them, return from `main` instead of calling `exit`, and join threads first."
            };
            let message = format!(
                "{count} {zones} still open at the end (innermost: {place}), and reports count such zones up to the last \
                 known time. {fix}"
            );
            Warning::new("open-zones", message)
        });
        let faults = self.context.faults.warnings(|location| self.describe(location));
        [self.crash_warning(), open_zones, self.names_warning(), self.empty_warning()]
            .into_iter()
            .flatten()
            .chain(faults)
            .collect()
    }

    fn crash_warning(&self) -> Option<Warning> {
        let text = self.context.strings.at(self.crash.message).unwrap_or(b"no details arrived");
        let text = String::from_utf8_lossy(text).split_whitespace().collect::<Vec<_>>().join(" ");
        let message = format!(
            "The program crashed ({}). Tracy's viewer shows the call stack.",
            text.trim_end_matches('.')
        );
        (self.crash.thread != 0).then(|| Warning::new("crashed", message))
    }

    fn names_warning(&self) -> Option<Warning> {
        let Context { strings, locations, threads, .. } = &self.context;
        let names = strings.unanswered() + locations.unanswered() + threads.unanswered();
        let frames = self.stacks.unanswered();
        let message = format!(
            "The program went away before it gave {names} names, which have placeholders, and {frames} call stack \
             frames. It answers all of them when it ends normally."
        );
        (names + frames > 0).then(|| Warning::new("unanswered-names", message))
    }

    fn empty_warning(&self) -> Option<Warning> {
        let kinds = [
            self.frames.any(),
            self.sections.any(),
            self.plots.any(),
            self.messages.any(),
            self.locks.any(),
        ];
        let is_empty = self.zone_count() == 0
            && !kinds.contains(&true)
            && !self.memory.any()
            && !self.gpu.any();
        let message = "The program sent no zones or other events of its own. Add zones to the code that ran; with \
                       `tracing-tracy`, install its layer and check that no filter hides the spans.";
        is_empty.then(|| Warning::new("empty-trace", message))
    }

    /// Writes a settled model. The caller commits the file.
    pub fn write(self, file: PendingFile, warnings: &[Warning]) -> io::Result<PendingFile> {
        let Self { welcome, mut context, scheduling, mut app_info, .. } = self;
        let mut writer = Writer::new(file, file_version(&welcome)).map_err(io::Error::other)?;
        let out = &mut writer;

        // Everything that adds to the string pool comes before the pool is written.
        let (frames, plots) = (self.frames.settle(&context), self.plots.settle(&context));
        app_info
            .extend(warnings.iter().map(|warning| context.name(warning.to_app_info().as_bytes())));
        let locations = context.location_table();
        let (thread_names, external_names) =
            (context.pool_thread_names(), scheduling.pool_names(&mut context));
        let addresses = context.strings.pool_addresses();
        let (message_texts, messages) = self.messages.into_parts(context.strings.len());

        out.write(header(&welcome, &context))?;
        out.write(scheduling.topology())?;
        out.write(self.crash)?;
        let images = frames.write(out)?;
        self.sections.write(out)?;
        context.strings.write(message_texts, out)?;
        out.write_list(List::StringAddresses, addresses.into_iter())?;
        out.write_list(List::ThreadNames, thread_names.into_iter())?;
        out.write_list(List::ExternalNames, external_names.into_iter())?;
        out.write(ThreadTables {
            local: context.threads.table(),
            external: scheduling.external_table(),
        })?;
        out.write(locations)?;
        self.locks.write(out)?;
        let mut messages = messages.write(out)?;

        let zones = self.zones.count();
        let (mut timelines, zones_with_children) = self.zones.write_extras(out)?;
        let (mut samples, hardware_samples) = self.samples.into_parts();
        out.write(ZoneTotals { zones, zones_with_children })?;
        out.list(List::Threads, context.threads.tracks.len() as u64)?;
        for (position, track) in context.threads.tracks.iter().enumerate() {
            out.write(Thread {
                id: track.id,
                zones: track.timeline.zones,
                kernel_samples: track.kernel_samples,
                fiber: track.is_fiber(),
                group: track.group,
                top_level_zones: track.timeline.top_level,
            })?;
            timelines.write(position, out)?;
            messages.write(position, track.messages, out)?;
            samples.write(position, track, out)?;
        }
        drop((timelines, messages, samples));

        self.gpu.write(out)?;
        plots.write(out)?;
        self.memory.write(out)?;
        let symbols = self.stacks.write(out)?;
        app_info.retain(|text| text.0 != 0);
        out.write_list(
            List::AppInfo,
            app_info.into_iter().map(|text| AppInfo { text: text.into() }),
        )?;
        images.write(out)?;
        scheduling.write(&context.threads, out)?;
        symbols.write(out)?;
        hardware_samples.write(out)?;
        context.sources.write(out)?;
        self.scratch.check()?;
        writer.finish()
    }
}

fn header(welcome: &Welcome, context: &Context) -> Header {
    Header {
        queue_delay: context.clock.duration(welcome.queue_delay_ticks),
        timer_resolution: context.clock.duration(welcome.resolution_ticks),
        ns_per_tick: welcome.ns_per_tick,
        last_time: context.clock.latest,
        frame_offset: welcome.frames_before,
        process_id: welcome.process_id,
        sampling_period: welcome.sampling_period,
        cpu_architecture: welcome.cpu_architecture,
        cpu_id: welcome.cpu_id,
        cpu_maker: welcome.cpu_maker,
        on_demand: welcome.on_demand,
        capture_name: [
            &welcome.program[..],
            b" @ ",
            tracy_trace::utc_date(welcome.date).as_bytes(),
        ]
        .concat(),
        program: welcome.program.clone(),
        capture_date: welcome.date,
        executable_date: welcome.executable_date,
        host: welcome.host.clone(),
    }
}
