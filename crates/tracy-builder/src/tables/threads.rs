//! Threads and fibers. The file treats a fiber as a thread with an id of its own.

use rustc_hash::FxHashMap;
use tracy_trace::conventions::is_profiler_thread;
use tracy_trace::records::ThreadName;

use super::strings::Strings;
use crate::handles::ThreadHandle;

/// Real thread ids have 32 bits, so fibers are numbered from here.
const FIRST_FIBER_ID: u64 = 1 << 32;
/// The file's thread table has 16-bit positions and opens with 0.
const MAX_IN_TABLE: usize = u16::MAX as usize - 1;

#[derive(Default)]
pub struct Threads {
    all: Vec<Thread>,
    by_id: FxHashMap<u64, ThreadHandle>,
    fiber_count: u64,
}

pub struct Thread {
    pub id: u64,
    pub name: Option<Box<[u8]>>,
    pub group: i32,
    /// The fiber that this thread is running.
    pub fiber: Option<ThreadHandle>,
}

impl Thread {
    pub fn is_fiber(&self) -> bool {
        self.id >= FIRST_FIBER_ID
    }

    pub fn is_profilers(&self) -> bool {
        self.name.as_ref().is_some_and(|name| is_profiler_thread(&String::from_utf8_lossy(name)))
    }
}

impl Threads {
    #[inline]
    pub fn find(&self, id: u64) -> Option<ThreadHandle> {
        self.by_id.get(&id).copied()
    }

    pub fn add(&mut self, id: u64) -> ThreadHandle {
        let handle = ThreadHandle(self.all.len() as u32);
        self.all.push(Thread { id, name: None, group: 0, fiber: None });
        self.by_id.insert(id, handle);
        handle
    }

    pub fn add_fiber(&mut self) -> ThreadHandle {
        let id = FIRST_FIBER_ID + self.fiber_count;
        self.fiber_count += 1;
        self.add(id)
    }

    #[inline]
    pub fn get(&self, thread: ThreadHandle) -> &Thread {
        &self.all[thread.index()]
    }

    pub fn get_mut(&mut self, thread: ThreadHandle) -> &mut Thread {
        &mut self.all[thread.index()]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (ThreadHandle, &Thread)> {
        self.all.iter().enumerate().map(|(index, thread)| (ThreadHandle(index as u32), thread))
    }

    pub fn unnamed(&self) -> usize {
        self.all.iter().filter(|thread| thread.name.is_none()).count()
    }

    pub fn beyond_table(&self) -> u64 {
        self.all.len().saturating_sub(MAX_IN_TABLE) as u64
    }

    /// A thread's place in [`Self::table`], or 0 if it has none.
    pub fn table_position(thread: ThreadHandle) -> u16 {
        if thread.index() < MAX_IN_TABLE { thread.index() as u16 + 1 } else { 0 }
    }

    pub fn table(&self) -> Vec<u64> {
        let ids = self.all.iter().take(MAX_IN_TABLE).map(|thread| thread.id);
        std::iter::once(0).chain(ids).collect()
    }

    /// Pools the names, with a placeholder for each that never came.
    pub fn name_records(&self, strings: &mut Strings) -> Vec<ThreadName> {
        let record = |thread: &Thread| {
            let key = match &thread.name {
                Some(name) => strings.key(name),
                None => strings.key(format!("(unknown thread {})", thread.id).as_bytes()),
            };
            ThreadName { thread: thread.id, key }
        };
        self.all.iter().map(record).collect()
    }
}
