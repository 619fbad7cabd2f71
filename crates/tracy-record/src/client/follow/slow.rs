//! Finds the zones and the frames that meet a trigger.

use std::ops::Range;

use tracy_trace::demangle;
use tracy_trace::spans::{without_field_styles, without_fields};

use super::open_zones::OpenZone;
use super::texts::Texts;
use crate::flight::{Met, Trigger};
use crate::wire::payload;
use crate::wire::welcome::Welcome;

/// So many can wait for their names.
const MAX_WAITING: usize = 1 << 16;
/// Stands for the frames of every set.
const ANY_FRAME: &str = "frame";

pub struct Slow {
    welcome: Welcome,
    triggers: Vec<Trigger>,
    /// Nothing that takes this long or less meets any.
    pub min_ticks: i64,
    waiting: Vec<(Suspect, Range<i64>)>,
    met: Vec<Met>,
}

/// By the address of its name.
#[derive(Clone, Copy)]
enum Suspect {
    Zone(u64),
    Frame(u64),
}

impl Slow {
    pub fn new(welcome: &Welcome, triggers: &[Trigger]) -> Self {
        let ticks =
            |trigger: &Trigger| (trigger.above.as_nanos() as f64 / welcome.ns_per_tick) as i64;
        Self {
            welcome: welcome.clone(),
            triggers: triggers.into(),
            min_ticks: triggers.iter().map(ticks).min().unwrap_or(i64::MAX),
            waiting: Vec::new(),
            met: Vec::new(),
        }
    }

    #[cold]
    pub fn note_zone(&mut self, zone: &OpenZone, end: i64) {
        let ticks = zone.start..end;
        let own_name = zone.details.as_ref().and_then(|details| details.name.as_deref());
        let location =
            payload::location(&zone.payload, self.welcome.dialect).filter(|_| zone.address == 0);
        let mut names = own_name.into_iter().chain(location.map(|location| location.zone_name()));
        if !names.any(|name| self.judge(name, false, &ticks)) && zone.address != 0 {
            self.wait(Suspect::Zone(zone.address), ticks);
        }
    }

    pub fn note_frame(&mut self, set: u64, ticks: Range<i64>) {
        if ticks.end.wrapping_sub(ticks.start) > self.min_ticks {
            self.wait(Suspect::Frame(set), ticks);
        }
    }

    fn wait(&mut self, suspect: Suspect, ticks: Range<i64>) {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push((suspect, ticks));
        }
    }

    /// Returns whether it has met a trigger.
    fn judge(&mut self, name: &[u8], is_frame: bool, ticks: &Range<i64>) -> bool {
        let times = self.welcome.time_of(ticks.start)..self.welcome.time_of(ticks.end);
        let name = shown_name(name);
        let is_met = |trigger: &Trigger| {
            let is_named = has_name(&name, &trigger.name);
            let is_slow = u128::from(times.end.abs_diff(times.start)) > trigger.above.as_nanos();
            is_slow && (is_named || is_frame && trigger.name == ANY_FRAME)
        };
        let triggers =
            Vec::from_iter((0..self.triggers.len()).filter(|&at| is_met(&self.triggers[at])));
        if triggers.is_empty() {
            return false;
        }
        self.met.push(Met { triggers, name, times });
        true
    }

    pub fn take(&mut self, texts: &dyn Texts) -> Vec<Met> {
        for (suspect, ticks) in std::mem::take(&mut self.waiting) {
            let name = match suspect {
                Suspect::Zone(address) => {
                    texts.location(address).map(|location| location.zone_name())
                }
                Suspect::Frame(0) => Some(ANY_FRAME.as_bytes()),
                Suspect::Frame(address) => texts.text(address),
            };
            match name {
                Some(name) => _ = self.judge(name, matches!(suspect, Suspect::Frame(_)), &ticks),
                None => self.waiting.push((suspect, ticks)),
            }
        }
        self.met.sort_by_key(|met| met.times.end);
        std::mem::take(&mut self.met)
    }
}

/// As reports show it, since that is what a user types.
fn shown_name(name: &[u8]) -> String {
    demangle(&without_field_styles(&String::from_utf8_lossy(name))).into()
}

fn has_name(shown: &str, wanted: &str) -> bool {
    shown == wanted || without_fields(shown.as_bytes()) == wanted.as_bytes()
}

#[test]
fn a_trigger_takes_any_name_that_a_report_shows() {
    let styled = "request{\x1b[3mid\x1b[0m\x1b[2m=\x1b[0m7}";
    for (name, wanted, is_met) in [
        ("schedule{id=7}", "schedule", true),
        ("system{name=\"audio\"}", "system", true),
        (styled, "request", true),
        (styled, "request{id=7}", true),
        (styled, "request{id=8}", false),
        ("_ZN4game6update17h0123456789abcdefE", "game::update", true),
        ("requests", "request", false),
    ] {
        assert_eq!(has_name(&shown_name(name.as_bytes()), wanted), is_met, "{name} {wanted}");
    }
}
