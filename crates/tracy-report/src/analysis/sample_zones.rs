//! Counts samples by call stack and by the zone that they were taken in, and sums those by source line.

use std::cmp::Reverse;
use std::io;

use rustc_hash::FxHashMap;
use tracy_trace::{Sorter, StackId, Table};

use crate::model::{FileLine, MAX_PARTS_OF_LINE, RanIn};

/// Any stack can run in any zone, so there can be as many pairs as samples.
const MAX_COUNTS_IN_MEMORY: usize = if cfg!(test) { 3 } else { 50_000 };
/// In a row, in place of a centre's position.
const NO_ZONE: i64 = -1;

/// For each line, its largest zones with their samples, largest first.
pub type ZonesByLine = FxHashMap<FileLine, Vec<(RanIn, u64)>>;

#[derive(Default)]
pub struct SampleZones {
    recent: FxHashMap<(StackId, Option<usize>), i64>,
    /// Rows of a stack, a centre and a part of their samples.
    earlier: Table<3>,
}

impl SampleZones {
    /// A negative count takes samples out again.
    pub fn add(&mut self, stack: StackId, centre: Option<usize>, count: i64) {
        if self.recent.len() == MAX_COUNTS_IN_MEMORY {
            self.spill();
        }
        *self.recent.entry((stack, centre)).or_default() += count;
    }

    fn spill(&mut self) {
        for ((stack, centre), count) in self.recent.drain() {
            self.earlier.push([stack.0.into(), centre.map_or(NO_ZONE, |at| at as i64), count]);
        }
    }

    /// `new_positions` says where each centre is in the profile.
    pub fn by_line(
        mut self,
        lines: &FxHashMap<StackId, FileLine>,
        new_positions: &[Option<usize>],
    ) -> io::Result<ZonesByLine> {
        self.spill();
        let mut sorter = Sorter::default();
        for row in 0..self.earlier.count() {
            let [stack, centre, count] = self.earlier.get(row)?;
            if let Some(place) = lines.get(&StackId(stack as u32)) {
                sorter.push([place.file as i64, place.line.into(), centre, count]);
            }
        }
        let mut by_line = ZonesByLine::default();
        let mut rows = sorter.into_rows()?.peekable();
        while let Some([file, line, centre, mut count]) = rows.next().transpose()? {
            while let Some(Ok([.., more])) =
                rows.next_if(|row| row.as_ref().is_ok_and(|row| row[..3] == [file, line, centre]))
            {
                count += more;
            }
            let zone = match centre {
                NO_ZONE => Some(RanIn::NoZone),
                _ => new_positions[centre as usize].map(RanIn::Zone),
            };
            let Some(zone) = zone.filter(|_| count > 0) else { continue };
            let place = FileLine { file: file as usize, line: line as u32 };
            let zones = by_line.entry(place).or_default();
            zones.push((zone, count as u64));
            zones.sort_by_key(|&(_, count)| Reverse(count));
            zones.truncate(MAX_PARTS_OF_LINE);
        }
        Ok(by_line)
    }
}

#[test]
fn counts_that_were_spilled_apart_are_summed() {
    let place = FileLine { file: 0, line: 7 };
    let lines = (1..=4).map(|stack| (StackId(stack), place)).collect();
    let mut zones = SampleZones::default();
    zones.add(StackId(1), None, -1);
    for turn in 0..60 {
        zones.add(StackId(turn % 5 + 1), (turn % 3 != 0).then_some(0), 1);
    }
    let by_line = zones.by_line(&lines, &[Some(9)]).unwrap();
    assert_eq!(by_line[&place], [(RanIn::Zone(9), 32), (RanIn::NoZone, 15)]);
}
