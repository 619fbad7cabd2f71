//! Sums the plots in which `tracy-instrument` sends figures about a zone, and adds the sums to that zone.

use tracy_trace::conventions::{ZonePlot, ZonePlotKind};

use crate::model::{Centre, Costs, Latency};

pub struct ZonePlotSums {
    plot: ZonePlot,
    sums: Latency,
}

impl ZonePlotSums {
    /// `None` for an ordinary plot.
    pub fn for_plot(name: &str) -> Option<Self> {
        Some(Self { plot: ZonePlot::parse(name)?, sums: Latency::default() })
    }

    pub fn add(&mut self, ns: f64) {
        let ns = (ns as i64).max(0) as u64;
        self.sums.total_ns = self.sums.total_ns.saturating_add(ns);
        self.sums.durations.add(ns);
    }

    /// Adds the figures to the zone at that place. A saving outside any zone gets a row of its own.
    pub fn add_to(self, costs: &mut Costs) {
        let Self { plot: ZonePlot { kind, name, file, line }, sums } = self;
        if sums.durations.count() == 0 {
            return;
        }
        let mut on_that_line: Vec<_> = (costs.centres.iter_mut())
            .filter(|centre| centre.line == line && centre.file == file)
            .collect();
        if on_that_line.len() > 1 {
            on_that_line.retain(|centre| centre.name == name);
        }
        let zone = on_that_line.pop();
        match (kind, zone) {
            (ZonePlotKind::Latency, Some(zone)) => zone.latency = Some(sums),
            (ZonePlotKind::Latency, None) => {}
            (ZonePlotKind::Saved, Some(zone)) => {
                zone.saved_ns = zone.saved_ns.saturating_add(sums.total_ns);
            }
            (ZonePlotKind::Saved, None) => {
                costs.tree.labels.push(name.clone());
                let saved_ns = sums.total_ns;
                costs.centres.push(Centre { name, file, line, saved_ns, ..Centre::default() });
            }
        }
    }
}
