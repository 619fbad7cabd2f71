//! Decodes nested zones, without recursion so that depth cannot overflow the stack.
//!
//! Only a zone's count of children says whether the next bytes are a start or an end, so this keeps those
//! counts and nothing else. Pairing a start with its end is the job of [`ZoneWalker`](crate::ZoneWalker).

use std::io::Read;
use std::ops::Range;

use super::rows::{ReadResult, RowReader, check_flow};
use crate::codec::Io;
use crate::records::{GpuZoneEnd, GpuZoneStart, ZoneEnd, ZoneStart};
use crate::{LocationId, Visitor};

/// Bounds the memory that readers spend on open zones.
const MAX_DEPTH: usize = 1 << 24;
const START_BYTES: usize = 18;
const END_BYTES: usize = 8;

/// Reads the CPU zones of one thread after another.
pub struct TimelineReader {
    /// The location ids that the file declares.
    locations: Range<i32>,
    /// How many zone extras the file has.
    extras: u64,
    zone_count: u64,
    /// How many zones are still to start on the innermost open level.
    remaining: u32,
    /// The same for the levels around it.
    outer_remaining: Vec<u32>,
}

impl TimelineReader {
    pub fn new(locations: Range<i32>, extras: u64) -> Self {
        Self { locations, extras, zone_count: 0, remaining: 0, outer_remaining: Vec::new() }
    }

    /// How many zones were read so far.
    pub fn zone_count(&self) -> u64 {
        self.zone_count
    }

    pub fn read(
        &mut self,
        reader: &mut RowReader<impl Read, impl Visitor>,
        top_level: u32,
    ) -> ReadResult {
        self.remaining = top_level;
        loop {
            self.read_within_block(reader)?;
            if self.remaining > 0 {
                self.read_start(reader)?;
                continue;
            }
            let Some(outer) = self.outer_remaining.pop() else { return Ok(()) };
            self.remaining = outer;
            let end = reader.field::<ZoneEnd>()?;
            check_flow(reader.visitor.zone_end(end))?;
        }
    }

    fn read_start(&mut self, reader: &mut RowReader<impl Read, impl Visitor>) -> ReadResult {
        let zone = reader.field::<ZoneStart>()?;
        let location = zone.location.0;
        if !self.locations.contains(&location.into()) {
            return reader.damaged(format!("a zone names the unknown source location {location}"));
        }
        if u64::from(zone.extra) >= self.extras {
            return reader.damaged(format!("a zone names the unknown detail row {}", zone.extra));
        }
        if self.outer_remaining.len() >= MAX_DEPTH {
            return reader.damaged(format!("zones are nested more than {MAX_DEPTH} deep"));
        }
        self.zone_count += 1;
        self.outer_remaining.push(self.remaining - 1);
        self.remaining = zone.children;
        check_flow(reader.visitor.zone_start(zone))
    }

    /// The hot loop. It leaves block borders and invalid zones to [`Self::read`], and works on local copies
    /// so that they stay in registers.
    #[inline(never)]
    fn read_within_block(&mut self, reader: &mut RowReader<impl Read, impl Visitor>) -> ReadResult {
        let mut time = reader.input.clocks().cpu;
        let mut remaining = self.remaining;
        let mut zone_count = 0;
        let locations = self.locations.clone();
        let extras = self.extras;
        let mut bytes = reader.input.buffered();
        while let Some(next) = bytes.first_chunk::<{ START_BYTES + END_BYTES }>() {
            if remaining == 0 {
                let Some(outer) = self.outer_remaining.pop() else { break };
                remaining = outer;
                time = time.wrapping_add(i64::from_le_bytes(bytes_at(next, 0)));
                check_flow(reader.visitor.zone_end(ZoneEnd { time }))?;
                bytes = &bytes[END_BYTES..];
                continue;
            }
            let zone = ZoneStart {
                location: LocationId(i16::from_le_bytes(bytes_at(next, 0))),
                time: time.wrapping_add(i64::from_le_bytes(bytes_at(next, 2))),
                extra: u32::from_le_bytes(bytes_at(next, 10)),
                children: u32::from_le_bytes(bytes_at(next, 14)),
            };
            if !locations.contains(&zone.location.0.into()) || u64::from(zone.extra) >= extras {
                break;
            }
            remaining -= 1;
            zone_count += 1;
            if zone.children == 0 {
                time = zone.time.wrapping_add(i64::from_le_bytes(bytes_at(next, START_BYTES)));
                check_flow(reader.visitor.leaf_zone(zone, ZoneEnd { time }))?;
                bytes = &bytes[START_BYTES + END_BYTES..];
            } else {
                self.outer_remaining.push(remaining);
                remaining = zone.children;
                time = zone.time;
                check_flow(reader.visitor.zone_start(zone))?;
                bytes = &bytes[START_BYTES..];
            }
        }
        let used = reader.input.buffered().len() - bytes.len();
        reader.input.consume(used);
        reader.input.clocks().cpu = time;
        self.zone_count += zone_count;
        self.remaining = remaining;
        Ok(())
    }
}

pub fn read_gpu_timeline(
    reader: &mut RowReader<impl Read, impl Visitor>,
    top_level: u64,
) -> ReadResult {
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

#[inline(always)]
fn bytes_at<const N: usize>(bytes: &[u8; START_BYTES + END_BYTES], offset: usize) -> [u8; N] {
    bytes[offset..].first_chunk().copied().unwrap_or([0; N])
}
