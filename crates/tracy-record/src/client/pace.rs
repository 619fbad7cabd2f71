//! How far the recorder is behind the program.
//!
//! The client queues events without limit, so a program that makes them faster than they are taken grows.
//! An event's own time says when it was queued. All events that arrived between then and its arrival were
//! in the queue with it.

use std::collections::VecDeque;
use std::time::Duration;

use tracy_trace::Warning;

/// What an event takes in the client's queue, apart from any text or call stack.
const QUEUED_EVENT_BYTES: u64 = 32;
/// A backlog is worth a warning only if it is both this large and this old. A burst is neither for long.
const MIN_BACKLOG_EVENTS: u64 = 4_000_000;
const MIN_DELAY_NS: i64 = 500_000_000;
const HISTORY_STEP_NS: i64 = 20_000_000;
const MAX_HISTORY: usize = 1 << 15;
/// The client's clock is taken to be slower than ours by at most one part in this many.
const CLOCK_TOLERANCE: i64 = 1000;

/// The state of a client's stream after a frame.
#[derive(Clone, Copy)]
pub struct Progress {
    /// Of the last event, or 0 if it had none.
    pub time: i64,
    /// About how many have arrived.
    pub events: u64,
    /// Whether the client had more events waiting when it sent the frame.
    pub has_more_queued: bool,
}

pub struct Pace {
    /// The arrival that shows the client's clock furthest ahead.
    anchor: Anchor,
    /// Oldest first.
    history: VecDeque<Arrival>,
    is_behind: bool,
    /// How many events had arrived with the last one that was already old at the connection.
    early_events: u64,
    worst: Option<Backlog>,
}

#[derive(Clone, Copy)]
struct Anchor {
    elapsed_ns: i64,
    time: i64,
}

struct Arrival {
    elapsed_ns: i64,
    events: u64,
}

#[derive(Clone, Copy)]
struct Backlog {
    events: u64,
    delay_ns: i64,
}

impl Pace {
    /// `time` is one that the client's clock had reached at the connection. Without it, a backlog that
    /// began before the first frame was taken would not show.
    pub fn new(time: i64) -> Self {
        Self {
            anchor: Anchor { elapsed_ns: 0, time },
            history: VecDeque::new(),
            is_behind: false,
            early_events: 0,
            worst: None,
        }
    }

    /// Takes the state after a frame that arrived `elapsed` after the connection.
    pub fn observe(&mut self, elapsed: Duration, progress: Progress) {
        let elapsed_ns = elapsed.as_nanos() as i64;
        self.is_behind = progress.has_more_queued;
        if self.history.back().is_none_or(|last| elapsed_ns - last.elapsed_ns >= HISTORY_STEP_NS) {
            if self.history.len() == MAX_HISTORY {
                self.history.pop_front();
            }
            self.history.push_back(Arrival { elapsed_ns, events: progress.events });
        }
        if progress.time == 0 {
            return;
        }
        let delay_ns = self.client_time(elapsed) - progress.time;
        if delay_ns <= 0 {
            self.anchor = Anchor { elapsed_ns, time: progress.time };
        } else if delay_ns >= MIN_DELAY_NS && progress.has_more_queued {
            if delay_ns - elapsed_ns >= MIN_DELAY_NS {
                self.early_events = progress.events;
            }
            let events = progress.events - self.events_by(elapsed_ns - delay_ns);
            if events >= self.worst.map_or(MIN_BACKLOG_EVENTS, |worst| worst.events) {
                self.worst = Some(Backlog { events, delay_ns });
            }
        }
    }

    /// The time that the client's clock has reached, at least, `elapsed` after the connection.
    fn client_time(&self, elapsed: Duration) -> i64 {
        let since = elapsed.as_nanos() as i64 - self.anchor.elapsed_ns;
        self.anchor.time + since - since / CLOCK_TOLERANCE
    }

