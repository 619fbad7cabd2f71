//! Joins the zones with what comes later in a file and has only a thread and a time: samples, allocations, and
//! the spans in which threads ran.

use std::collections::hash_map::Entry;
use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tracy_trace::records::Thread;
use tracy_trace::{List, LocationId, Record, StackId, Table};

use super::centres::Positions;
use super::cursor::Cursor;
use super::schedule::{OffCpu, Schedule};
use super::window::{Selection, Window, overlap};
use super::zone_log::{LoggedZone, Track, ZoneLog};
use crate::model::Costs;

pub struct Join {
    pub log: ZoneLog,
    pub schedule: Schedule,
    /// The chosen ones.
    pub threads: Vec<LoggedThread>,
    /// Positions in `threads`.
    by_id: FxHashMap<u64, usize>,
    cursors: FxHashMap<u64, Cursor>,
    /// The thread whose zones are coming, if it is chosen.
    current: Option<u64>,
    /// The time and the stack of each sample that counts.
    samples: Table<2>,
}

pub struct LoggedThread {
    pub id: u64,
    pub track: Track,
    /// Positions in `Join::samples`. Those taken as it began to wait are among its samples too.
    waits: Range<u64>,
    samples: Range<u64>,
    sample_times: Range<i64>,
}

impl Join {
    pub fn new(log: ZoneLog) -> Box<Self> {
        Box::new(Self {
            log,
            schedule: Schedule::default(),
            threads: Vec::new(),
            by_id: FxHashMap::default(),
            cursors: FxHashMap::default(),
            current: None,
            samples: Table::default(),
        })
    }

    pub fn begin_thread(&mut self, thread: &Thread, selection: Selection) {
        self.current = (selection == Selection::Included).then_some(thread.id);
        // Each thread's samples come together, so the one before needs its cursor no more.
        self.cursors.clear();
        if thread.fiber {
            self.schedule.note_fiber(thread.id);
        }
    }

    pub fn observe(&mut self, record: &Record) {
        match record {
            // This list follows a thread's zones, and its samples follow the list.
            Record::List(List::ThreadMessages, _) => self.end_zones(),
            Record::ThreadSchedule(schedule) => self.schedule.begin_thread(schedule.thread),
            Record::RunSpan(span) => self.schedule.add(span),
            _ => {}
        }
    }

    fn end_zones(&mut self) {
        let track = self.log.end_track();
        if let Some(id) = self.current.take() {
            let none = self.samples.count()..self.samples.count();
            self.by_id.insert(id, self.threads.len());
            self.threads.push(LoggedThread {
                id,
                track,
                waits: none.clone(),
                samples: none,
                sample_times: 0..0,
            });
        }
    }

    /// The position of a thread in `threads`.
    pub fn position_of(&self, thread: u64) -> Option<usize> {
        self.by_id.get(&thread).copied()
    }

    /// The position in `threads` of a zone's thread, if that is chosen.
    pub fn thread_of_zone(&self, ordinal: u64) -> Option<usize> {
        let position = self.threads.partition_point(|thread| thread.track.ordinals.end <= ordinal);
        self.threads.get(position)?.track.ordinals.contains(&ordinal).then_some(position)
    }

    /// Calls `take` with every zone of the chosen threads, and the position of its thread.
    pub fn for_each_zone(&self, mut take: impl FnMut(usize, LoggedZone)) -> io::Result<()> {
        for (position, thread) in self.threads.iter().enumerate() {
            let mut cursor = Cursor::new(&self.log, &thread.track)?;
            cursor.walk(&self.log, 0..i64::MAX, 0, |zone| take(position, zone))?;
        }
        Ok(())
    }

    /// The zone that was innermost on a thread at `time`.
    pub fn innermost_at(&mut self, thread: u64, time: i64) -> Option<LocationId> {
        let cursor = match self.cursors.entry(thread) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let track = &self.threads[*self.by_id.get(&thread)?].track;
                new.insert(Cursor::new(&self.log, track).ok()?)
            }
        };
        cursor.innermost_at(&self.log, time).ok()?
    }

    /// Only for samples that count, which are the latest chosen thread's. A negative count marks a wait's.
    /// Returns the zone that it was taken in.
    pub fn add_sample(&mut self, time: i64, stack: StackId, count: i64) -> Option<LocationId> {
        let thread = self.threads.last_mut()?;
        self.samples.push([time, stack.0.into()]);
        if thread.samples.is_empty() {
            thread.sample_times.start = time;
        }
        thread.sample_times.end = time.saturating_add(1);
        thread.samples.end = self.samples.count();
        if count < 0 {
            thread.waits.end = thread.samples.end;
            thread.samples.start = thread.samples.end;
        }
        let id = thread.id;
        self.innermost_at(id, time)
    }

    /// Calls `take` with the stack of each of a thread's samples within `times`, and with 1, or -1 to take one
    /// out again.
    pub fn for_each_sample(
        &self,
        thread: &LoggedThread,
        times: &Range<i64>,
        mut take: impl FnMut(StackId, i64),
    ) -> io::Result<()> {
        for (rows, count) in [(&thread.waits, -1), (&thread.samples, 1)] {
            let first_from = |time| self.samples.partition_point(rows.clone(), |[at, _]| at < time);
            for row in first_from(times.start)?..first_from(times.end)? {
                take(StackId(self.samples.get(row)?[1] as u32), count);
            }
        }
        Ok(())
    }

    /// Gives the centres their running time.
    pub fn set_running_times(
        &self,
        zones: &mut Costs,
        positions: &Positions,
        window: &Window,
    ) -> io::Result<()> {
        if !self.schedule.is_known() {
            return Ok(());
        }
        let mut all = vec![OffCpu::default(); zones.centres.len()];
        for LoggedThread { id, track, .. } in &self.threads {
            self.schedule.add_off_cpu(&self.log, (*id, track), positions, window, &mut all)?;
        }
        for (centre, off_cpu) in zones.centres.iter_mut().zip(all) {
            centre.cpu_ns = off_cpu.running_ns(centre.self_ns);
            centre.queued_ns = off_cpu.queued_ns.min(centre.self_ns);
        }
        Ok(())
    }
}

impl LoggedThread {
    /// Whether it may have a zone or a sample in these times.
    pub fn is_active(&self, times: &Range<i64>) -> bool {
        overlap(&self.track.times, times) || overlap(&self.sample_times, times)
    }
}
