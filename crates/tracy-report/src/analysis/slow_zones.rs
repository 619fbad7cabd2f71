//! The slowest zones of each cost centre, the spikes among them, and the zones that a search finds.

use std::cmp::Reverse;
use std::io;
use std::ops::Range;

use super::events::Events;
use super::inside::{Inspector, Measured};
use super::notable::{Found, MAX_SLOWEST, Notable};
use super::window::overlap;
use super::zone_log::LoggedZone;
use crate::model::{Centre, Matches, Occurrence, Options, Rest, Search, Spike, Subject};

/// Of how many cost centres the slowest zones are looked into.
const MAX_CENTRES: usize = 60;
const MAX_CENTRES_IF_THOROUGH: usize = 1_000;
/// A zone is a spike if it takes this many times the median, and this much longer.
const SPIKE_RATIO: u64 = 10;
const MIN_SPIKE_NS: u64 = 2_000_000;
/// Where more than one zone in this many is that slow, it is no exception.
const MIN_ZONES_PER_SPIKE: u64 = 10;
const MAX_SPIKES: usize = 2;
const MAX_MATCHES: usize = 1_000;
const MAX_DETAILED_MATCHES: usize = MAX_SLOWEST;

/// Each cost centre's notable zones, by its position in the profile.
pub struct NotableZones {
    slowest: Vec<Vec<Found>>,
    typical: Vec<Option<Found>>,
}

impl NotableZones {
    /// `new_positions` says where each of `notable`'s centres is in `centres`.
    pub fn new(
        notable: Notable,
        new_positions: &[Option<usize>],
        centres: &[Centre],
    ) -> io::Result<Self> {
        let median = |&position: &Option<usize>| {
            let durations = &centres[position?].durations;
            (durations.count() > 1).then(|| durations.quantile(0.5))
        };
        let typical = notable.typical(&new_positions.iter().map(median).collect::<Vec<_>>())?;
        let mut sorted =
            Self { slowest: vec![Vec::new(); centres.len()], typical: vec![None; centres.len()] };
        for ((slowest, typical), &position) in
            notable.slowest.into_iter().zip(typical).zip(new_positions)
        {
            if let Some(position) = position {
                sorted.slowest[position] = slowest;
                sorted.typical[position] = typical;
            }
        }
        Ok(sorted)
    }

    /// Gives each centre its slowest zones, not yet looked into.
    pub fn list(
        &self,
        centres: &mut [Centre],
        events: &Events,
        occurrence: impl Fn(Found) -> Occurrence,
    ) {
        for (position, centre) in centres.iter_mut().enumerate() {
            let with_centre = |&zone| Occurrence { centre: Some(position), ..occurrence(zone) };
            centre.slowest.occurrences = self.slowest[position].iter().map(with_centre).collect();
            centre.slowest.typical =
                self.typical[position].map(|zone| events.stretch(zone.start, zone.end));
        }
    }

    /// Looks into the slowest zones of the centres that were searched for, and of those in which they stand out.
    pub fn look_into(
        &self,
        centres: &mut [Centre],
        options: &Options,
        inspector: &mut Inspector,
    ) -> io::Result<()> {
        let search = options.search.as_ref().map(|text| text.to_lowercase());
        let mut order: Vec<usize> = (0..centres.len()).collect();
        order.sort_by_cached_key(|&at| {
            let name = centres[at].name.to_lowercase();
            let likeness = search.as_ref().map(|text| (name == *text, name.contains(text)));
            Reverse((likeness, centres[at].slowest.excess_ns()))
        });
        order.truncate(if options.is_thorough { MAX_CENTRES_IF_THOROUGH } else { MAX_CENTRES });
        for position in order {
            let usual = self.measure_typical(position, inspector)?;
            if usual.is_none() && self.typical[position].is_some() {
                continue;
            }
            let occurrences = &mut centres[position].slowest.occurrences;
            for (occurrence, &zone) in occurrences.iter_mut().zip(&self.slowest[position]) {
                occurrence.detail =
                    inspector.detail(&inspector.zone_scope(zone), usual.as_ref())?;
            }
        }
        Ok(())
    }

    fn measure_typical(
        &self,
        centre: usize,
        inspector: &mut Inspector,
    ) -> io::Result<Option<Measured>> {
        let Some(zone) = self.typical[centre] else { return Ok(None) };
        inspector.measure_if_affordable(&inspector.zone_scope(zone))
    }

