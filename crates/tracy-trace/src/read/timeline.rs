//! Decodes nested zones, without recursion so that depth cannot overflow the stack.
//!
//! It keeps only the counts of children. Pairing a start with its end is the job of [`ZoneWalker`](crate::ZoneWalker).

use std::ops::Range;

use super::rows::{ReadResult, RowReader, check_flow};
use crate::codec::Io;
use crate::records::{GpuZoneEnd, GpuZoneStart, ZoneEnd, ZoneStart};
use crate::zone_run::{Nesting, ZoneRun};

/// Bounds the memory that readers spend on open zones.
const MAX_DEPTH: usize = 1 << 24;

/// Reads the CPU zones of one thread after another.
pub struct TimelineReader(Nesting);

impl TimelineReader {
    pub fn new(locations: Range<i32>, extras: u64) -> Self {
        Self(Nesting {
            locations,
            extras,
            zone_count: 0,
            remaining: 0,
            outer_remaining: Vec::new(),
        })
    }

    /// How many zones were read so far.
    pub fn zone_count(&self) -> u64 {
        self.0.zone_count
    }

    pub fn read(&mut self, reader: &mut RowReader, top_level: u32) -> ReadResult {
        self.0.remaining = top_level;
        loop {
            self.offer_run(reader)?;
            // What ended the run: a block's border, an invalid zone, or an edge that the visitor wants by itself.
            if self.0.remaining > 0 {
                self.read_start(reader)?;
                continue;
            }
            let Some(outer) = self.0.outer_remaining.pop() else { return Ok(()) };
            self.0.remaining = outer;
            let end = reader.field::<ZoneEnd>()?;
            check_flow(reader.visitor.zone_end(end))?;
        }
    }

    fn offer_run(&mut self, reader: &mut RowReader) -> ReadResult {
        let time = reader.input.clocks().cpu;
        let bytes = reader.input.buffered();
        let mut run = ZoneRun { bytes, time, nesting: &mut self.0 };
        let flow = reader.visitor.zones(&mut run);
        let used = bytes.len() - run.bytes.len();
        reader.input.clocks().cpu = run.time;
        reader.input.consume(used);
        check_flow(flow)
    }

    fn read_start(&mut self, reader: &mut RowReader) -> ReadResult {
        let nesting = &mut self.0;
        let zone = reader.field::<ZoneStart>()?;
        let location = zone.location.0;
        if !nesting.locations.contains(&location.into()) {
            return reader.damaged(format!("a zone names the unknown source location {location}"));
        }
        if u64::from(zone.extra) >= nesting.extras {
            return reader.damaged(format!("a zone names the unknown detail row {}", zone.extra));
        }
        if nesting.outer_remaining.len() >= MAX_DEPTH {
            return reader.damaged(format!("zones are nested more than {MAX_DEPTH} deep"));
        }
        nesting.zone_count += 1;
        nesting.outer_remaining.push(nesting.remaining - 1);
        nesting.remaining = zone.children;
        check_flow(reader.visitor.zone_start(zone))
    }
}

pub fn read_gpu_timeline(reader: &mut RowReader, top_level: u64) -> ReadResult {
    let mut levels = vec![top_level];
    while let Some(remaining) = levels.last_mut() {
        if *remaining == 0 {
            levels.pop();
            if !levels.is_empty() {
                reader.row::<GpuZoneEnd>()?;
            }
            continue;
        }
        *remaining -= 1;
        if levels.len() > MAX_DEPTH {
            return reader.damaged(format!("GPU zones are nested more than {MAX_DEPTH} deep"));
        }
        levels.push(reader.row_with(|zone: &GpuZoneStart| zone.children)?);
    }
    Ok(())
}
