//! The end of the events: what is still open is stored, and what is doubtful becomes a warning.

use tracy_trace::Warning;
use tracy_trace::conventions::{
    CRASHED_WARNING, EMPTY_WARNING, OPEN_ZONES_WARNING, UNANSWERED_WARNING,
};
use tracy_trace::part::Cut;

use super::state::Builder;
use super::trace::Trace;
use crate::faults::Fault;
use crate::handles::Label;
use crate::parts::samples::SampleTotals;
use crate::parts::zones::Unended;

/// A smaller doubt about the time of the exit is not mentioned.
const MIN_EXIT_MARGIN_NS: i64 = 500_000;

/// How much of the program's run the events cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// They go on until the program ended.
    ToProgramEnd,
    /// The source lost the program, which may have ended then.
    CutOff,
    /// They stop while it was running, so zones that are still open are no mistake of its own.
    StoppedEarly,
}

impl Builder {
    /// Takes no more events.
    pub fn finish(mut self, coverage: Coverage) -> Trace {
        let crashed = self.threads.find(self.crash.thread).filter(|_| self.has_crashed());
        let unended = self.zones.finish(crashed, &mut self.locations, &mut self.strings);
        self.gpus.finish(&mut self.faults);
        self.memory.finish(&mut self.faults);
        self.locks.finish(&mut self.faults);
        if self.is_part() {
            self.cut_to_range();
        }
        self.faults.note_many(Fault::TooManyStrings, self.strings.dropped);
        self.faults.note_many(Fault::TooManyThreads, self.threads.beyond_table());
        self.samples.finish(&self.threads);
        self.extend_to(self.zones.latest_time());
        self.extend_to(self.program_samples().latest);

        let mut warnings = Vec::new();
        warnings.extend(self.crash_warning());
        warnings.extend(self.broken_pipe_warning());
        warnings.extend(unended.map(|zones| self.open_zones_warning(&zones, coverage)));
        warnings.extend(self.missing_names_warning());
        warnings.extend(self.empty_warning(coverage));
        warnings.extend(self.faults.warnings(|id| self.locations.describe(id, &self.labels)));

        let has_events = self.has_events() || self.has_crashed();
        for before in self.frames.finish(&self.labels, &mut self.images) {
            self.add_info(&before.to_app_info());
        }
        self.plots.finish(&self.labels);
        Trace { warnings, has_events, parts: self }
    }

    /// For the parts that do not leave events out as they come.
    fn cut_to_range(&mut self) {
        let Self { range, scratch, .. } = self;
        self.sections.keep(range);
        self.memory.keep(range, scratch);
        self.gpus.keep(range, scratch, &mut self.locations);
        self.scheduling.keep(range, scratch);
        // The source may have begun in the middle of a device's work.
        self.faults.forget(Fault::StrayGpuEvent);
        for (thread, depth, time) in std::mem::take(&mut self.zones.cuts) {
            let cut = Cut { thread: self.thread_id(thread), depth: depth as u32, time };
            self.add_info(&cut.to_app_info());
        }
    }

    pub(super) fn program_samples(&self) -> SampleTotals {
        let threads = self.threads.iter().filter(|(_, thread)| !thread.is_profilers());
        self.samples.totals(threads.map(|(handle, _)| handle))
    }

    fn crash_warning(&self) -> Option<Warning> {
        if !self.has_crashed() {
            return None;
        }
        let text = self.labels.text(Label(self.crash.message)).unwrap_or(b"no details arrived");
        let text = String::from_utf8_lossy(text).split_whitespace().collect::<Vec<_>>().join(" ");
        let text = text.trim_end_matches('.');
        let message = format!("The program crashed ({text}). `report` on this trace says where.");
        Some(Warning::new(CRASHED_WARNING, message))
    }

