//! All that is known of one program, as a growing stream of bytes.
//!
//! Its older bytes can give way to a shorter *head*. Offsets count from the first byte that it ever had.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::event::{Event, Program, Reader};

/// A script may start thousands of programs, and most never need a file.
const MAX_BYTES_IN_MEMORY: usize = 256 << 10;

/// Waits until the sampler has added all that it has seen so far.
pub(crate) type Flush = Arc<dyn Fn() + Send + Sync>;

/// The samples of one program, with its threads, functions and lines. Clones share them, and are equal.
#[derive(Clone)]
pub struct Feed(Arc<Shared>);

struct Shared {
    program: Program,
    scratch_folder: PathBuf,
    flush: Flush,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    head: Arc<[u8]>,
    /// The offset of the first byte after the head.
    start: u64,
    /// The older bytes.
    file: Option<File>,
    file_bytes: u64,
    newest: Vec<u8>,
    failure: Option<io::Error>,
    counts: Counts,
    end_ns: Option<i64>,
    /// The ids of those that are alive.
    threads: FxHashSet<u32>,
    is_closed: bool,
    /// A closed feed still takes the functions and lines of its last samples, until this is set.
    is_complete: bool,
}

/// What some events come to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    samples: u64,
    running_ns: u64,
    /// The latest reading of the clocks in a restored feed.
    watched_ns: i64,
}

impl Counts {
    pub fn add(&mut self, event: &Event) {
        match event {
            Event::Sample(sample) => self.samples += u64::from(sample.count),
            Event::Ran { run, .. } => {
                self.running_ns = self.running_ns.saturating_add(run.end.abs_diff(run.start))
            }
            Event::Clocks(reading) => self.watched_ns = reading.monotonic_ns,
            Event::Unseen(ns) => self.running_ns = self.running_ns.saturating_add(*ns),
            _ => {}
        }
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Feed").field(&self.program().process_id).finish()
    }
}

impl PartialEq for Feed {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Feed {
    pub(crate) fn new(program: Program, scratch_folder: PathBuf, flush: Flush) -> Self {
        let mut state = State::default();
        Event::Program(program.clone()).encode(&mut state.newest);
        Self(Arc::new(Shared { program, scratch_folder, flush, state: Mutex::new(state) }))
    }

    /// A feed again, from the first bytes of one. [`Self::append`] takes the rest. `None` if they are no such bytes.
    pub fn restore(first_bytes: &[u8], scratch_folder: PathBuf) -> Option<Self> {
        let Event::Program(program) = Reader::new(first_bytes).next_event().ok()?? else {
            return None;
        };
        let feed = Self::new(program, scratch_folder, Arc::new(|| {}));
        feed.state().newest = first_bytes.into();
        Some(feed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What it is about.
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// Whether it holds any sample.
    pub fn has_samples(&self) -> bool {
        self.state().counts.samples > 0
    }

    /// How long the program's threads have been seen to run, sampled or not.
    pub fn busy_ns(&self) -> u64 {
        let Counts { samples, running_ns, .. } = self.state().counts;
        samples.saturating_mul(self.program().period_ns as u64).max(running_ns)
    }

    /// Whether the program has exited, or its process has begun another.
    pub fn has_ended(&self) -> bool {
        self.lasted().is_some()
    }

    /// From its start to that end.
    pub fn lasted(&self) -> Option<Duration> {
        Some(Duration::from_nanos((self.state().end_ns? - self.program().start_ns).max(0) as u64))
    }

    /// How many bytes it has taken.
    pub fn size(&self) -> u64 {
        let state = self.state();
        state.start + state.file_bytes + state.newest.len() as u64
    }

    /// From its start to now, or to its end. For a restored one, to the last that is known of it.
    pub fn age(&self) -> Duration {
        let watched_ns = self.state().counts.watched_ns;
        #[cfg(target_os = "linux")]
        let watched_ns = if watched_ns == 0 { crate::clocks::now() } else { watched_ns };
        let age =
            Duration::from_nanos(watched_ns.saturating_sub(self.program().start_ns).max(0) as u64);
        self.lasted().unwrap_or(age)
    }

    /// Waits until it has all samples so far, with their functions and lines.
    pub fn flush(&self) {
        if !self.is_closed() {
            (self.0.flush)();
        }
    }

    /// Takes no more samples, and waits until the functions and lines of those so far are known.
    pub fn close(&self) {
        if !self.is_closed() {
            (self.0.flush)();
            // More samples have come during that wait.
            self.state().is_closed = true;
            (self.0.flush)();
        }
        self.abandon();
    }

    /// Takes no more samples, for a feed that will not be read.
    pub fn abandon(&self) {
        let mut state = self.state();
        state.is_closed = true;
        state.is_complete = true;
    }

    /// Whether it takes no more.
    pub fn is_closed(&self) -> bool {
        self.state().is_closed
    }

    /// Adds bytes, unless it is closed. A failure shows when it is read.
    pub fn append(&self, bytes: &[u8]) {
        self.append_unless(bytes, |state| state.is_closed);
    }

    #[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only a sampler looks them up"))]
    pub(crate) fn wants_descriptions(&self) -> bool {
        !self.state().is_complete
    }

    /// Adds functions and lines, also while it is being closed.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only a sampler looks them up"))]
    pub(crate) fn append_descriptions(&self, bytes: &[u8]) {
        self.append_unless(bytes, |state| state.is_complete);
    }

    fn append_unless(&self, bytes: &[u8], is_refused: fn(&State) -> bool) {
        let mut state = self.state();
        if is_refused(&state) || state.failure.is_some() {
            return;
        }
        state.newest.extend_from_slice(bytes);
        if state.newest.len() > MAX_BYTES_IN_MEMORY {
            state.failure = self.spill(&mut state).err();
        }
    }

    fn spill(&self, state: &mut State) -> io::Result<()> {
        let file = match &mut state.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.0.scratch_folder)?),
        };
        file.seek(SeekFrom::End(0))?;
        file.write_all(&state.newest)?;
        state.file_bytes += state.newest.len() as u64;
        state.newest.clear();
        Ok(())
    }

