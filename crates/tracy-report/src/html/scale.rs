//! From an amount to a colour.

use maud::{Markup, html};

use crate::model::{Heat, Profile};
use crate::units;

const LEVELS: u8 = 6;
pub const HEATS: [Heat; 5] = [Heat::Samples, Heat::Zones, Heat::Waiting, Heat::Gpu, Heat::Bytes];

/// Levels are relative to the hottest place, so that a flat profile has colour too. They grow with the
/// square root, so that a place a tenth as hot still looks different from one that is cold.
pub struct Scale {
    pub heat: Heat,
    hottest: u64,
    /// What shares are fractions of.
    whole: u64,
    /// What the profile's duration is that of.
    period: &'static str,
    has_running_times: bool,
}

/// Names a kind of heat in classes and attributes.
pub fn letter(heat: Heat) -> &'static str {
    match heat {
        Heat::Samples => "s",
        Heat::Zones => "z",
        Heat::Waiting => "w",
        Heat::Gpu => "g",
        Heat::Bytes => "b",
    }
}

pub fn level(amount: u64, hottest: u64) -> u8 {
    ((amount as f64 / hottest.max(1) as f64).sqrt() * f64::from(LEVELS)).ceil().min(LEVELS.into())
        as u8
}

impl Scale {
    pub fn of(profile: &Profile, heat: Heat) -> Option<Self> {
        let hottest = profile.hottest(heat).first()?.1.amount;
        let allocated = || {
            profile.pools.iter().fold(0u64, |sum, pool| sum.saturating_add(pool.allocated.bytes))
        };
        Some(Self {
            heat,
            hottest,
            whole: if heat == Heat::Bytes { allocated() } else { profile.duration_ns },
            period: if profile.duration_ns == profile.run_ns { "the run" } else { "the range" },
            has_running_times: profile.zones.has_running_times(),
        })
    }

    pub fn letter(&self) -> &'static str {
        letter(self.heat)
    }

    pub fn title(&self) -> &'static str {
        match self.heat {
            Heat::Samples => "Samples",
            Heat::Zones => "Zones",
            Heat::Waiting => "Waiting",
            Heat::Gpu => "GPU",
            Heat::Bytes => "Allocated",
        }
    }

    pub fn meaning(&self) -> &'static str {
        match self.heat {
            Heat::Samples => {
                "Sampled time by line. Library code counts toward the line that called it, where the stack reaches that."
            }
            Heat::Zones if self.has_running_times => {
                "Self time by zone without known waiting, over the block that the zone covers."
            }
            Heat::Zones => "Self time by zone, over the block that the zone covers.",
            Heat::Waiting => {
                "Self time in which the thread was blocked or waited for a CPU, over the block that the zone covers."
            }
            Heat::Gpu => "Device time by GPU zone.",
            Heat::Bytes => {
                "Bytes allocated by line. Those without a call stack are on the line of the zone around them."
            }
        }
    }

    pub fn level(&self, amount: u64) -> u8 {
        level(amount, self.hottest)
    }

    pub fn amount(&self, amount: u64) -> String {
        if self.heat == Heat::Bytes { units::bytes(amount) } else { units::time(amount) }
    }

    pub fn share(&self, amount: u64) -> String {
        units::percent(amount as f64 / self.whole.max(1) as f64)
    }

    /// `1.20 ms, 3.4% of the run`.
    pub fn describe(&self, amount: u64) -> String {
        format!(
            "{}, {} of {}",
            self.amount(amount),
            self.share(amount),
            if self.heat == Heat::Bytes { "all bytes" } else { self.period }
        )
    }

    /// The class of what is shown only while this is the chosen heat.
    pub fn visibility_class(&self) -> String {
        format!("only {}", self.letter())
    }

    pub fn css(&self) -> String {
        let letter = self.letter();
        let colours = (1..=LEVELS).map(|level| {
            format!("[data-heat={letter}] .{letter}{level}{{--heat:var(--h{level});--on-heat:var(--on{level});--wash:var(--w{level});cursor:pointer}}")
        });
        colours
            .chain([format!("main:not([data-heat={letter}]) .only.{letter}{{display:none}}")])
            .collect()
    }

    pub fn legend(&self) -> Markup {
        let upper_bound = |level: u8| {
            (self.hottest as f64 * (f64::from(level) / f64::from(LEVELS)).powi(2)) as u64
        };
        html! {
            div class={ "key " (self.visibility_class()) } {
                span.muted { (self.meaning()) }
                span.steps { @for level in 1..=LEVELS { span class={ "h" (level) } { "≤ " (self.amount(upper_bound(level))) } } }
            }
        }
    }
}
