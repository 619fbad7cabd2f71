//! The loop that nearly all events of a large recording go through.

use tracy_builder::MAX_TIME;

use super::context::Context;
use crate::wire::Events;
use crate::wire::event::{Site, StackSource, Time, ZoneEvent};

/// Takes zones of the current thread until an event needs more care. `follow` sees each that was taken.
#[inline(always)]
pub fn take(context: &mut Context, events: &mut Events, mut follow: impl FnMut(ZoneEvent)) {
    let Context { builder, clock, staged, current, staged_by_thread, .. } = context;
    let Some(thread) = *current else { return };
    // Local copies can stay in registers.
    let old_clock = *clock;
    let mut ticks = clock.queues.thread;
    let mut tag = staged_by_thread[thread.index()].zone_id;
    builder.with_plain_zones(
        thread,
        #[inline(always)]
        |zones| {
            events.take_plain_zones(
                #[inline(always)]
                |event| {
                    let (ZoneEvent::Begin {
                        time: Time::Thread(pause),
                        stack: StackSource::None,
                        ..
                    }
                    | ZoneEvent::End { time: Time::Thread(pause) }) = event
                    else {
                        let ZoneEvent::Id(id) = event else { return false };
                        tag = id;
                        follow(event);
                        return true;
                    };
                    let now = ticks.wrapping_add(pause);
                    let time = old_clock.nanoseconds(now);
                    let is_taken = match event {
                        ZoneEvent::Begin { site: Site::Address(address), .. } => {
                            zones.begin_declared(tag, time, address)
                        }
                        ZoneEvent::Begin { .. } => {
                            let is_taken = staged
                                .location
                                .as_ref()
                                .is_some_and(|at| zones.begin(tag, time, at));
                            if is_taken {
                                staged.location = None;
                            }
                            is_taken
                        }
                        _ => zones.end(tag, time),
                    };
                    if is_taken {
                        ticks = now;
                        tag = 0;
                        follow(event);
                    }
                    is_taken
                },
            );
        },
    );
    staged_by_thread[thread.index()].zone_id = tag;
    if ticks != clock.queues.thread {
        clock.queues.thread = ticks;
        clock.last = clock.nanoseconds(ticks).clamp(0, MAX_TIME);
    }
}
