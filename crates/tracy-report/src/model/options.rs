//! Which part of a trace a profile is to cover, and which it does.

use std::path::PathBuf;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::place::Place;
use crate::units;

/// Which part of a trace to look at, and where its sources may be.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The only folders in which sources that the trace lacks are looked for.
    pub source_roots: Vec<PathBuf>,
    /// Keeps the zones, samples and messages of the threads whose name holds, or whose id is, one of these. Empty keeps all.
    pub threads: Vec<String>,
    /// Leaves out what came before this.
    pub from: Option<Duration>,
    /// Leaves out what came at this time or later.
    pub to: Option<Duration>,
    /// What `from` and `to` count from.
    pub time_origin: TimeOrigin,
    /// Makes the zones of this name the frames.
    pub frame_zone: Option<String>,
    /// Joins the zones that share this field's value.
    pub group_by: Option<String>,
    /// Finds the single zones that have this in their full name or their text, in either case. Cost centres
    /// with it in their name are the first to be looked into.
    pub search: Option<String>,
    /// Takes more time to look into the slowest occurrences: of more cost centres, and with more zones inside.
    pub is_thorough: bool,
    /// How much to work out.
    pub extent: Extent,
    /// Makes the zones' tree a list of these, each with the time of the other zones that ran inside it.
    pub(crate) owners: Option<FxHashSet<Place>>,
    /// The folded names to give back, in place of the largest, each with the time to rank it by.
    pub(crate) wanted_names: Option<FxHashMap<String, u64>>,
}

/// How much of a profile is worked out. Each has all that those before it have, and takes longer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// What needs no second look at any event.
    Sums,
    /// The zones' running times, and the zones that samples and allocations lie in.
    RunningTimes,
    /// The slowest frames and zones, requests and messages.
    Occurrences,
    /// The page's timeline.
    #[default]
    Timeline,
}

/// A moment from which times count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimeOrigin {
    /// The end of the client's start-up, as in every report.
    #[default]
    Run,
    /// The client's start, as in the exports and in Tracy's viewer.
    Client,
}

impl Options {
    /// For the runs of a [`Comparison`](crate::diff::Comparison). Reading skips what that does not use.
    pub fn for_comparison() -> Self {
        Self { extent: Extent::RunningTimes, ..Self::default() }
    }

    /// Whether an entry of `threads` is this thread's id, or a part of its name in either case.
    pub fn names_thread(wanted: &str, id: u64, name: &str) -> bool {
        name.to_lowercase().contains(&wanted.to_lowercase()) || wanted.parse() == Ok(id)
    }
}

/// The part of the trace that was chosen.
#[derive(Debug, Default, PartialEq, serde::Serialize)]
pub(crate) struct Filter {
    pub threads: Vec<String>,
    pub from_ns: Option<u64>,
    pub to_ns: Option<u64>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn describe(&self, has_client: bool, start_up_ns: Option<u64>) -> Option<String> {
        let mut parts = Vec::new();
        if !self.threads.is_empty() {
            let what = if has_client { "zones, samples and messages" } else { "samples" };
            parts.push(format!("{what} of the threads `{}`", self.threads.join("`, `")));
        }
        if self.from_ns.is_some() || self.to_ns.is_some() {
            let start_up = start_up_ns
                .map(|ns| format!(" (after the client's start-up of {})", units::moment(ns)));
            parts.push(format!(
                "from {} to {}{}",
                self.from_ns.map_or("the start".into(), units::moment),
                self.to_ns.map_or("the end".into(), units::moment),
                start_up.unwrap_or_default(),
            ));
        }
        (!parts.is_empty()).then(|| format!("Only {}", parts.join(", ")))
    }
}
