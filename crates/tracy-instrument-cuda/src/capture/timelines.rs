//! From GPU work to Tracy's zones. Nothing here calls CUPTI.

use std::collections::HashMap;

use tracy_instrument::gpu::next_context_id;

use super::client::{self, Location};
use super::order::Work;

/// Tracy never frees a context, so these leave some of the 127 ids to the rest of the program.
const MAX_STREAM_TIMELINES: usize = 96;
/// A stream's own, and those for its late records.
const MAX_TIMELINES_PER_STREAM: usize = 4;
const SHARED_TIMELINES: u32 = 8;
/// Half of the source locations that a trace can hold.
const MAX_NAMES: usize = 16_000;
const MILLISECOND: i64 = 1_000_000;
/// Tracy reads a larger step back as a clock that wrapped around, unless it is synchronised first.
const MAX_STEP_BACK: i64 = (1 << 31) - 1;

/// One for the process, so that a context that starts again finds its timelines.
pub struct Timelines {
    clock: Clock,
    timelines: Vec<Timeline>,
    /// The name of each context that has run.
    owners: Vec<String>,
    by_stream: HashMap<(usize, u32, u32), Vec<usize>>,
    shared: HashMap<u32, usize>,
    locations: HashMap<Box<[u8]>, Location>,
}

struct Clock {
    read: Box<dyn Fn() -> u64 + Send>,
    /// CUPTI counts from 1970. Smaller numbers stay exact in a reader that uses floating point.
    origin: u64,
}

struct Timeline {
    id: u8,
    /// By CUPTI's clock.
    last_start: u64,
    last_end: i64,
    synchronized: Option<i64>,
}

impl Clock {
    fn relative(&self, time: u64) -> i64 {
        time.wrapping_sub(self.origin) as i64
    }

    fn now(&self) -> i64 {
        self.relative((self.read)())
    }
}

impl Timelines {
    pub fn new(clock: impl Fn() -> u64 + Send + 'static) -> Self {
        Self {
            clock: Clock { origin: clock().saturating_sub(1 << 40), read: Box::new(clock) },
            timelines: Vec::new(),
            owners: Vec::new(),
            by_stream: HashMap::new(),
            shared: HashMap::new(),
            locations: HashMap::new(),
        }
    }

    /// Sends the work and returns how much of it found no timeline.
    pub fn send(&mut self, owner_name: &str, works: impl Iterator<Item = Work>) -> u64 {
        let owner = self.owners.iter().position(|name| name == owner_name).unwrap_or_else(|| {
            self.owners.push(owner_name.into());
            self.owners.len() - 1
        });
        let now = self.clock.now();
        let mut lost = 0;
        for work in works.filter(|_| client::is_recording()) {
            let Some(index) = self.timeline(owner, &work) else {
                lost += 1;
                continue;
            };
            let start = self.clock.relative(work.start);
            let end = self.clock.relative(work.end);
            let location = self.location(work.name);
            let timeline = &mut self.timelines[index];
            if timeline.needs_synchronizing(now, start) {
                timeline.synchronize(&self.clock);
            }
            client::gpu_zone(timeline.id, location, work.launch as u16, start, end);
            timeline.last_start = timeline.last_start.max(work.start);
            timeline.last_end = end;
        }
        lost
    }

    /// Tracy's viewer needs each timeline in time order, and its own capture program does not sort.
    /// So work that comes after later work of its stream has been sent goes on a further timeline.
    fn timeline(&mut self, owner: usize, work: &Work) -> Option<usize> {
        let Work { device, stream, start, .. } = *work;
        let key = (owner, device, stream);
        let own = self.by_stream.get(&key).map_or(&[][..], Vec::as_slice);
        if let Some(&index) = own.iter().find(|&&index| self.timelines[index].last_start <= start) {
            return Some(index);
        }
        let last = own.last().copied();
        let has_room =
            own.len() < MAX_TIMELINES_PER_STREAM && self.timelines.len() < MAX_STREAM_TIMELINES;
        if has_room {
            let late = match own.len() {
                0 => String::new(),
                1 => " (late)".into(),
                number => format!(" (late {number})"),
            };
            let name = format!("{} device {device} stream {stream}{late}", self.owners[owner]);
            if let Some(index) = self.add(&name) {
                self.by_stream.entry(key).or_default().push(index);
                return Some(index);
            }
        }
        last.or_else(|| self.shared_timeline(stream))
    }

    fn shared_timeline(&mut self, stream: u32) -> Option<usize> {
        let lane = stream % SHARED_TIMELINES;
        if !self.shared.contains_key(&lane) {
            let added = self.add(&format!("CUDA other streams {lane}"));
            self.shared.insert(lane, added.or(self.timelines.len().checked_sub(1))?);
        }
        Some(self.shared[&lane])
    }

    fn add(&mut self, name: &str) -> Option<usize> {
        let id = next_context_id().ok()?;
        client::new_timeline(id, name, self.clock.now());
        self.timelines.push(Timeline { id, last_start: 0, last_end: 0, synchronized: None });
        Some(self.timelines.len() - 1)
    }

    fn location(&mut self, mut name: Box<[u8]>) -> Location {
        if self.locations.len() >= MAX_NAMES && !self.locations.contains_key(&name) {
            name = b"other kernels"[..].into();
        }
        *self.locations.entry(name).or_insert_with_key(|name| Location::new(&demangled(name)))
    }
}

impl Timeline {
    /// It shifts later zones a little, so it waits up to a second for a gap that hides the shift.
    fn needs_synchronizing(&self, now: i64, start: i64) -> bool {
        let gap = start.saturating_sub(self.last_end);
        let interval = if gap > MILLISECOND { 100 * MILLISECOND } else { 1000 * MILLISECOND };
        gap < -MAX_STEP_BACK
            || self.synchronized.is_none_or(|then| now.saturating_sub(then) > interval)
    }

    /// The client reads its own clock a moment after ours. Try again if that moment was long.
    fn synchronize(&mut self, clock: &Clock) {
        for _ in 0..4 {
            let before = clock.now();
            client::synchronize(self.id, before);
            self.synchronized = Some(before);
            if clock.now().saturating_sub(before) < 2_000 {
                break;
            }
        }
    }
}

fn demangled(name: &[u8]) -> String {
    let text = String::from_utf8_lossy(name);
    if let Ok(rust) = rustc_demangle::try_demangle(&text) {
        return format!("{rust:#}");
    }
    // Without the prefix, a C kernel called `f` would be read as the type `float`.
    let symbol = name.starts_with(b"_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or_else(|| text.into_owned())
}