    /// What a reader begins with, and the offset at which it goes on.
    pub fn head(&self) -> (Arc<[u8]>, u64) {
        let state = self.state();
        (state.head.clone(), state.start)
    }

    /// Puts `head` in the place of all before the offset `start`.
    pub(crate) fn replace_older(&self, head: Vec<u8>, start: u64) -> io::Result<()> {
        let state = &mut *self.state();
        let dropped = start - state.start;
        match (dropped.checked_sub(state.file_bytes), &mut state.file) {
            (None, Some(file)) => {
                let mut shorter = tempfile::tempfile_in(&self.0.scratch_folder)?;
                file.seek(SeekFrom::Start(dropped))?;
                state.file_bytes = io::copy(file, &mut shorter)?;
                *file = shorter;
            }
            (in_memory, _) => {
                state.newest.drain(..in_memory.unwrap_or(0) as usize);
                state.file = None;
                state.file_bytes = 0;
            }
        }
        state.head = head.into();
        state.start = start;
        Ok(())
    }

    /// Copies bytes from `offset` on, and returns how many. That is 0 only at the end. It fails for bytes that
    /// have given way to the head.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let state = &mut *self.state();
        if let Some(failure) = &state.failure {
            return Err(io::Error::new(failure.kind(), failure.to_string()));
        }
        let offset = offset.checked_sub(state.start).ok_or(io::ErrorKind::NotFound)?;
        match (offset.checked_sub(state.file_bytes), &mut state.file) {
            (None, Some(file)) => {
                file.seek(SeekFrom::Start(offset))?;
                file.read(buffer)
            }
            (start, _) => {
                state.newest.get(start.unwrap_or(0) as usize..).unwrap_or_default().read(buffer)
            }
        }
    }

    pub(crate) fn events(&self) -> Reader<impl io::BufRead> {
        let (head, start) = self.head();
        Reader::new(io::Cursor::new(head).chain(self.bytes_from(start)))
    }

    pub(crate) fn bytes_from(&self, offset: u64) -> impl io::BufRead {
        BufReader::with_capacity(1 << 16, Cursor { feed: self, offset })
    }

    pub(crate) fn threads(&self) -> FxHashSet<u32> {
        self.state().threads.clone()
    }

    #[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only a sampler knows them"))]
    pub(crate) fn set_threads(&self, threads: FxHashSet<u32>) {
        self.state().threads = threads;
    }

    /// Notes what all of its events come to.
    pub(crate) fn set_counts(&self, counts: Counts) {
        let mut state = self.state();
        if !state.is_closed {
            state.counts = counts;
        }
    }

    #[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only a sampler ends one"))]
    pub(crate) fn end(&self, time: i64) {
        self.state().end_ns = Some(time);
    }

    /// Reads a restored feed once, so that [`Self::busy_ns`] is right.
    pub fn count_restored(&self) -> io::Result<()> {
        let mut events = self.events();
        let mut counts = Counts::default();
        while let Some(event) = events.next_event()? {
            counts.add(&event);
        }
        self.set_counts(counts);
        Ok(())
    }
}

struct Cursor<'a> {
    feed: &'a Feed,
    offset: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.feed.read_at(self.offset, buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}

#[test]
fn closing_waits_for_the_lines_of_samples_that_come_meanwhile() {
    // A sampler that takes one more sample during each wait, and describes those that it had before.
    let sampler = Arc::new(Mutex::new((None::<Feed>, 0)));
    let shared = sampler.clone();
    let flush = move || {
        let (Some(feed), undescribed) = &mut *shared.lock().unwrap() else { return };
        feed.append_descriptions(&b"d".repeat(*undescribed));
        feed.append(b"s");
        *undescribed = usize::from(!feed.is_closed());
    };
    let feed = Feed::new(Program::default(), PathBuf::new(), Arc::new(flush));
    sampler.lock().unwrap().0 = Some(feed.clone());
    let start = feed.size();
    feed.close();
    feed.append_descriptions(b"late");
    assert_eq!(io::read_to_string(feed.bytes_from(start)).unwrap(), "sd");
}
