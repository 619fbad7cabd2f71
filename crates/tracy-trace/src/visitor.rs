//! The receiving end of a stream of records.

use std::ops::ControlFlow;

use crate::records::{Record, ZoneEnd, ZoneStart};
use crate::zone_run::{ZoneEdge, ZoneRun};

/// Receives a trace's records in file order.
pub trait Visitor {
    /// Takes the next record. `Break` ends the stream early and without an error.
    fn record(&mut self, record: Record) -> ControlFlow<()>;

    /// Takes a [`Record::ZoneStart`]. Zones are most of a trace, so they have methods that can be inlined.
    #[inline]
    fn zone_start(&mut self, zone: ZoneStart) -> ControlFlow<()> {
        self.record(zone.into())
    }

    /// Takes a [`Record::ZoneEnd`].
    #[inline]
    fn zone_end(&mut self, end: ZoneEnd) -> ControlFlow<()> {
        self.record(end.into())
    }

    /// Takes as many of a thread's next zones as it likes. The edge after those comes by itself.
    #[inline(never)]
    fn zones(&mut self, run: &mut ZoneRun) -> ControlFlow<()> {
        visit_each(self, run)
    }
}

/// Hands a run's edges to the methods for single ones.
#[inline(always)]
pub fn visit_each(visitor: &mut (impl Visitor + ?Sized), run: &mut ZoneRun) -> ControlFlow<()> {
    let mut flow = ControlFlow::Continue(());
    run.take_while(
        #[inline(always)]
        |edge, _| {
            if let ZoneEdge::Start(zone) | ZoneEdge::Leaf(zone, _) = edge {
                flow = visitor.zone_start(zone);
            }
            if let ZoneEdge::End(end) | ZoneEdge::Leaf(_, end) = edge
                && flow.is_continue()
            {
                flow = visitor.zone_end(end);
            }
            flow.is_continue()
        },
    );
    flow
}
