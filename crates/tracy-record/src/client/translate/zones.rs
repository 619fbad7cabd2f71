//! Zones and sections.

use tracy_builder::ZoneRef;

use super::context::Context;
use crate::wire::event::{SectionEvent, StackSource, ZoneEvent};

#[inline(never)]
pub fn take_zone(context: &mut Context, event: ZoneEvent) {
    match event {
        ZoneEvent::Id(id) => context.staged_for_current_thread().1.zone_id = id,
        ZoneEvent::Begin { time, site, stack } => {
            let time = context.clock.advance(time);
            let zone = current_zone(context);
            let location = context.location(site);
            context.builder.zone_begin(zone, time, &location);
            if stack != StackSource::None {
                let stack = context.take_stack(stack);
                context.builder.set_zone_stack(zone, stack);
            }
        }
        ZoneEvent::End { time } => {
            let time = context.clock.advance(time);
            let zone = current_zone(context);
            context.builder.zone_end(zone, time);
        }
        ZoneEvent::Text => {
            let zone = current_zone(context);
            context.builder.add_zone_text(zone, &context.staged.text);
        }
        ZoneEvent::Name => {
            let zone = current_zone(context);
            context.builder.set_zone_name(zone, &context.staged.text);
        }
        ZoneEvent::Color(color) => {
            let zone = current_zone(context);
            context.builder.set_zone_color(zone, color);
        }
        ZoneEvent::Value(value) => add_value(context, value),
    }
}

/// The zone that the current event is about.
#[inline(always)]
fn current_zone(context: &mut Context) -> ZoneRef {
    let (thread, staged) = context.staged_for_current_thread();
    thread.zone_tagged(std::mem::take(&mut staged.zone_id))
}

fn add_value(context: &mut Context, value: u64) {
    let text = if context.welcome.dialect.hex_values {
        format!("{value} [{value:#x}]")
    } else {
        value.to_string()
    };
    let zone = current_zone(context);
    context.builder.add_zone_text(zone, text.as_bytes());
}

pub fn take_section(context: &mut Context, event: SectionEvent) {
    let Context { builder, clock, staged, .. } = context;
    match event {
        SectionEvent::Enter { time, id, category } => {
            let text = builder.text(&staged.text);
            builder.section_enter(id, clock.advance(time), category, text);
        }
        SectionEvent::Leave { time, id } => builder.section_leave(id, clock.advance(time)),
        SectionEvent::NameCategory(category) => {
            let name = builder.name(&staged.text);
            builder.set_section_category_name(category, name);
        }
    }
}
