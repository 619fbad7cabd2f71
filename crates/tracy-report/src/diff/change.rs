//! What became of one row.

use super::statistics::{Estimate, Interval};
use crate::model::Place;
use crate::{Escaped, units};

/// A call that stands for all of a zone's calls in a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Median,
    Fastest,
}

impl Call {
    pub const ALL: [Self; 2] = [Self::Median, Self::Fastest];

    pub fn name(self) -> &'static str {
        if self == Self::Median { "median" } else { "fastest" }
    }

    /// What follows a verdict that it has decided.
    pub fn mark(self) -> &'static str {
        if self == Self::Median { "†" } else { "‡" }
    }
}

/// A zone that both sides have.
#[derive(Clone, Debug)]
pub struct Change {
    pub places: [Place; 2],
    /// The new side's file, as reports show it.
    pub path: String,
    pub calls: [f64; 2],
    /// In a run.
    pub ns: [f64; 2],
    /// Where single calls are compared. A sum of zones has none.
    pub call_ns: Option<[f64; 2]>,
    /// A fraction of the base's time, as are the interval's ends.
    pub change: f64,
    pub interval: Option<Interval>,
    /// The change as one call of each run shows it, if that has decided.
    pub by_call: Option<(Call, Estimate)>,
    pub verdict: Verdict,
    /// Whether it may be over the limit, and more runs could tell.
    pub is_open: bool,
    /// For a function that got slower: the one caller of several that most of the added time was under.
    pub caller: Option<String>,
    /// The function inside it, with no row of its own, that most of that time was in.
    pub callee: Option<String>,
}

impl Change {
    /// The times that `change` is between, unless that is a mean over several zones' calls.
    pub fn compared_ns(&self) -> [f64; 2] {
        self.call_ns.unwrap_or(self.ns)
    }

    /// What it adds to a run, or would with as many calls as the base made.
    pub fn added_ns(&self) -> f64 {
        self.call_ns.map_or(self.ns[1] - self.ns[0], |[base, new]| (new - base) * self.calls[0])
    }

    pub fn is_decided_by(&self, call: Call) -> bool {
        self.by_call.is_some_and(|(own, _)| own == call)
    }

    pub fn subject(&self) -> String {
        let [_, place] = &self.places;
        let subject = match place.file_and_line() {
            location if location.is_empty() => place.name.clone(),
            location => format!("`{}` at {location}", place.name),
        };
        Escaped(&subject).to_string()
    }

    /// Where a function's added time was, such as ``under `parse` ``.
    pub fn cause(&self, quote: fn(&str) -> String) -> Option<String> {
        let callee = self.callee.as_deref().map(|name| format!("in {}", quote(name)));
        let caller = self.caller.as_deref().map(|name| format!("under {}", quote(name)));
        callee.into_iter().chain(caller).reduce(|callee, caller| format!("{callee}, {caller}"))
    }

    /// The change in a few words. `has_times` is false where it is not between two times.
    pub fn figures(&self, has_times: bool) -> String {
        let mut text = units::signed_percent(self.change);
        if has_times {
            let [base, new] = self.compared_ns().map(units::fine_time);
            text += &format!(", from {base} to {new}");
        }
        if self.call_ns.is_some() || !has_times {
            text += " per call";
        }
        if let Some((call, estimate)) = self.by_call {
            text += &format!(
                "; {} by the {} call",
                units::signed_percent(estimate.change),
                call.name()
            );
        }
        if let Some(cause) = self.cause(|name| format!("`{}`", Escaped(name))) {
            text += &format!("; mostly {cause}");
        }
        text
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Regression,
    /// Measured above the limit, but noise could explain that. Or the other measure shows a loss.
    Unsure,
    Slower,
    Faster,
    Noise,
    TooSmall,
}

impl Verdict {
    /// The order in a table. Slower and faster zones are listed together.
    pub fn rank(self) -> u8 {
        (if self == Self::Faster { Self::Slower } else { self }) as u8
    }

    pub fn is_loss(self) -> bool {
        matches!(self, Self::Regression | Self::Unsure | Self::Slower)
    }
}
