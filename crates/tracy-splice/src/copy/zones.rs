//! CPU zones. Those outside the range are passed over here, so that their names and texts are not even read.

use tracy_builder::ThreadHandle;
use tracy_trace::records::ZoneStart;
use tracy_trace::{Record, StackId, StringId, Table};

use super::context::Context;

#[derive(Default)]
pub struct Zones {
    extras: Table<4>,
    /// The open zones that began before the range, until the thread reaches it.
    early: Vec<ZoneStart>,
    /// How many open zones the builder has.
    depth: u32,
    /// How many began after the range.
    late: u32,
}

impl Zones {
    pub fn take(&mut self, record: &Record) {
        if let Record::ZoneExtra(extra) = record {
            self.extras
                .push([extra.stack.0, extra.text.0, extra.name.0, extra.color].map(i64::from));
        }
    }

    #[inline(always)]
    pub fn start(&mut self, context: &mut Context, zone: ZoneStart) {
        let range = &context.role.range;
        if self.late > 0 || zone.time >= range.end {
            self.late += 1;
        } else if zone.time < range.start && self.depth == 0 {
            self.early.push(zone);
        } else {
            self.begin_early(context);
            self.begin(context, zone);
        }
    }

    #[inline(always)]
    pub fn end(&mut self, context: &mut Context, time: i64) {
        if self.late > 0 {
            self.late -= 1;
            return;
        }
        if self.depth == 0 && (0..=context.role.range.start).contains(&time) {
            self.early.pop();
            return;
        }
        self.begin_early(context);
        self.depth -= 1;
        let is_at_edge = time == context.role.range.end;
        let time = if is_at_edge { self.true_time(context, time, |cut| cut > time) } else { time };
        if let Some(((_, thread), time)) = context.current.zip(context.end_time(time)) {
            context.builder.zone_end(thread, time);
        }
    }

    #[inline(always)]
    fn begin_early(&mut self, context: &mut Context) {
        if !self.early.is_empty() {
            for zone in std::mem::take(&mut self.early) {
                self.begin(context, zone);
            }
        }
    }

    #[inline(always)]
    fn begin(&mut self, context: &mut Context, zone: ZoneStart) {
        let Some((_, thread)) = context.current else { return };
        let is_at_edge = zone.time == context.role.range.start;
        let time = if is_at_edge {
            self.true_time(context, zone.time, |cut| cut < zone.time)
        } else {
            zone.time
        };
        let time = context.time(time);
        self.depth += 1;
        if zone.extra == 0 {
            let location = context.location(zone.location);
            context.builder.zone_begin(thread, time, &location);
        } else {
            self.begin_with_details(context, thread, ZoneStart { time, ..zone });
        }
    }

    /// For an edge at which the input was cut already.
    #[cold]
    fn true_time(&self, context: &Context, time: i64, is_this_edge: impl Fn(i64) -> bool) -> i64 {
        let is_old_edge =
            context.input.survey.part.is_some_and(|part| [part.from, part.to].contains(&time));
        let thread = context.current.map(|(id, _)| id);
        let mut cuts = context.role.cuts.iter().filter(|_| is_old_edge);
        let cut = cuts.find(|cut| {
            Some(cut.thread) == thread && cut.depth == self.depth && is_this_edge(cut.time)
        });
        cut.map_or(time, |cut| cut.time)
    }

    #[inline(never)]
    fn begin_with_details(&self, context: &mut Context, thread: ThreadHandle, zone: ZoneStart) {
        let row = self.extras.get(zone.extra.into()).unwrap_or_default();
        let [stack, text, name, color] = row.map(|column| column as u32);
        let names = &context.input.survey.names;
        let mut name = names.text(StringId(name));
        let unfolded = name.as_ref().and_then(|name| {
            context.locations.unfolded(zone.location, name, names, context.builder)
        });
        name.take_if(|_| unfolded.is_some());
        let location = unfolded.unwrap_or_else(|| context.location(zone.location));
        let stack = context.stack(StackId(stack));

        let builder = &mut *context.builder;
        builder.zone_begin(thread, zone.time, &location);
        if let Some(name) = name {
            builder.set_zone_name(thread, name.as_bytes());
        }
        if let Some(text) = names.text(StringId(text)) {
            builder.add_zone_text(thread, text.as_bytes());
        }
        if color != 0 {
            builder.set_zone_color(thread, color);
        }
        if !stack.is_none() {
            builder.set_zone_stack(thread, stack);
        }
    }
}
