//! Makes all runs tell the same names apart.
//!
//! A run with very many names keeps its own largest, and sums the others by call site. A zone that grew would
//! then have a name on one side only, and look new. So a comparison chooses one set of names for all its runs.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Centre, Options, Place, Profile};

/// Well within what a run can keep. Any other name has at most 0.01% of the zones' total time.
const MAX_NAMES: usize = 10_000;

#[derive(Default)]
pub struct SharedNames {
    /// `None` if every run has all its names.
    kept: Option<FxHashSet<String>>,
    /// Where the other names go, by function and file name. Lines may differ between runs.
    rests: FxHashMap<(String, String), Place>,
}

impl SharedNames {
    pub fn choose<'a>(runs: impl Iterator<Item = &'a Profile> + Clone) -> Self {
        let centres = runs.flat_map(|run| &run.zones.centres);
        if !centres.clone().any(|centre| centre.is_rest) {
            return Self::default();
        }
        let mut longest_ns = FxHashMap::<&str, u64>::default();
        for centre in centres.filter(|centre| !centre.is_rest) {
            let ns = longest_ns.entry(&centre.name).or_default();
            *ns = centre.total_ns.max(*ns);
        }
        let mut ranked = Vec::from_iter(longest_ns);
        ranked.sort_unstable_by_key(|&(name, ns)| (Reverse(ns), name));
        let kept = ranked.into_iter().take(MAX_NAMES).map(|(name, _)| name.into()).collect();
        Self { kept: Some(kept), ..Self::default() }
    }

    /// Whether the run chose its names by itself.
    pub fn needs_reading_again(&self, run: &Profile) -> bool {
        self.kept.is_some() && run.is_folded()
    }

    /// A run that is read with these has every chosen name.
    pub fn options(&self) -> Options {
        Options { wanted_names: self.kept.clone(), ..Options::default() }
    }

    /// Learns from such a run which call sites have other names.
    pub fn add_rests(&mut self, run: &Profile) {
        let places = run.zones.centres.iter().filter(|centre| centre.is_rest).map(Centre::place);
        self.rests.extend(places.map(|place| (site(&place), place)));
    }

    /// The zone as which a cost centre is compared.
    pub fn place_of(&self, centre: &Centre) -> Place {
        let place = centre.place();
        if self.kept.as_ref().is_none_or(|kept| kept.contains(&place.name)) {
            return place;
        }
        self.rests.get(&site(&place)).cloned().unwrap_or(place)
    }
}

fn site(place: &Place) -> (String, String) {
    (place.function.clone(), place.file_name().into())
}
