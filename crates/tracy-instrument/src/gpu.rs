//! Zones on a GPU's timeline, for any API that can tell when its commands ran.
//!
//! ```
//! use tracy_instrument::gpu::{Api, Context};
//!
//! # let now = 0;
//! # let start = 100;
//! # let end = 900;
//! let mut queue = Context::new("graphics", Api::Vulkan, now, 1.0)?;
//! let ((), pending) = queue.zone("shadows", |_queue| {
//!     // Record a timestamp query, the commands, and a second query.
//! });
//! // Once the GPU has answered both queries:
//! pending.resolve(start, end);
//! # Ok::<(), tracy_instrument::gpu::TooManyContexts>(())
//! ```

use std::fmt;
use std::panic::Location;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::{ENABLED, client, lock_ignoring_poison};

/// The API that a [`Context`] is labelled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    /// OpenGL.
    OpenGl = 1,
    /// Vulkan.
    Vulkan = 2,
    /// OpenCL.
    OpenCl = 3,
    /// Direct3D 12.
    Direct3D12 = 4,
    /// Direct3D 11.
    Direct3D11 = 5,
    /// Metal.
    Metal = 6,
    /// Any other API or device.
    Custom = 7,
    /// CUDA.
    Cuda = 8,
    /// ROCm.
    Rocm = 9,
    /// WebGPU.
    WebGpu = 10,
}

/// One timeline, such as a queue or a stream.
#[derive(Debug)]
pub struct Context {
    /// Absent without a client.
    timeline: Option<Arc<Timeline>>,
}

/// A zone that waits for its GPU timestamps. If it is dropped instead, the zone lasts one tick.
#[derive(Debug)]
#[must_use = "the zone gets its times from `resolve`"]
pub struct Pending {
    zone: Option<Submitted>,
    times: Option<(i64, i64)>,
}

/// The program has made 127 contexts already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TooManyContexts;

#[derive(Debug)]
struct Timeline {
    id: u8,
    queries: Mutex<Queries>,
}

/// A zone takes an even query id and the next one.
#[derive(Debug)]
struct Queries {
    free: Vec<u16>,
    unused: std::iter::StepBy<std::ops::Range<u16>>,
    latest_time: i64,
}

#[derive(Clone, Debug)]
struct Submitted {
    timeline: Arc<Timeline>,
    query: u16,
    recording: u64,
}

/// Takes an id for a context that the caller announces through `tracy-client-sys`.
///
/// `tracy-client` and Tracy's C++ headers count up from 0, each on a counter that cannot be
/// reached from here. These ids count down from 254 and leave them the lower half.
#[doc(hidden)]
pub fn next_context_id() -> Result<u8, TooManyContexts> {
    static NEXT: AtomicU8 = AtomicU8::new(254);
    NEXT.fetch_update(Relaxed, Relaxed, |id| (id >= 128).then(|| id - 1))
        .map_err(|_| TooManyContexts)
}

impl Context {
    /// Starts a timeline. `now` is the GPU's clock at this moment, in ticks of `ns_per_tick`.
    pub fn new(name: &str, api: Api, now: i64, ns_per_tick: f32) -> Result<Self, TooManyContexts> {
        let id = next_context_id()?;
        let timeline = ENABLED.then(|| {
            client::gpu_context(id, name, api as u8, now, ns_per_tick);
            let unused = (0..u16::MAX).step_by(2);
            let queries = Mutex::new(Queries { free: Vec::new(), unused, latest_time: now });
            Arc::new(Timeline { id, queries })
        });
        Ok(Self { timeline })
    }

    /// Makes a zone of the commands that `submit` issues. Zones made inside `submit` nest in it.
    ///
    /// While 32,768 zones of this context are pending, further ones are not recorded.
    #[track_caller]
    pub fn zone<R>(&mut self, name: &str, submit: impl FnOnce(&mut Self) -> R) -> (R, Pending) {
        struct End<'a>(&'a Option<Submitted>);
        impl Drop for End<'_> {
            fn drop(&mut self) {
                if let Some(zone) = self.0.as_ref().filter(|zone| zone.is_recorded()) {
                    client::gpu_end(zone.timeline.id, zone.query + 1);
                }
            }
        }

        let zone = if ENABLED { self.begin(name, Location::caller()) } else { None };
        let pending = Pending { zone, times: None };
        let end = End(&pending.zone);
        let result = submit(self);
        drop(end);
        (result, pending)
    }

    /// Gives the GPU's clock at this moment again, to undo its drift from the CPU's.
    pub fn calibrate(&mut self, now: i64) {
        if let Some(timeline) = &self.timeline {
            client::gpu_sync(timeline.id, now);
        }
    }

    fn begin(&self, name: &str, caller: &Location<'_>) -> Option<Submitted> {
        let timeline = self.timeline.clone()?;
        let recording = client::recording_id()?;
        let query = {
            let mut queries = lock_ignoring_poison(&timeline.queries);
            queries.free.pop().or_else(|| queries.unused.next())?
        };
        client::gpu_begin(timeline.id, query, name, caller.file(), caller.line());
        Some(Submitted { timeline, query, recording })
    }
}

impl Submitted {
    fn is_recorded(&self) -> bool {
        client::recording_id() == Some(self.recording)
    }
}

impl Pending {
    /// Gives the GPU's clock at the zone's start and end. Any thread may call it.
    ///
    /// Resolve zones soon and roughly in order: Tracy reads a step back by 2³¹ ticks as a clock
    /// that wrapped around.
    pub fn resolve(mut self, start: i64, end: i64) {
        self.times = Some((start, end.max(start)));
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let Some(zone) = &self.zone else { return };
        let mut queries = lock_ignoring_poison(&zone.timeline.queries);
        let latest = queries.latest_time;
        let (start, end) = self.times.unwrap_or((latest, latest.saturating_add(1)));
        if zone.is_recorded() {
            client::gpu_time(zone.timeline.id, zone.query, start);
            client::gpu_time(zone.timeline.id, zone.query + 1, end);
        }
        queries.latest_time = end;
        queries.free.push(zone.query);
    }
}

impl fmt::Display for TooManyContexts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a program can make only 127 GPU contexts; keep one for each queue")
    }
}

impl std::error::Error for TooManyContexts {}
