//! Makes the profile, once every record has been read.

use std::collections::BTreeMap;
use std::io;
use std::mem::take;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracy_trace::conventions::FOLDED_WARNING;
use tracy_trace::{FileVersion, StackId, Warning};

use super::attribution::{Attribution, Attributor};
use super::centres::{self, Positions};
use super::ending::{Clues, RunEnd, unsent_ns};
use super::events::Events;
use super::files::Files;
use super::heat::{self, LineZones};
use super::memory::Site;
use super::occurrences::{self, Notables};
use super::owners::Owners;
use super::paths::is_placeholder;
use super::reader::Analysis;
use super::timeline::Sources;
use super::window::elapsed;
use super::{frame_zone, gaps, polls, systems};
use crate::model::{Blocks, Centre, Crash, Extent, FileLine, Heat, Profile};

const MAX_SAMPLING_PERIOD_NS: i64 = 1_000_000_000;

impl Analysis<'_> {
    /// Finds the sources and returns the profile. `version` is that of the file that the records belong to.
    pub fn finish(mut self, version: FileVersion) -> Profile {
        self.end_thread();
        self.is_known_to_be_folded |= self.warnings.iter().any(|one| one.code == FOLDED_WARNING);
        self.mark_rests();
        let end = self.find_end();
        let mut samples = take(&mut self.threads.samples);
        self.warnings.extend(self.launches.as_ref().and_then(|all| all.missing_work_warning()));
        let mut profile = self.outline(version, &end);

        let open_zones = self.zones.end_open_zones(end.exit, unsent_ns(&profile.warnings));
        profile.threads = take(&mut self.threads).finish(&open_zones, &self.excerpt.active_threads);
        let (zones, positions, notable_zones) = take(&mut self.zones).finish();
        let (gpu, gpu_positions, notable_gpu) = take(&mut self.gpu).finish();
        profile.zones = zones;
        profile.gpu = gpu;
        let timed = self.add_running_times_and_frames(&mut profile, &positions, end.exit);
        self.frames.number_on(&self.excerpt.frames_before);
        profile.frames = self.frames.finish(&self.names, &self.window, profile.duration_ns);
        profile.plots = take(&mut self.plots).finish(&mut profile.zones, profile.duration_ns);

        let stack_count = self.memory.stack_count;
        let sampled_lines = self.add_sources(&mut profile, &positions, samples.are_timed);
        polls::mark(&mut profile);
        samples.exist |= self.window.part.is_some_and(|part| part.had_samples);
        gaps::add_warnings(&mut profile, &self.header, &samples, &end, stack_count);

        let notables = Notables { zones: notable_zones, gpu: notable_gpu };
        let looked = self.add_occurrences(
            &mut profile,
            [&positions, &gpu_positions],
            notables,
            &sampled_lines,
        );
        if let Err(error) = timed.and(looked) {
            let message = format!(
                "A temporary file could not be read back ({error}), so running times, the slowest occurrences, \
                 messages and the timeline may be missing. Set TMPDIR to another folder, and report again."
            );
            profile.warnings.push(Warning::new("temporary-file", message));
        }
        profile
    }

    fn period_ns(&self) -> u64 {
        self.header.sampling_period.clamp(1, MAX_SAMPLING_PERIOD_NS) as u64
    }

    fn find_end(&mut self) -> RunEnd {
        // A device's clock can be far off.
        let gpu_latest = self.gpu.latest().min(self.header.last_time);
        for time in [self.zones.latest(), gpu_latest, self.crash.time] {
            self.window.observe(time);
        }
        let clues = Clues {
            header: &self.header,
            warnings: &self.warnings,
            exit_time: self.exit_time,
            // After a crash, the client goes on for half a second.
            last_load_reading: self.plots.last_load_reading.filter(|_| self.crash.thread == 0),
            untimed_ns: self.threads.samples.most_untimed.saturating_mul(self.period_ns()),
        };
        RunEnd::find(&self.window, clues)
    }

    /// The parts of the profile that need neither its zones nor its files.
    fn outline(&mut self, version: FileVersion, end: &RunEnd) -> Profile {
        let Self { ref names, ref header, ref window, options, .. } = *self;
        Profile {
            tracy_version: version.to_string(),
            program: String::from_utf8_lossy(&header.program).into(),
            label: take(&mut self.label),
            date: header.capture_date,
            host: String::from_utf8_lossy(&header.host).into(),
            origin_ns: elapsed(0, window.origin),
            is_origin_moved: window.is_origin_moved,
            run_ns: window.since_origin(end.time),
            exit_ns: window.since_origin(end.exit),
            duration_ns: window.clipped_ns(window.origin, end.time),
            filter: window.filter(options),
            part: window.part,
            warnings: take(&mut self.warnings),
            has_zones: self.has_zones,
            folded_sites: take(&mut self.folded_sites),
            phases: self.launches.take().map(|all| all.finish(names)).unwrap_or_default(),
            locks: take(&mut self.locks).finish(window, end.exit),
            ..Profile::default()
        }
    }

    fn add_running_times_and_frames(
        &mut self,
        profile: &mut Profile,
        positions: &Positions,
        exit: i64,
    ) -> io::Result<()> {
        let Some(join) = &mut self.join else { return Ok(()) };
        join.log.exit = exit;
        join.set_running_times(&mut profile.zones, positions, &self.window)?;
        let centres = &profile.zones.centres;
        let wanted = self.options.frame_zone.as_deref();
        let Some(name) = frame_zone::name(centres, wanted, self.frames.has_any()) else {
            return Ok(());
        };
        let is_frame: Vec<_> =
            centres.iter().map(|centre| frame_zone::is_frame(centre, &name, wanted)).collect();
        self.frames.begin_zone_set(name);
        frame_zone::add_frames(
            &mut self.frames,
            join,
            positions,
            &is_frame,
            &self.window,
            &self.excerpt,
        )
    }

    /// Puts every cost on its line. Returns the line that each stack's samples go to.
    fn add_sources(
        &mut self,
        profile: &mut Profile,
        positions: &Positions,
        are_samples_timed: bool,
    ) -> FxHashMap<StackId, FileLine> {
        let period_ns = self.period_ns();
        let mut files = Files::new(
            self.declared_files.iter().map(String::as_str),
            self.stacks.paths(&self.names),
            take(&mut self.sources),
            self.options,
            self.header.executable_date,
        );
        systems::move_to_their_functions(&mut profile.zones.centres, &files, &profile.program);
        let owners = Owners::new(&self.stacks, &self.names, &files, &profile.program);
        let mut attributor = Attributor::new(&self.stacks, &self.names, owners);
        profile.crash = (self.crash.thread != 0).then(|| {
            let (stack, place) = attributor.describe(StackId(self.crash.stack), &files);
            Crash {
                thread: self.crash.thread,
                thread_name: self.names.thread(self.crash.thread).into(),
                time_ns: self.window.since_origin(self.crash.time),
                message: self.names.at_address(self.crash.message).trim().into(),
                stack,
                place,
            }
        });
        let mut attribution = attributor.attribute(&mut files, period_ns);
        self.add_memory(profile, positions, &mut attribution, &mut files);
        let Attribution { mut sampled_lines, lines, .. } = attribution;
        profile.sample_count = attribution.sample_count;
        profile.sample_period_ns = period_ns;
        profile.lineless_samples = attribution.lineless;
        profile.sample_tree = attribution.tree;
        profile.functions = attribution.functions;
        profile.function_tree = attribution.function_tree;
        profile.allocation_tree = attribution.allocation_tree.finish();
        let line_zones = if !are_samples_timed {
            LineZones::ByPosition
        } else if self.join.is_some() && self.has_zones {
            let zones = take(&mut self.sample_zones).by_line(&sampled_lines, &positions.new);
            LineZones::ByTime { zones: zones.unwrap_or_default(), period_ns }
        } else {
            LineZones::Unknown
        };
        let file_positions = heat::apply(profile, files, lines, line_zones);
        sampled_lines.values_mut().for_each(|line| line.file = file_positions[line.file]);
        sampled_lines
    }

    fn add_memory(
        &mut self,
        profile: &mut Profile,
        positions: &Positions,
        attribution: &mut Attribution,
        files: &mut Files,
    ) {
        let centres = &profile.zones.centres;
        // Those without a stack, by the zone that is charged with them.
        let mut by_zone = BTreeMap::<_, Blocks>::new();
        let locate = |site, allocated| {
            let zone = match site {
                Site::Stack(stack) => {
                    return (attribution.allocating_lines.get(&stack).copied(), None);
                }
                Site::Zone(position) => positions.new[position as usize],
                Site::Unknown => None,
            };
            let place = zone.and_then(|zone| place_of(&centres[zone], files));
            by_zone.entry((place, zone)).or_default().add(allocated);
            (place, zone)
        };
        profile.pools = take(&mut self.memory).finish(locate, &self.window, profile.duration_ns);
        for ((place, zone), Blocks { count, bytes }) in by_zone {
            let name = zone
                .map_or("(no stack or zone)".into(), |zone| format!("zone {}", centres[zone].name));
            if let Some(place) = place.filter(|_| bytes > 0) {
                attribution.lines.add(Heat::Bytes, place, &name, bytes);
            }
            attribution.allocation_tree.add_alone(name, place, count, bytes);
        }
    }

    /// `positions` are those of the CPU's centres and of the GPU's.
    fn add_occurrences(
        mut self,
        profile: &mut Profile,
        [positions, gpu_positions]: [&Positions; 2],
        notables: Notables,
        lines: &FxHashMap<StackId, FileLine>,
    ) -> io::Result<()> {
        let is_wanted = self.options.extent >= Extent::Occurrences
            && !(self.is_repeated_if_folded && profile.is_folded());
        let Some(mut join) = self.join.take().filter(|_| is_wanted) else { return Ok(()) };
        let period_ns = self.period_ns();
        let names = Arc::new(self.names);
        let mut messages = self.messages.finish()?;
        if messages.count() > 0 {
            messages.names = names.clone();
        }
        let (long_ns, long_zones) = join.log.long_zones.take();
        let events = &Events {
            join: &join,
            names: &names,
            extras: &self.extras,
            positions,
            window: &self.window,
            lines,
            period_ns,
            messages: &messages,
            excerpt: &self.excerpt,
        };
        let sources = Sources {
            events,
            frames: &self.frames,
            gpu: &self.gpu_log,
            gpu_positions,
            long_zones,
            long_ns,
        };
        let locations = centres::each_id(self.locations);
        let result = occurrences::add(profile, self.options, sources, notables, locations);
        profile.messages = messages;
        result
    }
}

fn place_of(centre: &Centre, files: &mut Files) -> Option<FileLine> {
    let file = (!is_placeholder(&centre.file)).then(|| files.position(&centre.file))?;
    Some(FileLine { file, line: centre.line.max(1) })
}
