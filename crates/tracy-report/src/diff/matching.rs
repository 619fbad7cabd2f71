//! Finding the same zone again after the source changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::statistics;
use super::zone::ZoneRuns;
use crate::model::{Place, Rest};

/// Of more zones with one name, the largest this many are paired by likeness, and the rest in source order.
const MAX_NAMESAKES: usize = 1 << 10;

/// Positions in `base` and `new` that are the same zone. A line number alone never decides.
pub fn pair(base: &[ZoneRuns], new: &[ZoneRuns]) -> Vec<[usize; 2]> {
    // What must agree besides the name, from the strictest test to the loosest.
    let tests: [fn(&Place) -> [&str; 2]; 5] = [
        |place| [&place.function, &place.file],
        |place| [&place.function, place.file_name()],
        |place| [&place.function, ""],
        |place| ["", place.file_name()],
        |_| ["", ""],
    ];
    let sides = [base, new];
    let mut pairs = Vec::new();
    let mut taken = sides.map(|zones| vec![false; zones.len()]);
    for test in tests {
        let mut groups = BTreeMap::<_, [Vec<usize>; 2]>::new();
        for (side, zones) in sides.into_iter().enumerate() {
            let mut free: Vec<_> = (0..zones.len()).filter(|&at| !taken[side][at]).collect();
            free.sort_by_key(|&at| (&zones[at].place.file, zones[at].place.line));
            for at in free {
                let place = &zones[at].place;
                groups.entry((&place.name, test(place))).or_default()[side].push(at);
            }
        }
        for [before, after] in groups.into_values() {
            let mut take = |[from, to]: [usize; 2], taken: &mut [Vec<bool>; 2]| {
                if !taken[0][from] && !taken[1][to] {
                    taken[0][from] = true;
                    taken[1][to] = true;
                    pairs.push([from, to]);
                }
            };
            // Edits keep the zones' order, unless one was added or removed.
            if before.len() != after.len() {
                by_likeness(sides, &before, &after)
                    .into_iter()
                    .for_each(|pair| take(pair, &mut taken));
            }
            let [before, after] = [(0, before), (1, after)].map(|(side, mut zones)| {
                zones.retain(|&at| !taken[side][at]);
                zones
            });
            before.into_iter().zip(after).for_each(|(from, to)| take([from, to], &mut taken));
        }
    }
    pairs
}

/// Ways to pair the largest zones of one name, likeliest first.
fn by_likeness(sides: [&[ZoneRuns]; 2], before: &[usize], after: &[usize]) -> Vec<[usize; 2]> {
    let [before, after] = [(0, before), (1, after)].map(|(side, zones)| {
        let time = |&at: &usize| statistics::mean(&sides[side][at].ns) as u64;
        Rest::keep_largest(zones, MAX_NAMESAKES, time).0
    });
    let mut all: Vec<_> =
        before.iter().flat_map(|&&from| after.iter().map(move |&&to| [from, to])).collect();
    all.sort_by_cached_key(|&[from, to]| {
        let from = &sides[0][from];
        let to = &sides[1][to];
        let [first, second] = [from, to].map(|zone| zone.place.file.rsplit(['/', '\\']));
        let shared_path = first.zip(second).take_while(|(a, b)| a == b).count();
        let calls_apart =
            (statistics::mean(&from.calls) - statistics::mean(&to.calls)).abs() as u64;
        (Reverse(shared_path), calls_apart, from.place.line.abs_diff(to.place.line))
    });
    all
}
