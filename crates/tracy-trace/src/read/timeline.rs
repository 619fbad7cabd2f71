//! Nested zones, walked without recursion so that depth cannot overflow the stack.

use std::io::Read;

use super::Visitor;
use super::parts::{Step, Walk, obey};
use crate::LocationId;
use crate::codec::Io;
use crate::records::{GpuZoneEnd, GpuZoneStart, ZoneEnd, ZoneStart};

/// Bounds the memory that readers spend on open zones.
const DEEPEST: usize = 1 << 24;
const START_BYTES: usize = 18;
const END_BYTES: usize = 8;

/// How many zones are still to start on each level that is open.
struct Levels {
    innermost: u32,
    outer: Vec<u32>,
}

impl<R: Read, V: Visitor> Walk<'_, R, V> {
    pub fn timeline(&mut self, top_level: u32) -> Step {
        let mut levels = Levels { innermost: top_level, outer: Vec::new() };
        loop {
            self.zones_within_block(&mut levels)?;
            if levels.innermost == 0 {
                let Some(outer) = levels.outer.pop() else { return Ok(()) };
                levels.innermost = outer;
                let end = self.field::<ZoneEnd>()?;
                obey(self.visitor.zone_end(end))?;
                continue;
            }
            let zone = self.field::<ZoneStart>()?;
            if !self.locations.contains(&zone.location.0.into()) {
                return self.damaged(format!(
                    "a zone names the unknown source location {}",
                    zone.location.0
                ));
            } else if u64::from(zone.extra) >= self.zone_extras {
                return self.damaged(format!("a zone names the unknown detail row {}", zone.extra));
            } else if levels.outer.len() >= DEEPEST {
                return self.damaged(format!("zones are nested more than {DEEPEST} deep"));
            }
            self.zones_seen += 1;
            levels.outer.push(levels.innermost - 1);
            levels.innermost = zone.children;
            obey(self.visitor.zone_start(zone))?;
        }
    }

    /// The hot loop. It leaves block borders and anything doubtful to [`Self::timeline`].
    #[inline(never)]
    fn zones_within_block(&mut self, levels: &mut Levels) -> Step {
        let mut time = self.input.clocks().cpu;
        let (mut left, mut seen) = (levels.innermost, 0);
        let (locations, extras) = (self.locations.clone(), self.zone_extras);
        let mut bytes = self.input.buffered();
        while let Some(next) = bytes.first_chunk::<{ START_BYTES + END_BYTES }>() {
            if left == 0 {
                let Some(outer) = levels.outer.pop() else { break };
                left = outer;
                time = time.wrapping_add(i64::from_le_bytes(at(next, 0)));
                obey(self.visitor.zone_end(ZoneEnd { time }))?;
                bytes = &bytes[END_BYTES..];
                continue;
            }
            let zone = ZoneStart {
                location: LocationId(i16::from_le_bytes(at(next, 0))),
                time: time.wrapping_add(i64::from_le_bytes(at(next, 2))),
                extra: u32::from_le_bytes(at(next, 10)),
                children: u32::from_le_bytes(at(next, 14)),
            };
            if !locations.contains(&zone.location.0.into()) || u64::from(zone.extra) >= extras {
                break;
            }
            left -= 1;
            seen += 1;
            if zone.children == 0 {
                time = zone.time.wrapping_add(i64::from_le_bytes(at(next, START_BYTES)));
                obey(self.visitor.leaf_zone(zone, ZoneEnd { time }))?;
                bytes = &bytes[START_BYTES + END_BYTES..];
            } else {
                levels.outer.push(left);
                (left, time) = (zone.children, zone.time);
                obey(self.visitor.zone_start(zone))?;
                bytes = &bytes[START_BYTES..];
            }
        }
        let used = self.input.buffered().len() - bytes.len();
        self.input.consume(used);
        self.input.clocks().cpu = time;
        self.zones_seen += seen;
        levels.innermost = left;
        Ok(())
    }

    pub fn gpu_timeline(&mut self, top_level: u64) -> Step {
        let mut levels = vec![top_level];
        while let Some(left) = levels.last_mut() {
            if *left == 0 {
                levels.pop();
                if !levels.is_empty() {
                    self.row::<GpuZoneEnd>()?;
                }
                continue;
            }
            *left -= 1;
            if levels.len() > DEEPEST {
                return self.damaged(format!("GPU zones are nested more than {DEEPEST} deep"));
            }
            levels.push(self.row_with(|zone: &GpuZoneStart| zone.children)?);
        }
        Ok(())
    }
}

#[inline(always)]
fn at<const N: usize>(bytes: &[u8; START_BYTES + END_BYTES], offset: usize) -> [u8; N] {
    bytes[offset..].first_chunk().copied().unwrap_or([0; N])
}
