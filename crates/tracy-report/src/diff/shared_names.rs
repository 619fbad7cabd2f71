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
    /// The largest names, each with its longest time in any run. `None` if every run has all its names.
    wanted: Option<FxHashMap<String, u64>>,
    /// Those of them that both sides have.
    common: FxHashSet<String>,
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
        let wanted = ranked.into_iter().take(MAX_NAMES).map(|(name, ns)| (name.into(), ns));
        Self { wanted: Some(wanted.collect()), ..Self::default() }
    }

    /// Whether the run chose its names by itself.
    pub fn needs_reading_again(&self, run: &Profile) -> bool {
        self.wanted.is_some() && run.is_folded()
    }

    /// A run that is read with these gets the wanted names, largest first.
    pub fn options(&self) -> Options {
        Options { wanted_names: self.wanted.clone(), ..Options::for_comparison() }
    }

    /// Takes the runs of both sides, once they have the wanted names.
    pub fn settle(&mut self, sides: [&[&Profile]; 2]) {
        let Some(wanted) = &self.wanted else { return };
        let centres = sides.map(|runs| runs.iter().flat_map(|run| &run.zones.centres));
        let rests = centres.clone().into_iter().flatten().filter(|centre| centre.is_rest);
        self.rests = rests.map(Centre::place).map(|place| (site(&place), place)).collect();
        // A name that only one side has stays in its rest. Otherwise the two rests would not be alike.
        let [base, new] = centres.map(|all| FxHashSet::from_iter(all.map(|centre| &centre.name)));
        let common = wanted.keys().filter(|name| base.contains(name) && new.contains(name));
        self.common = common.cloned().collect();
    }

    /// The zone as which a cost centre is compared.
    pub fn place_of(&self, centre: &Centre) -> Place {
        let place = centre.place();
        if self.rests.is_empty() || self.common.contains(&place.name) {
            return place;
        }
        self.rests.get(&site(&place)).cloned().unwrap_or(place)
    }
}

fn site(place: &Place) -> (String, String) {
    (place.function.clone(), place.file_name().into())
}