    /// How many events had arrived by then, or a little more.
    fn events_by(&self, elapsed_ns: i64) -> u64 {
        let position = self.history.partition_point(|arrival| arrival.elapsed_ns < elapsed_ns);
        self.history.get(position).or(self.history.back()).map_or(0, |arrival| arrival.events)
    }

    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// The client's time, unless events from before it are known to be missing.
    pub fn time_if_caught_up(&self, elapsed: Duration) -> Option<i64> {
        (!self.is_behind).then(|| self.client_time(elapsed))
    }

    pub fn warning(&self) -> Option<Warning> {
        let Backlog { events, delay_ns } = self.worst?;
        let (cause, fix) = if self.early_events >= events / 2 {
            ("before the recorder connected", "Connect sooner, or build its client on-demand.")
        } else {
            (
                "faster than they could be recorded",
                "Take zones and other events out of its hottest loops.",
            )
        };
        let message = format!(
            "The program made events {cause}, so they waited in its memory: \
             about {:.0} million at once ({} MB or more), for {:.1} s. None was lost, but that memory can \
             slow the program or end it. {fix}",
            events as f64 / 1e6,
            events * QUEUED_EVENT_BYTES / 1_000_000,
            delay_ns as f64 / 1e9,
        );
        Some(Warning::new("recorder-lag", message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: i64 = 1_000_000;

    /// Records for `ms` at 20,000 events a millisecond, from a program that makes `speed` times as many.
    fn record(ms: i64, speed: f64) -> Pace {
        let mut pace = Pace::new(0);
        for now in 0..ms {
            let time = 200 * MS + (now as f64 / speed * 1e6) as i64;
            let progress = Progress { time, events: 20_000 * now as u64, has_more_queued: true };
            pace.observe(Duration::from_millis(now as u64), progress);
        }
        pace
    }

    #[test]
    fn a_backlog_is_reported_with_its_size() {
        let warning = record(4_200, 2.0).warning().unwrap();
        assert_eq!(warning.code, "recorder-lag");
        assert!(warning.message.contains("about 42 million"), "{}", warning.message);
        assert!(warning.message.contains("for 2.1 s"), "{}", warning.message);
        assert!(warning.message.contains("hottest loops"), "{}", warning.message);
    }

    #[test]
    fn a_backlog_from_before_the_first_frame_is_reported() {
        let mut pace = Pace::new(200 * MS);
        // After a stall of a second, the events come as fast as they were made.
        for now in 0..300 {
            let time = (200 + now) * MS;
            let progress = Progress { time, events: 20_000 * now as u64, has_more_queued: true };
            pace.observe(Duration::from_millis(1_000 + now as u64), progress);
        }
        let message = pace.warning().unwrap().message;
        assert!(message.contains("about 6 million"), "{message}");
        assert!(message.contains("for 1.0 s"), "{message}");
    }

    #[test]
    fn events_that_waited_for_the_connection_are_not_blamed_on_the_program() {
        let mut pace = Pace::new(0);
        // A quiet thread's recent event comes first, and then a busy thread's of the last minute.
        let recent = Progress { time: 60_000 * MS, events: 0, has_more_queued: true };
        pace.observe(Duration::ZERO, recent);
        for now in 1..=300 {
            let progress = Progress { time: 200 * now * MS, events: 20_000 * now as u64, ..recent };
            pace.observe(Duration::from_millis(now as u64), progress);
        }
        let message = pace.warning().unwrap().message;
        assert!(message.contains("before the recorder connected"), "{message}");
        assert!(!message.contains("hottest loops"), "{message}");
    }

    #[test]
    fn a_burst_a_steady_stream_and_a_slow_clock_are_no_backlog() {
        assert!(record(450, 100.0).warning().is_none());
        assert!(record(60_000, 1.0).warning().is_none());
        assert!(record(2_000_000, 1.0005).warning().is_none());
    }

    #[test]
    fn the_clients_time_goes_on_in_silence_but_not_with_events_missing() {
        let mut pace = Pace::new(0);
        pace.observe(Duration::ZERO, Progress { time: 5 * MS, events: 1, has_more_queued: false });
        assert_eq!(pace.time_if_caught_up(Duration::from_secs(1)), Some(1_004 * MS));
        assert_eq!(record(10, 2.0).time_if_caught_up(Duration::from_secs(1)), None);
    }
}