    fn broken_pipe_warning(&self) -> Option<Warning> {
        const MESSAGE: &str = "The program wrote to a pipe or a socket that its reader had closed. While it is \
            recorded, Tracy's crash handler takes that for a crash, even in a program that ignores SIGPIPE, as \
            Rust's do. Send its output to a file, or have it ignore SIGPIPE again once the client is connected.";
        let text = self.labels.text(Label(self.crash.message)).filter(|_| self.has_crashed())?;
        text.starts_with(b"Broken pipe").then(|| Warning::new("broken-pipe", MESSAGE))
    }

    fn open_zones_warning(&self, unended: &Unended, coverage: Coverage) -> Warning {
        let count = unended.count;
        let zones = if count == 1 { "zone was" } else { "zones were" };
        let place = self.locations.describe(unended.location, &self.labels);
        const CLOSE_THEM: &str =
            "To close them, return from `main` instead of calling `exit`, and join threads first.";
        const END_NORMALLY: &str = "They close once the program ends normally.";
        const TOO_SHORT: &str = "the last time that the program is known to have run. When it ended is \
                                 not known, so they may be too short";
        let exit = self.describe_exit();
        let (end, fix) = match coverage {
            _ if self.has_crashed() => ("the crash", END_NORMALLY),
            Coverage::StoppedEarly => {
                ("the last known time", "That is usual when a recording ends before its program.")
            }
            _ if self.exit_time.is_some() => (&*exit, CLOSE_THEM),
            Coverage::CutOff => (TOO_SHORT, END_NORMALLY),
            Coverage::ToProgramEnd => (TOO_SHORT, CLOSE_THEM),
        };
        let message = format!(
            "{count} {zones} still open at the end (innermost: {place}), and reports count such \
             zones up to {end}. {fix}"
        );
        Warning::new(OPEN_ZONES_WARNING, message)
    }

    fn describe_exit(&self) -> String {
        if self.exit_margin_ns < MIN_EXIT_MARGIN_NS {
            return "the program's exit".into();
        }
        let ms = (self.exit_margin_ns as f64 / 1e5).ceil() / 10.0;
        format!(
            "the program's exit. That was not seen exactly, so they may be up to {ms} ms too short"
        )
    }

    fn missing_names_warning(&self) -> Option<Warning> {
        let names = self.labels.undefined() + self.locations.undefined() + self.threads.unnamed();
        let frames = self.symbols.undescribed(self.stacks.entries());
        let names = match names {
            0 => None,
            1 => Some("1 name, which has a placeholder".into()),
            _ => Some(format!("{names} names, which have placeholders")),
        };
        let frames = match frames {
            0 => None,
            1 => Some("1 call stack frame".into()),
            _ => Some(format!("{frames} call stack frames")),
        };
        let missing = Vec::from_iter(names.into_iter().chain(frames)).join(", and ");
        let message = format!(
            "The recording ended before the program gave {missing}. It gives all of them when it is \
             recorded to a normal end."
        );
        (!missing.is_empty()).then(|| Warning::new(UNANSWERED_WARNING, message))
    }

    /// Whether the program sent anything of its own but samples.
    fn has_events(&self) -> bool {
        let is_empty = self.zones.count() == 0
            && self.frames.is_empty()
            && self.sections.is_empty()
            && self.plots.is_empty()
            && self.messages.is_empty()
            && self.locks.is_empty()
            && self.memory.is_empty()
            && self.gpus.is_empty();
        !is_empty
    }

    fn empty_warning(&self, coverage: Coverage) -> Option<Warning> {
        let is_empty = !self.has_events() && self.program_samples().count == 0;
        let message = if self.is_part() {
            "The program sent no zones or other events of its own in the time that this trace holds."
        } else if coverage == Coverage::ToProgramEnd && !self.has_crashed() {
            "The program sent no zones or other events of its own. Add zones to the code that ran; \
             with `tracing-tracy`, install its layer and check that no filter or \
             `max_level` feature of `tracing` hides the spans."
        } else {
            "No zones or other events of the program's own had arrived when the recording ended. \
             Record it again, for longer."
        };
        is_empty.then(|| Warning::new(EMPTY_WARNING, message))
    }
}
