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
    /// Keeps the zones and samples of the threads whose name holds, or whose id is, one of these. Empty keeps all.
    pub threads: Vec<String>,
    /// Leaves out what came before this.
    pub from: Option<Duration>,
    /// Leaves out what came at this time or later.
    pub to: Option<Duration>,
    /// What `from` and `to` count from.
    pub time_origin: TimeOrigin,
    /// Makes the zones' tree a list of these, each with the time of the other zones that ran inside it.
    pub(crate) owners: Option<FxHashSet<Place>>,
    /// The folded names to give back, in place of the largest, each with the time to rank it by.
    pub(crate) wanted_names: Option<FxHashMap<String, u64>>,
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

    pub fn describe(&self, origin_ns: u64) -> Option<String> {
        let mut parts = Vec::new();
        if !self.threads.is_empty() {
            parts.push(format!("zones and samples of the threads `{}`", self.threads.join("`, `")));
        }
        if self.from_ns.is_some() || self.to_ns.is_some() {
            parts.push(format!(
                "from {} to {} (after the client's start-up of {})",
                self.from_ns.map_or("the start".into(), units::moment),
                self.to_ns.map_or("the end".into(), units::moment),
                units::moment(origin_ns),
            ));
        }
        (!parts.is_empty()).then(|| format!("Only {}", parts.join(", ")))
    }
}
