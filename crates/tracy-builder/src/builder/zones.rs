//! CPU zones. A thread's zone events must come in the order in which they happened.

use super::state::Builder;
use crate::handles::{LocationHandle, StackHandle, ThreadHandle, ZoneRef};
use crate::parts::zones::{Details, PlainZones};

impl Builder {
    /// Opens a zone inside those that are open on its thread.
    pub fn zone_begin(&mut self, zone: impl Into<ZoneRef>, time: i64, location: &LocationHandle) {
        self.zones.begin(zone.into(), time, location, &mut self.locations);
    }

    /// Closes a zone, and any that are still open inside it.
    pub fn zone_end(&mut self, zone: impl Into<ZoneRef>, time: i64) {
        let Self { zones, locations, strings, faults, .. } = self;
        zones.end(zone.into(), time, locations, strings, faults);
    }

    /// Calls `take` with a faster way to begin and end a thread's zones, unless the thread needs care just now.
    #[inline(always)]
    pub fn with_plain_zones(&mut self, thread: ThreadHandle, take: impl FnOnce(&mut PlainZones)) {
        self.zones.with_plain(thread, &mut self.locations, take);
    }

    /// Ends every zone that is open, for a source that knows them to go on beyond the part.
    pub fn cut_open_zones(&mut self) {
        self.zones.cut_open(&mut self.locations, &mut self.strings);
    }

    /// Adds a line to an open zone's text.
    pub fn add_zone_text(&mut self, zone: impl Into<ZoneRef>, text: &[u8]) {
        self.change_zone(zone.into(), |details| details.add_text(text));
    }

    /// Gives an open zone a name in place of its location's.
    pub fn set_zone_name(&mut self, zone: impl Into<ZoneRef>, name: &[u8]) {
        self.change_zone(zone.into(), |details| details.name = Some(name.into()));
    }

    /// Gives an open zone a colour, as `0xBBGGRR`.
    pub fn set_zone_color(&mut self, zone: impl Into<ZoneRef>, color: u32) {
        self.change_zone(zone.into(), |details| details.color = color);
    }

    /// Gives an open zone the call stack that led to it.
    pub fn set_zone_stack(&mut self, zone: impl Into<ZoneRef>, stack: StackHandle) {
        self.change_zone(zone.into(), |details| details.stack = stack.id);
    }

    fn change_zone(&mut self, zone: ZoneRef, change: impl FnOnce(&mut Details)) {
        if let Some(details) = self.zones.details(zone, &mut self.faults) {
            change(details);
        }
    }
}
