//! Threads and fibers. Both are *tracks*: things with a name and a timeline.

use rustc_hash::FxHashMap;
use tracy_trace::StackId;
use tracy_trace::records::ThreadName;

use super::Context;
use super::faults::Fault;
use super::zones::Timeline;
use crate::wire::queries::Query;

/// Real thread ids have 32 bits, so fibers are numbered from here.
const FIRST_FIBER_ID: u64 = 1 << 32;
/// The file's thread table has 16-bit positions and opens with 0.
const MAX_IN_TABLE: usize = u16::MAX as usize - 1;

#[derive(Default)]
pub struct Threads {
    pub tracks: Vec<Track>,
    by_id: FxHashMap<u64, usize>,
    fibers: FxHashMap<u64, usize>,
    /// The thread that the events come from, and its track once one of them needed it.
    current_id: u32,
    current: Option<usize>,
}

#[derive(Default)]
pub struct Track {
    pub id: u64,
    name: Option<Box<[u8]>>,
    pub group: i32,
    /// The fiber that this thread is running.
    pub fiber: Option<usize>,
    /// A call stack for this track's next zone, message or crash.
    pub next_stack: StackId,
    pub timeline: Timeline,
    pub messages: u64,
    pub samples: u64,
    pub wait_samples: u64,
    pub kernel_samples: u64,
}

impl Track {
    pub fn is_fiber(&self) -> bool {
        self.id >= FIRST_FIBER_ID
    }
}

impl Threads {
    pub fn switch_to(&mut self, id: u32) {
        (self.current_id, self.current) = (id, None);
    }

    pub fn has(&self, id: u64) -> bool {
        self.by_id.contains_key(&id)
    }

    /// Makes `thread` run `fiber`, and returns the fiber that it ran before.
    pub fn set_fiber(&mut self, thread: usize, fiber: Option<usize>) -> Option<usize> {
        self.current = None;
        std::mem::replace(&mut self.tracks[thread].fiber, fiber)
    }

    pub fn name_arrived(&mut self, id: u64, name: &[u8]) {
        if let Some(&track) = self.by_id.get(&id) {
            self.tracks[track].name = Some(name.into());
        }
    }

    pub fn fiber_name_arrived(&mut self, address: u64, name: &[u8]) {
        if let Some(&track) = self.fibers.get(&address) {
            self.tracks[track].name = Some(name.into());
        }
    }

    pub fn set_group(&mut self, id: u32, group: i32) {
        if let Some(&track) = self.by_id.get(&id.into()) {
            self.tracks[track].group = group;
        }
    }

    pub fn unanswered(&self) -> usize {
        self.tracks.iter().filter(|track| track.name.is_none()).count()
    }

    /// A track's place in [`Self::table`], or 0 if it has none.
    pub fn table_position(track: usize) -> u16 {
        if track < MAX_IN_TABLE { track as u16 + 1 } else { 0 }
    }

    pub fn table(&self) -> Vec<u64> {
        [0].into_iter().chain(self.tracks.iter().take(MAX_IN_TABLE).map(|track| track.id)).collect()
    }
}

impl Context {
    /// The track of the current thread, or of the fiber that it runs.
    #[inline(always)]
    pub fn current_track(&mut self) -> usize {
        self.threads.current.unwrap_or_else(|| self.find_current_track())
    }

    #[cold]
    fn find_current_track(&mut self) -> usize {
        let track = self.running_track(self.threads.current_id);
        *self.threads.current.insert(track)
    }

    /// The track of a thread, or of the fiber that it runs.
    pub fn running_track(&mut self, id: u32) -> usize {
        let thread = self.thread_track(id);
        self.threads.tracks[thread].fiber.unwrap_or(thread)
    }

    pub fn thread_track(&mut self, id: u32) -> usize {
        self.threads.by_id.get(&id.into()).copied().unwrap_or_else(|| {
            self.queries.ask(Query::ThreadName, id.into());
            self.new_track(id.into(), 0)
        })
    }

    /// A fiber is known by the address of its name.
    pub fn fiber_track(&mut self, address: u64, group: i32) -> usize {
        self.threads.fibers.get(&address).copied().unwrap_or_else(|| {
            self.queries.ask(Query::FiberName, address);
            let track = self.new_track(FIRST_FIBER_ID + self.threads.fibers.len() as u64, group);
            self.threads.fibers.insert(address, track);
            track
        })
    }

    fn new_track(&mut self, id: u64, group: i32) -> usize {
        let track = self.threads.tracks.len();
        if track >= MAX_IN_TABLE {
            self.faults.note(Fault::TooManyThreads);
        }
        self.threads.tracks.push(Track { id, group, ..Track::default() });
        self.threads.by_id.insert(id, track);
        track
    }

    /// The stack that was sent for the current track's next event.
    pub fn take_thread_stack(&mut self) -> StackId {
        let track = self.current_track();
        std::mem::take(&mut self.threads.tracks[track].next_stack)
    }

    /// Pools every track's name, with a placeholder for each that was never answered.
    pub fn pool_thread_names(&mut self) -> Vec<ThreadName> {
        let entry = |track: &Track| {
            let placeholder = || format!("(unknown thread {})", track.id).into_bytes().into();
            ThreadName {
                thread: track.id,
                key: self.strings.key(&track.name.clone().unwrap_or_else(placeholder)),
            }
        };
        self.threads.tracks.iter().map(entry).collect()
    }
}
