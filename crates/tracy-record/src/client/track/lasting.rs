//! The other events that say something about later times: plots, sections, app info and the machine.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tracy_builder::ContextSwitch;

use crate::client::follow::keep_latest;
use crate::wire::event::{Event, FrameEvent, LogEvent, PlotEvent, SectionEvent, SystemEvent};
use crate::wire::stored::StoredEvents;

/// A program that keeps making new ones must not fill the memory.
const MAX_PLOTS: usize = 4096;
const MAX_SECTIONS: usize = 4096;
const MAX_FIXED_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Lasting {
    /// App info and the CPUs.
    fixed: StoredEvents,
    /// By the address of the name.
    plots: FxHashMap<u64, Plot>,
    /// By id: one that goes on, or the end of one whose start another thread has yet to send.
    sections: FxHashMap<u32, (i64, StoredEvents)>,
    category_names: BTreeMap<u16, Box<[u8]>>,
    /// By CPU.
    switches: BTreeMap<u8, SystemEvent>,
    /// By display.
    vsyncs: BTreeMap<u32, FrameEvent<'static>>,
    /// Those of an image that is still to come.
    pixels: Vec<u8>,
}

#[derive(Default)]
struct Plot {
    style: Option<PlotEvent>,
    point: Option<PlotEvent>,
    point_ticks: i64,
}

impl Lasting {
    /// `text` is the one that came last.
    pub fn take(&mut self, event: Event, ticks: i64, text: &[u8]) {
        let has_room = self.fixed.byte_count() < MAX_FIXED_BYTES;
        match event {
            Event::Log(LogEvent::AppInfo) if has_room => {
                self.fixed.extend([Event::Text(text), event])
            }
            Event::System(SystemEvent::Cpu(_)) if has_room => self.fixed.push(event),
            Event::Plot(style @ PlotEvent::Style { name, .. }) => {
                self.plots.entry(name).or_default().style = Some(style)
            }
            Event::Plot(point @ PlotEvent::Point { name, value, .. }) if value.is_finite() => {
                let plot = self.plots.entry(name).or_default();
                if plot.point.is_none() || ticks >= plot.point_ticks {
                    plot.point = Some(point);
                    plot.point_ticks = ticks;
                }
            }
            Event::Section(SectionEvent::Enter { id, .. } | SectionEvent::Leave { id, .. }) => {
                let is_first_edge = self.sections.remove(&id).is_none();
                if is_first_edge {
                    let mut events = StoredEvents::default();
                    events.extend([Event::Text(text), event]);
                    self.sections.insert(id, (ticks, events));
                }
            }
            Event::Section(SectionEvent::NameCategory(category)) => {
                _ = self.category_names.insert(category, text.into())
            }
            Event::System(SystemEvent::Switch { time, switch }) => {
                let switch = ContextSwitch { old_thread: 0, ..switch };
                self.switches.insert(switch.cpu, SystemEvent::Switch { time, switch });
            }
            Event::Frame(FrameEvent::Vsync { time, display }) => {
                _ = self.vsyncs.insert(display, FrameEvent::Vsync { time, display })
            }
            Event::Frame(FrameEvent::Pixels(pixels)) => pixels.clone_into(&mut self.pixels),
            Event::Frame(FrameEvent::Image { .. }) => self.pixels.clear(),
            _ => {}
        }
    }

    pub fn write(&mut self, events: &mut StoredEvents) {
        keep_latest(&mut self.plots, MAX_PLOTS, |plot| plot.point_ticks);
        keep_latest(&mut self.sections, MAX_SECTIONS, |section| section.0);
        events.append(&self.fixed);
        events.extend(
            self.plots
                .values()
                .flat_map(|plot| [plot.style, plot.point])
                .flatten()
                .map(Event::Plot),
        );
        self.sections.values().for_each(|(_, section)| events.append(section));
        for (&category, name) in &self.category_names {
            events
                .extend([Event::Text(name), Event::Section(SectionEvent::NameCategory(category))]);
        }
        events.extend(self.switches.values().copied().map(Event::System));
        events.extend(self.vsyncs.values().copied().map(Event::Frame));
        if !self.pixels.is_empty() {
            events.push(Event::Frame(FrameEvent::Pixels(&self.pixels)));
        }
    }
}
