//! A row's figures over the runs of one side. A sampled function is a zone without calls here.

use rustc_hash::FxHashMap;

use super::statistics::mean;
use crate::model::Place;

/// A zone that only one side has, with its means over the runs.
#[derive(Debug)]
pub struct UnmatchedZone {
    pub place: Place,
    /// Its file as reports show it.
    pub path: String,
    pub calls: f64,
    pub ns: f64,
}

/// One zone on one side, with a value for each run.
#[derive(Clone, Default)]
pub struct ZoneRuns {
    pub place: Place,
    /// Its file as reports show it.
    pub path: String,
    pub calls: Vec<f64>,
    /// Self time.
    pub ns: Vec<f64>,
    /// Calls times the median call: the zone's time without its outliers.
    pub by_median_ns: Vec<f64>,
    /// Calls times the fastest call, which the machine has disturbed the least. 0 where that is not known.
    pub by_fastest_ns: Vec<f64>,
    /// With its children, over all runs.
    pub total_ns: f64,
    /// For a function: its mean time by the function that called it.
    pub by_caller: FxHashMap<String, f64>,
    /// The same by the function inside it that has no row of its own.
    pub by_callee: FxHashMap<String, f64>,
}

/// The rows of both sides.
#[derive(Default)]
pub struct Rows {
    pub pairs: Vec<[ZoneRuns; 2]>,
    /// Times that hold those of several rows, and can grow though none of those does.
    pub wholes: Vec<[ZoneRuns; 2]>,
    /// The vanished zones and the new ones, largest first.
    pub unmatched: [Vec<UnmatchedZone>; 2],
    /// The mean of all time in a run, whether or not a row has it.
    pub all_ns: [f64; 2],
    /// The part of that which is the pairs' own, without the unmatched zones inside them.
    pub own_ns: [f64; 2],
    /// The most that any pair's own time grew.
    pub most_own_growth_ns: f64,
}

impl ZoneRuns {
    pub fn new(place: Place, path: String, runs: usize) -> Self {
        Self {
            place,
            path,
            calls: vec![0.0; runs],
            ns: vec![0.0; runs],
            by_median_ns: vec![0.0; runs],
            by_fastest_ns: vec![0.0; runs],
            ..Self::default()
        }
    }

    pub fn named(name: String, runs: usize) -> Self {
        Self::new(Place { name, ..Place::default() }, String::new(), runs)
    }

    pub fn add(&mut self, zone: &Self) {
        for run in 0..self.ns.len() {
            self.calls[run] += zone.calls[run];
            self.ns[run] += zone.ns[run];
            self.by_median_ns[run] += zone.by_median_ns[run];
            self.by_fastest_ns[run] += zone.by_fastest_ns[run];
        }
        self.total_ns += zone.total_ns;
    }

    /// Its times as if every run had made this many calls. A run that made none gets the others' mean call.
    pub fn with_calls(&self, calls: f64) -> Self {
        let mean_calls = mean(&self.calls).max(f64::MIN_POSITIVE);
        let scale = |times: &[f64]| {
            let mean_call = mean(times) / mean_calls;
            let call =
                |(ns, &count): (&f64, &f64)| if count > 0.0 { ns / count } else { mean_call };
            times.iter().zip(&self.calls).map(|run| call(run) * calls).collect()
        };
        let ns: Vec<f64> = scale(&self.ns);
        let total_ns = self.total_ns * mean(&ns) / mean(&self.ns).max(1.0);
        Self {
            ns,
            by_median_ns: scale(&self.by_median_ns),
            by_fastest_ns: scale(&self.by_fastest_ns),
            total_ns,
            ..self.clone()
        }
    }

    pub fn unmatched(&self, ns: f64) -> UnmatchedZone {
        UnmatchedZone {
            place: self.place.clone(),
            path: self.path.clone(),
            calls: mean(&self.calls),
            ns,
        }
    }
}

impl Rows {
    /// `own_ns` has the mean own time of each of a side's zones, and `positions` says which are the same.
    pub fn new(sides: [&[ZoneRuns]; 2], own_ns: [&[f64]; 2], positions: &[[usize; 2]]) -> Self {
        let mut rows = Self::default();
        for &[in_base, in_new] in positions {
            rows.pairs.push([sides[0][in_base].clone(), sides[1][in_new].clone()]);
            let growth_ns = own_ns[1][in_new] - own_ns[0][in_base];
            rows.most_own_growth_ns = rows.most_own_growth_ns.max(growth_ns);
        }
        for side in 0..2 {
            let is_matched = matched(sides[side].len(), positions, side);
            for ((zone, &ns), is_matched) in sides[side].iter().zip(own_ns[side]).zip(is_matched) {
                rows.all_ns[side] += ns;
                if is_matched {
                    rows.own_ns[side] += ns;
                } else {
                    rows.unmatched[side].push(zone.unmatched(ns));
                }
            }
            rows.unmatched[side].sort_by(|a, b| b.ns.total_cmp(&a.ns));
        }
        rows
    }
}

/// For each of a side's `count` zones, whether it is in one of the pairs.
pub fn matched(count: usize, positions: &[[usize; 2]], side: usize) -> Vec<bool> {
    let mut is_matched = vec![false; count];
    positions.iter().for_each(|pair| is_matched[pair[side]] = true);
    is_matched
}
