//! The ids of a file's source locations, and mending their counts.

use std::collections::HashSet;
use std::ops::Range;

use crate::layout::Layout;
use crate::records::Locations;
use crate::references::LocationId;

/// The ids that the file declares. Its tables may be longer than ids reach.
pub fn location_ids(all: &Locations) -> Range<i32> {
    let reached = |length: usize| length.min(1 << 15) as i32;
    -reached(all.dynamic.len())..reached(all.keys.len())
}

/// Lists every location that a GPU zone may use, if the file's version need not have.
///
/// Which are used is not known yet, so each that is missing gets a count of 0. Readers take the ids from
/// this list, and the counts only as room to reserve.
pub fn complete_gpu_counts(all: &mut Locations, layout: Layout) {
    if layout.counted_gpu_locations {
        return;
    }
    let listed: HashSet<LocationId> = all.gpu_zone_counts.iter().map(|&(id, _)| id).collect();
    let ids = location_ids(all).filter(|&id| id != 0).map(|id| LocationId(id as i16));
    all.gpu_zone_counts.extend(ids.filter(|id| !listed.contains(id)).map(|id| (id, 0)));
}
