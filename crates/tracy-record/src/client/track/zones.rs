//! The open zones, as events.

use super::stacks::{Stack, Stacks};
use crate::client::follow::{Follower, OpenZone, OpenZones, Runner};
use crate::wire::event::{Event, StackEvent, StackSource, SystemEvent, Time, ZoneEvent};
use crate::wire::stored::StoredEvents;

/// As much as a trace keeps of a zone's text.
const MAX_DETAIL_BYTES: usize = 1 << 20;

/// Call this before the follower takes the event.
#[inline(always)]
pub fn add_details(follower: &mut Follower, event: ZoneEvent) {
    if !matches!(event, ZoneEvent::Text | ZoneEvent::Color(_) | ZoneEvent::Value(_)) {
        return;
    }
    let tag = follower.zones.current.next_tag;
    let details = follower.zones.current.details();
    if let Some(details) = details.filter(|details| details.events.byte_count() < MAX_DETAIL_BYTES)
    {
        details
            .events
            .extend(matches!(event, ZoneEvent::Text).then_some(Event::Text(&follower.text)));
        details.events.extend([ZoneEvent::Id(tag), event].map(Event::Zone));
    }
}

/// For the zone that has just begun.
pub fn set_stack(zones: &mut OpenZones, stack: Option<Stack>) {
    if let Some((zone, stack)) = zones.current.open_mut().last_mut().zip(stack) {
        zone.details.get_or_insert_default().stack.append(&stack);
    }
}

/// Ends with the thread that the events come from.
pub fn write(zones: &mut OpenZones, stacks: &Stacks, events: &mut StoredEvents) {
    let current_thread = zones.current_thread;
    let running = zones.fibers.clone();
    let mut timelines = zones.timelines_mut();
    let mut staged = stacks.staged().clone();
    let mut enter_last = Vec::new();
    for (runner, timeline) in &mut timelines {
        let (thread, fiber) = match *runner {
            Runner::Thread(thread) => (thread, None),
            Runner::Fiber(name) => (timeline.host, Some(name)),
        };
        let enter = |name, ticks| {
            Event::System(SystemEvent::EnterFiber {
                time: Time::Absolute(ticks),
                thread,
                name,
                group: timeline.group,
            })
        };
        let run = running.get(&thread).filter(|run| Some(run.name) == fiber);
        let ticks = run.map_or(timeline.latest, |run| run.since);
        events.push(Event::Thread(thread));
        events.extend(fiber.map(|name| enter(name, ticks)));
        timeline.open().iter().for_each(|zone| write_zone(zone, events));
        write_stack(staged.remove(runner).as_deref(), events);
        if timeline.next_tag != 0 {
            events.push(Event::Zone(ZoneEvent::Id(timeline.next_tag)));
        }
        events.extend(fiber.map(|_| {
            Event::System(SystemEvent::LeaveFiber { time: Time::Absolute(ticks), thread })
        }));
        enter_last.extend(run.map(|run| enter(run.name, run.since)));
    }
    for (runner, stack) in staged {
        if let Runner::Thread(thread) = runner {
            events.push(Event::Thread(thread));
            write_stack(Some(&stack), events);
        }
    }
    events.extend(enter_last);
    events.push(Event::Thread(current_thread));
}

fn write_stack(stack: Option<&StoredEvents>, events: &mut StoredEvents) {
    if let Some(stack) = stack {
        events.append(stack);
        events.push(Event::Stack(StackEvent::ForThread));
    }
}

fn write_zone(zone: &OpenZone, events: &mut StoredEvents) {
    let tag = Event::Zone(ZoneEvent::Id(zone.tag));
    let stack =
        zone.details.as_ref().map(|details| &details.stack).filter(|stack| stack.byte_count() > 0);
    write_stack(stack, events);
    events.extend((zone.address == 0).then_some(Event::Location(&zone.payload)));
    let stack = if stack.is_some() { StackSource::Thread } else { StackSource::None };
    events.extend([
        tag,
        Event::Zone(ZoneEvent::Begin {
            time: Time::Absolute(zone.start),
            site: zone.site(),
            stack,
        }),
    ]);
    if let Some(details) = &zone.details {
        events.append(&details.events);
        if let Some(name) = &details.name {
            events.extend([Event::Text(name), tag, Event::Zone(ZoneEvent::Name)]);
        }
    }
}
