//! Forgetting a feed's older samples, so that it can go on without end.

use std::collections::BTreeMap;
use std::io;

use crate::event::{Event, Frame, Reading, Sample};
use crate::feed::Feed;

/// What later events need of a thread's earlier ones.
#[derive(Default)]
struct Thread {
    name: Option<String>,
    /// Of its last sample, which the next is stored as a difference from.
    frames: Vec<Frame>,
}

impl Feed {
    /// Drops the samples and the running times from before the first reading of the clocks that `is_needed`.
    /// Nothing but [`RecentLines`](crate::RecentLines) may read the feed meanwhile.
    ///
    /// What lies beyond the offset `copied` stays too.
    pub fn trim(&self, copied: u64, is_needed: impl Fn(Reading) -> bool) -> io::Result<()> {
        let mut needed_threads = self.threads();
        let (old_head, old_start) = self.head();
        let mut head = Vec::new();
        let mut threads = BTreeMap::<u32, Thread>::new();
        let mut events = self.events();
        let mut dropped = 0;
        let offset = |position: u64| old_start + position.saturating_sub(old_head.len() as u64);
        while let Some(event) = events.next_event()? {
            match event {
                _ if offset(events.position) > copied => break,
                Event::Clocks(reading) if is_needed(reading) => break,
                Event::ThreadName { thread, name } => {
                    threads.entry(thread).or_default().name = Some(name)
                }
                Event::Sample(sample) => {
                    let frames = &mut threads.entry(sample.thread).or_default().frames;
                    frames.truncate(sample.shared as usize);
                    frames.extend(sample.frames);
                }
                Event::Clocks(_) | Event::Ran { .. } | Event::Lost(_) | Event::Unseen(_) => {}
                lasting => lasting.encode(&mut head),
            }
            dropped = events.position;
        }
        while let Some(event) = events.next_event()? {
            if let Event::Sample(Sample { thread, .. }) | Event::Ran { thread, .. } = event {
                needed_threads.insert(thread);
            }
        }
        for (thread, Thread { name, frames }) in
            threads.into_iter().filter(|(id, _)| needed_threads.contains(id))
        {
            name.into_iter().for_each(|name| Event::ThreadName { thread, name }.encode(&mut head));
            if !frames.is_empty() {
                Event::Sample(Sample { thread, frames, ..Sample::default() }).encode(&mut head);
            }
        }
        self.replace_older(head, offset(dropped))
    }
}

#[test]
fn what_is_left_reads_as_before_and_does_not_grow() {
    use crate::event::Program;

    let folder = tempfile::tempdir().unwrap();
    let feed = Feed::new(Program::default(), folder.path().into(), std::sync::Arc::new(|| {}));
    let add = |event: Event| {
        let mut bytes = Vec::new();
        event.encode(&mut bytes);
        feed.append(&bytes);
    };
    let frame = |address| Frame { address, is_return: false };
    add(Event::ThreadName { thread: 1, name: "idle".into() });
    add(Event::Sample(Sample {
        thread: 1,
        count: 1,
        frames: vec![frame(7), frame(8)],
        ..Sample::default()
    }));
    feed.set_threads([1].into_iter().collect());
    for time in 1..=60_000 {
        let thread = 10 + time as u32;
        add(Event::Clocks(Reading { monotonic_ns: time, ..Reading::default() }));
        add(Event::ThreadName { thread, name: "short-lived".into() });
        add(Event::Sample(Sample {
            thread,
            time,
            count: 1,
            frames: vec![frame(9)],
            ..Sample::default()
        }));
        if time % 20_000 == 0 {
            feed.trim(u64::MAX, |reading| reading.monotonic_ns > time - 15_000).unwrap();
        }
    }
    feed.trim(u64::MAX, |reading| reading.monotonic_ns == 60_000).unwrap();

    let mut events = feed.events();
    let left = Vec::from_iter(std::iter::from_fn(|| events.next_event().unwrap()));
    assert_eq!(left.len(), 6, "{left:?}");
    assert_eq!(left[1], Event::ThreadName { thread: 1, name: "idle".into() });
    assert!(
        matches!(&left[2], Event::Sample(base) if base.count == 0 && base.frames == [frame(7), frame(8)])
    );
    assert!(matches!(&left[5], Event::Sample(last) if last.time == 60_000));
}
