//! A zone's figures over the runs of one side.

use crate::model::Place;

/// A zone that only one side has, with its means over the runs.
#[derive(Debug)]
pub struct UnmatchedZone {
    pub place: Place,
    pub calls: f64,
    pub ns: f64,
}

/// One zone on one side, with a value for each run.
#[derive(Clone, Default)]
pub struct ZoneRuns {
    pub place: Place,
    pub calls: Vec<f64>,
    /// Self time.
    pub ns: Vec<f64>,
    /// Calls times the median call: the zone's time without its outliers.
    pub by_median_ns: Vec<f64>,
    /// With its children, over all runs.
    pub total_ns: f64,
}

impl ZoneRuns {
    pub fn new(place: Place, runs: usize) -> Self {
        Self {
            place,
            calls: vec![0.0; runs],
            ns: vec![0.0; runs],
            by_median_ns: vec![0.0; runs],
            total_ns: 0.0,
        }
    }

    pub fn sum<'a>(zones: impl Iterator<Item = &'a Self>, runs: usize) -> Self {
        let place = Place { name: "all zones together".into(), ..Place::default() };
        let mut sum = Self::new(place, runs);
        for zone in zones {
            for run in 0..runs {
                sum.calls[run] += zone.calls[run];
                sum.ns[run] += zone.ns[run];
                sum.by_median_ns[run] += zone.by_median_ns[run];
                sum.total_ns += zone.total_ns / runs as f64;
            }
        }
        sum
    }
}