    /// The zones with `text` in their full name or their text, unless their cost centre's name has it. They
    /// are whole, wherever they touch the time range.
    pub fn search(
        &self,
        text: &str,
        centres: &[Centre],
        inspector: &mut Inspector,
    ) -> io::Result<Matches> {
        let events = inspector.events;
        let search = Search::new(text);
        let has_text = |other: &str| search.is_in(other);
        let is_named: Vec<bool> = centres.iter().map(|centre| has_text(&centre.name)).collect();
        let judge = |location, name: &str, text: &str| {
            let is_listed = events.positions.of(location).is_none_or(|centre| is_named[centre]);
            (!is_listed && (has_text(name) || has_text(text))).then_some(())
        };
        let mut found = Vec::new();
        let mut rest = Rest::default();
        events.for_each_judged(
            judge,
            |thread, LoggedZone { location, extra, start, end, .. }, ()| {
                if events.window.clip(start, end).is_some() {
                    let thread = events.join.threads[thread].id;
                    found.push(Found { thread, location, extra, start, end, is_cut: false });
                }
                if found.len() == 2 * MAX_MATCHES {
                    keep_longest(&mut found, &mut rest);
                }
            },
        )?;
        keep_longest(&mut found, &mut rest);
        let mut longest: Vec<_> = found.iter().map(|&zone| events.occurrence(zone)).collect();
        for (occurrence, &zone) in longest.iter_mut().zip(&found).take(MAX_DETAILED_MATCHES) {
            let Some(centre) = occurrence.centre else { continue };
            let usual = self.measure_typical(centre, inspector)?;
            occurrence.detail = inspector.detail(&inspector.zone_scope(zone), usual.as_ref())?;
        }
        Ok(Matches { longest, rest })
    }
}

fn keep_longest(zones: &mut Vec<Found>, rest: &mut Rest) {
    zones.sort_by_key(|zone| Reverse(zone.duration_ns()));
    rest.add(Rest::cut(zones, MAX_MATCHES, Found::duration_ns));
}

/// The spikes that lost the most time. One that lies in `explained`, or in an earlier one, tells nothing new.
pub fn spikes(centres: &[Centre], mut explained: Vec<Range<u64>>) -> Vec<Spike> {
    let mut order: Vec<usize> = (0..centres.len()).collect();
    order.sort_by_key(|&at| Reverse(centres[at].slowest.excess_ns()));
    let mut spikes = Vec::new();
    for position in order.into_iter().take(MAX_CENTRES) {
        let Some(spike) = spike_of(&centres[position], position) else { continue };
        if !explained.iter().any(|times| overlap(times, &spike.longest.times())) {
            let occurrences = centres[position].slowest.occurrences.iter();
            explained.extend(occurrences.take(spike.count as usize).map(Occurrence::times));
            spikes.push(spike);
        }
    }
    spikes.truncate(MAX_SPIKES);
    spikes
}

fn spike_of(centre: &Centre, position: usize) -> Option<Spike> {
    let typical = centre.slowest.typical?;
    let longest = centre.slowest.occurrences.first()?;
    let least_ns = (typical.duration_ns.saturating_mul(SPIKE_RATIO))
        .max(typical.duration_ns.saturating_add(MIN_SPIKE_NS))
        .max(longest.duration_ns / 2);
    let known = centre.slowest.occurrences.partition_point(|zone| zone.duration_ns >= least_ns);
    let shortest = &centre.slowest.occurrences[known.checked_sub(1)?];
    // Only the histogram knows about those beyond the slowest few.
    let is_at_least = known == MAX_SLOWEST;
    let (above, least_above_ns) = centre.durations.above(least_ns);
    let count = if is_at_least { above.max(known as u64) } else { known as u64 };
    let shortest_ns = if count > known as u64 { least_above_ns } else { shortest.duration_ns };
    (count <= centre.count / MIN_ZONES_PER_SPIKE).then(|| Spike {
        subject: Subject::Zones(position),
        count,
        is_at_least,
        has_one_cause: count == 1,
        total: centre.count,
        lost_ns: shortest_ns
            .midpoint(longest.duration_ns)
            .saturating_sub(typical.duration_ns)
            .saturating_mul(count),
        ratios: [shortest_ns as f64 / typical.duration_ns.max(1) as f64, typical.ratio(longest)],
        numbers: Vec::new(),
        longest: longest.clone(),
    })
}
