//! Joins the zones with what comes later in a file and has only a thread and a time: samples, and the spans in
//! which threads ran.

use rustc_hash::FxHashMap;
use tracy_trace::records::Thread;
use tracy_trace::{List, Record, StackId};

use super::sample_zones::{SampleZones, ZonesByLine};
use super::schedule::Schedule;
use super::timeline::{Timeline, Track};
use super::window::{Selection, Window};
use crate::model::{Costs, FileLine};

pub struct Join {
    pub timeline: Timeline,
    schedule: Schedule,
    centre_count: usize,
    /// Of the chosen threads, by id.
    tracks: Vec<(u64, Track)>,
    /// The thread whose zones are coming, if it is chosen.
    current: Option<u64>,
    samples: SampleZones,
}

impl Join {
    pub fn new(centre_count: usize) -> Box<Self> {
        Box::new(Self {
            timeline: Timeline::new(centre_count),
            schedule: Schedule::default(),
            centre_count,
            tracks: Vec::new(),
            current: None,
            samples: SampleZones::default(),
        })
    }

    pub fn begin_thread(&mut self, thread: &Thread, selection: Selection) {
        self.current = (selection == Selection::Included).then_some(thread.id);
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
        let track = self.timeline.end_track();
        self.tracks.extend(self.current.take().map(|id| (id, track)));
    }

    /// Only for samples that count, which are a chosen thread's.
    pub fn add_samples(&mut self, time: i64, stack: StackId, count: i64) {
        if let Some((_, track)) = self.tracks.last()
            && let Ok(centre) = self.timeline.centre_at(track, time)
        {
            self.samples.add(stack, centre, count);
        }
    }

    /// Gives the centres their running time. `new_positions` says where each is in `zones`.
    pub fn set_running_times(
        &mut self,
        zones: &mut Costs,
        new_positions: &[Option<usize>],
        window: &Window,
        exit: i64,
    ) {
        let Self { schedule, timeline, tracks, centre_count, .. } = self;
        let all = schedule.off_cpu(timeline, tracks, *centre_count, window, exit);
        for (off_cpu, &position) in all.into_iter().flatten().zip(new_positions) {
            if let Some(centre) = position.map(|position| &mut zones.centres[position]) {
                centre.cpu_ns = off_cpu.running_ns(centre.self_ns);
            }
        }
    }

    /// `lines` has the line that each stack's samples go to.
    pub fn zones_by_line(
        self,
        lines: &FxHashMap<StackId, FileLine>,
        new_positions: &[Option<usize>],
    ) -> ZonesByLine {
        self.samples.by_line(lines, new_positions).unwrap_or_default()
    }
}
