//! A cost centre's figures under their stable names, for both JSON and CSV.

use serde::Serialize;

use crate::histogram::Histogram;
use crate::model::{Costs, Profile};

#[derive(Serialize)]
pub struct ZoneRow<'a> {
    pub name: &'a str,
    pub function: &'a str,
    pub file: &'a str,
    pub line: u32,
    pub count: u64,
    pub open_count: u64,
    pub total_ns: u64,
    pub outermost_ns: u64,
    pub self_ns: u64,
    pub share: f64,
    pub mean_ns: u64,
    #[serde(flatten)]
    pub percentiles: Percentiles,
    pub thread_count: u64,
    pub saved_ns: u64,
    pub cpu_ns: Option<u64>,
    pub latency: Option<LatencyRow>,
}

#[derive(Serialize)]
pub struct LatencyRow {
    pub call_count: u64,
    pub total_ns: u64,
    pub mean_ns: u64,
    #[serde(flatten)]
    pub percentiles: Percentiles,
}

/// All unknown for a source that keeps only sums.
#[derive(Serialize)]
pub struct Percentiles {
    pub min_ns: Option<u64>,
    pub median_ns: Option<u64>,
    pub p90_ns: Option<u64>,
    pub p99_ns: Option<u64>,
    pub max_ns: Option<u64>,
}

impl From<&Histogram> for Percentiles {
    fn from(durations: &Histogram) -> Self {
        let [min_ns, median_ns, p90_ns, p99_ns, max_ns] = [0.0, 0.5, 0.9, 0.99, 1.0]
            .map(|fraction| (durations.count() > 0).then(|| durations.quantile(fraction)));
        Self { min_ns, median_ns, p90_ns, p99_ns, max_ns }
    }
}

pub fn zone_rows<'a>(profile: &'a Profile, costs: &'a Costs) -> impl Iterator<Item = ZoneRow<'a>> {
    costs.centres.iter().map(|centre| ZoneRow {
        name: &centre.name,
        function: &centre.function,
        file: &centre.file,
        line: centre.line,
        count: centre.count,
        open_count: centre.open_count,
        total_ns: centre.total_ns,
        outermost_ns: centre.outermost_ns,
        self_ns: centre.self_ns,
        share: profile.share(centre.self_ns),
        mean_ns: centre.mean_ns(),
        percentiles: (&centre.durations).into(),
        thread_count: centre.threads,
        saved_ns: centre.saved_ns,
        cpu_ns: centre.cpu_ns,
        latency: centre.latency.as_ref().map(|latency| LatencyRow {
            call_count: latency.calls(),
            total_ns: latency.total_ns,
            mean_ns: latency.per_call(latency.total_ns),
            percentiles: (&latency.durations).into(),
        }),
    })
}
