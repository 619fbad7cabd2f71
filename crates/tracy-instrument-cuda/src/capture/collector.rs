//! Moving GPU work from CUPTI to the timelines, and warning about what is lost on the way.

use std::sync::Mutex;

use super::activity::Source;
use super::client;
use super::lock::lock_ignoring_poison;
use super::order::{Drain, Queue};
use super::timelines::Timelines;

static TIMELINES: Mutex<Option<Timelines>> = Mutex::new(None);

pub struct Collector {
    name: String,
    pub source: &'static Source,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    queue: Queue,
    saw_work: bool,
    warned_of_no_work: bool,
    dropped: u64,
    dropped_at_last_warning: u64,
}

impl Collector {
    pub fn new(name: &str, source: &'static Source) -> Self {
        Self { name: name.into(), source, state: Mutex::default() }
    }

    /// Takes the work that CUPTI has delivered, and sends as much as `drain` says to Tracy.
    pub fn send(&self, drain: Drain) {
        let source = self.source;
        let state = &mut *lock_ignoring_poison(&self.state);
        let batch = source.take();
        state.saw_work |= !batch.works.is_empty() || batch.dropped > 0;
        state.queue.add(batch.works);
        let mut timelines = lock_ignoring_poison(&TIMELINES);
        let timelines = timelines.get_or_insert_with(|| Timelines::new(|| source.cupti.now()));
        let due = std::iter::from_fn(|| state.queue.next(drain));
        state.dropped += batch.dropped + timelines.send(&self.name, due);
        // The first loss is reported at once, in case the program never stops the context.
        if state.dropped_at_last_warning == 0 {
            self.warn_of_drops(state);
        }
    }

    /// Puts the warnings that are still due into the trace. None is repeated.
    pub fn send_final_warnings(&self) {
        let state = &mut *lock_ignoring_poison(&self.state);
        self.warn_of_drops(state);
        if !state.saw_work && !state.warned_of_no_work {
            state.warned_of_no_work = true;
            let message = format!(
                "the CUDA context `{}` saw no kernel, copy or memset; call `start` before the \
                 launches, and wait for the GPU before `stop`",
                self.name
            );
            client::warn("cuda-saw-nothing", &message);
        }
    }

    fn warn_of_drops(&self, state: &mut State) {
        if state.dropped > state.dropped_at_last_warning {
            state.dropped_at_last_warning = state.dropped;
            let message = format!(
                "the CUDA context `{}` has lost {} of its GPU records, because work was unfinished \
                 or there was no room for it; wait for the GPU before `stop`, leave some device \
                 memory free, and call `collect` between bursts of launches",
                self.name, state.dropped
            );
            client::warn("cuda-dropped-records", &message);
        }
    }
}
