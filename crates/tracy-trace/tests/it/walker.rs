use tracy_trace::records::ZoneEnd;
use tracy_trace::{Record, ZoneKind, ZoneWalker};

use crate::sample;

#[test]
fn each_end_closes_the_innermost_zone() {
    let shape = [(true, 1), (true, 2), (false, 3), (true, 4), (false, 6), (false, 8), (true, 9)];
    let mut walker = ZoneWalker::default();
    let mut zones = Vec::new();
    for record in sample::records(&shape) {
        let Some(zone) = walker.observe(&record) else { continue };
        let is_gpu = matches!(zone.payload, ZoneKind::Gpu { .. });
        zones.push((is_gpu, walker.open_zones().len(), zone.start, zone.end, zone.is_timed()));
    }
    let expected = [
        // The sample's own zones come first, and its GPU zones last.
        (false, 1, 110, 150, true),
        (false, 0, 100, 200, true),
        (false, 0, 220, 230, true),
        (false, 1, 2, 3, true),
        (false, 1, 4, 6, true),
        (false, 0, 1, 8, true),
        (false, 0, 9, -1, false),
        (true, 1, -1, 730, false),
        (true, 0, 700, 800, true),
    ];
    assert_eq!(zones, expected);
    assert_eq!(walker.observe(&Record::from(ZoneEnd { time: 10 })), None);
}
