//! Sums and logs the zones that need no care, which are nearly all of a large trace.
//!
//! It does what [`Accumulator`] and [`ZoneLog`] do with single edges, in half the time: both share one loop, one
//! stack and their checks, and their state stays in registers. At anything unusual it hands its open zones over to
//! them and stops.

use tracy_trace::records::ZoneStart;
use tracy_trace::{ZoneEdge, ZoneRun};

use super::costs::{Accumulator, OpenSum, PlainSums};
use super::zone_log::{OpenEdge, PlainLog, ZoneLog};

const MAX_DEPTH: usize = 32;

/// Room for the open zones, which would cost too much to clear for each run.
#[derive(Default)]
pub struct PlainZones(Box<[Open; MAX_DEPTH]>);

#[derive(Clone, Copy, Default)]
struct Open {
    zone: ZoneStart,
    sum: OpenSum,
    edge: OpenEdge,
}

impl PlainZones {
    /// Returns false if it cannot take any of this run.
    #[inline(never)]
    pub fn take(&mut self, run: &mut ZoneRun, sums: &mut Accumulator, log: &mut ZoneLog) -> bool {
        let Some((mut sums, mut log)) = PlainSums::new(sums).zip(PlainLog::new(log, run.time()))
        else {
            return false;
        };
        let stack = &mut *self.0;
        let mut depth = 0usize;
        run.take_while(
            #[inline(always)]
            |edge, before| match edge {
                ZoneEdge::Leaf(zone, end) => {
                    let pause = between(before, zone.time);
                    let duration = between(zone.time, end.time);
                    if !log.fits(pause | duration)
                        || log.is_long(duration)
                        || !sums.leaf(zone.location, duration)
                    {
                        return false;
                    }
                    let open = log.start(zone, pause);
                    log.end(open, duration);
                    true
                }
                ZoneEdge::Start(zone) => {
                    let pause = between(before, zone.time);
                    let Some(open) = stack.get_mut(depth).filter(|_| log.fits(pause)) else {
                        return false;
                    };
                    open.zone = zone;
                    open.sum = sums.start(zone.location);
                    open.edge = log.start(zone, pause);
                    depth += 1;
                    true
                }
                ZoneEdge::End(end) => {
                    let Some(open) = stack.get(depth.wrapping_sub(1)) else { return false };
                    let pause = between(before, end.time);
                    let duration = between(open.zone.time, end.time);
                    if !log.fits(pause)
                        || log.is_long(duration)
                        || !sums.end(open.zone.location, duration, open.sum)
                    {
                        return false;
                    }
                    log.end(open.edge, pause);
                    depth -= 1;
                    true
                }
            },
        );
        for open in &stack[..depth] {
            sums.leave_open(open.zone, open.sum);
            log.leave_open(open.zone, open.edge);
        }
        sums.finish(run.time());
        log.finish(run.time());
        true
    }
}

#[inline(always)]
fn between(earlier: i64, later: i64) -> u64 {
    later.wrapping_sub(earlier) as u64
}
