//! Every GPU zone that has its times, kept in a temporary file for the timeline.

use std::io;
use std::ops::Range;

use tracy_trace::{LocationId, Names, Record, Table, Zone, ZoneWalker};

use super::window::Window;

#[derive(Default)]
pub struct GpuLog {
    /// A start, an end, a depth and a location in each row.
    zones: Table<4>,
    pub timelines: Vec<GpuTimeline>,
    walker: ZoneWalker<()>,
    context_count: u64,
    context_name: String,
}

pub struct GpuTimeline {
    pub name: String,
    /// Positions in the log, in the order of the zones' ends.
    pub rows: Range<u64>,
}

impl GpuLog {
    pub fn observe(&mut self, record: &Record, names: &Names, window: &Window) {
        match record {
            Record::GpuContext(context) => {
                self.context_count += 1;
                let name = names.text(context.name);
                self.context_name =
                    name.map_or_else(|| format!("GPU {}", self.context_count), String::from);
            }
            Record::GpuTimeline(timeline) => {
                let name = match timeline.thread {
                    0 => self.context_name.clone(),
                    thread => format!("{}, from {}", self.context_name, names.thread(thread)),
                };
                self.timelines
                    .push(GpuTimeline { name, rows: self.zones.count()..self.zones.count() });
            }
            Record::GpuZoneStart(zone) => self.walker.start(zone.location, zone.gpu_time, ()),
            Record::GpuZoneEnd(end) => {
                if let Some(zone) = self.walker.end(end.gpu_time).filter(Zone::is_timed)
                    && let Some((start, end)) = window.clip(zone.start, zone.end)
                    && let Some(timeline) = self.timelines.last_mut()
                {
                    let depth = self.walker.open_zones().len() as i64;
                    self.zones.push([start, end, depth, zone.location.0.into()]);
                    timeline.rows.end += 1;
                }
            }
            _ => {}
        }
    }

    /// Its payload is its depth.
    pub fn get(&self, row: u64) -> io::Result<Zone<u32>> {
        let [start, end, depth, location] = self.zones.get(row)?;
        Ok(Zone { location: LocationId(location as i16), start, end, payload: depth as u32 })
    }
}
