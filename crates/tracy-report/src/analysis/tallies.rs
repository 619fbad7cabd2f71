//! Figures that `tracy-instrument` sends about a zone, as plots named `KIND ns: NAME @ FILE:LINE`.

use crate::model::{Centre, Costs, Latency};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A point for each finished call of an async function.
    Latency,
    /// A point for each cache hit.
    Saved,
}

pub struct Tally {
    kind: Kind,
    name: String,
    file: String,
    line: u32,
    sums: Latency,
}

impl Tally {
    /// `None` for an ordinary plot.
    pub fn for_plot(plot: &str) -> Option<Self> {
        let (kind, rest) = match plot.split_once(" ns: ")? {
            ("latency", rest) => (Kind::Latency, rest),
            ("saved", rest) => (Kind::Saved, rest),
            _ => return None,
        };
        let (name, place) = rest.rsplit_once(" @ ")?;
        let (file, line) = place.rsplit_once(':')?;
        Some(Self {
            kind,
            name: name.into(),
            file: file.into(),
            line: line.parse().ok()?,
            sums: Latency::default(),
        })
    }

    pub fn add(&mut self, ns: f64) {
        let ns = (ns as i64).max(0) as u64;
        self.sums.total_ns = self.sums.total_ns.saturating_add(ns);
        self.sums.durations.add(ns);
    }

    /// Adds the figures to the zone at that place. A saving outside any zone gets a row of its own.
    pub fn credit(self, costs: &mut Costs) {
        let here = costs
            .centres
            .iter()
            .enumerate()
            .filter(|(_, centre)| centre.line == self.line && centre.file == self.file);
        let found =
            here.min_by_key(|(_, centre)| centre.name != self.name).map(|(position, _)| position);
        match (self.kind, found) {
            _ if self.sums.durations.count() == 0 => {}
            (Kind::Latency, Some(position)) => costs.centres[position].latency = Some(self.sums),
            (Kind::Latency, None) => {}
            (Kind::Saved, Some(position)) => {
                let saved_ns = &mut costs.centres[position].saved_ns;
                *saved_ns = saved_ns.saturating_add(self.sums.total_ns);
            }
            (Kind::Saved, None) => {
                costs.tree.labels.push(self.name.clone());
                let Self { name, file, line, sums, .. } = self;
                costs.centres.push(Centre {
                    name,
                    file,
                    line,
                    saved_ns: sums.total_ns,
                    ..Centre::default()
                });
            }
        }
    }
}
