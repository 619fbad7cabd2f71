//! The end of the events: what is still open is stored, and what is doubtful becomes a warning.

use tracy_trace::Warning;
use tracy_trace::conventions::OPEN_ZONES_WARNING;

use super::state::Builder;
use super::trace::Trace;
use crate::faults::Fault;
use crate::handles::Label;
use crate::parts::zones::Unended;

/// How much of the program's run the events cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// They go on until the program ended.
    ToProgramEnd,
    /// They stop while it was running, so zones that are still open are no mistake of its own.
    StoppedEarly,
}

impl Builder {
    /// Takes no more events.
    pub fn finish(mut self, coverage: Coverage) -> Trace {
        let unended = self.zones.finish(&mut self.strings);
        self.gpus.finish(&mut self.faults);
        self.memory.finish(&mut self.faults);
        self.faults.note_many(Fault::TooManyStrings, self.strings.dropped);
        self.faults.note_many(Fault::TooManyThreads, self.threads.beyond_table());
        self.extend_to(self.zones.latest_time());

        let mut warnings = Vec::new();
        warnings.extend(self.crash_warning());
        warnings.extend(unended.map(|zones| self.open_zones_warning(&zones, coverage)));
        warnings.extend(self.missing_names_warning());
        warnings.extend(self.empty_warning());
        warnings.extend(self.faults.warnings(|id| self.locations.describe(id, &self.labels)));

        self.frames.finish(&self.labels);
        self.plots.finish(&self.labels);
        Trace { warnings, parts: self }
    }

    fn crash_warning(&self) -> Option<Warning> {
        if self.crash.thread == 0 {
            return None;
        }
        let text = self.labels.text(Label(self.crash.message)).unwrap_or(b"no details arrived");
        let text = String::from_utf8_lossy(text).split_whitespace().collect::<Vec<_>>().join(" ");
        let text = text.trim_end_matches('.');
        let message = format!("The program crashed ({text}). Tracy's viewer shows the call stack.");
        Some(Warning::new("crashed", message))
    }

    fn open_zones_warning(&self, unended: &Unended, coverage: Coverage) -> Warning {
        let count = unended.count;
        let zones = if count == 1 { "zone was" } else { "zones were" };
        let place = self.locations.describe(unended.location, &self.labels);
        let fix = match coverage {
            Coverage::StoppedEarly => "That is usual when a recording ends before its program.",
            Coverage::ToProgramEnd => {
                "To close them, return from `main` instead of calling `exit`, and join threads first."
            }
        };
        let message = format!(
            "{count} {zones} still open at the end (innermost: {place}), and reports count such \
             zones up to the last known time. {fix}"
        );
        Warning::new(OPEN_ZONES_WARNING, message)
    }

    fn missing_names_warning(&self) -> Option<Warning> {
        let names = self.labels.undefined() + self.locations.undefined() + self.threads.unnamed();
        let frames = self.stacks.address_count().saturating_sub(self.symbols.instruction_count());
        let message = format!(
            "The program went away before it gave {names} names, which have placeholders, and \
             {frames} call stack frames. It answers all of them when it ends normally."
        );
        (names + frames > 0).then(|| Warning::new("unanswered-names", message))
    }

    fn empty_warning(&self) -> Option<Warning> {
        let is_empty = self.zones.count() == 0
            && self.frames.is_empty()
            && self.sections.is_empty()
            && self.plots.is_empty()
            && self.messages.is_empty()
            && self.locks.is_empty()
            && self.memory.is_empty()
            && self.gpus.is_empty();
        let message = "The program sent no zones or other events of its own. Add zones to the code \
                       that ran; with `tracing-tracy`, install its layer and check that no filter \
                       hides the spans.";
        is_empty.then(|| Warning::new("empty-trace", message))
    }
}
