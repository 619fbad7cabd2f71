//! Replays a stretch of a journal that has a window.
//!
//! The first reading finds the names, which may come after their events, and where the journal ends. In the
//! second, a tracker takes the frames before the stretch, so that their names take no room in the trace. A
//! translator then goes on from its checkpoint.

use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;

use super::anchors::Anchors;
use super::answered::Answered;
use super::checkpoint::Checkpoint;
use super::track::Tracker;
use super::translate::Translator;
use crate::control::Options;
use crate::flight::Excerpt;
use crate::journal::{ClientEntry, Entry, ReadError, Reader, Snapshot, Window};
use crate::wire::welcome::Welcome;

/// A checkpoint does not hold the GPU zones that wait for their times, so it must come this much earlier.
const GPU_LEAD_NS: i64 = 500_000_000;

/// Which stretch.
pub enum Wanted {
    /// The window with which the journal ends, which is no earlier than this.
    Last {
        end: i64,
    },
    /// The window that ends with the program, though the journal's time went on.
    Until {
        exit: i64,
    },
    Within(Range<i64>),
}

#[derive(Default)]
struct Contents {
    window: Option<Window>,
    checkpoint: Vec<u8>,
    answered: Answered,
    anchors: Anchors,
    latest_time: i64,
}

/// Damage ends the journal. Whoever wrote it or read it first has reported that.
fn next<'a>(journal: &'a mut Reader<impl Read>) -> io::Result<Option<Entry<'a>>> {
    match journal.next_entry() {
        Ok(entry) => Ok(Some(entry)),
        Err(ReadError::Io(error)) => Err(error),
        Err(_) => Ok(None),
    }
}

fn read_contents(journal: &Snapshot) -> io::Result<Contents> {
    let mut contents = Contents::default();
    let mut journal = journal.read().map_err(io::Error::other)?;
    while let Some(entry) = next(&mut journal)? {
        match entry {
            Entry::Window(window) => contents.window = Some(window),
            Entry::Client(ClientEntry::Checkpoint(piece)) => {
                contents.checkpoint.extend_from_slice(piece)
            }
            Entry::Client(ClientEntry::Answer(entry)) => _ = contents.answered.restore(entry),
            Entry::Client(ClientEntry::Anchor(text)) => contents.anchors.restore(text),
            Entry::Client(ClientEntry::Time(time)) => contents.latest_time = time,
            _ => {}
        }
    }
    Ok(contents)
}

/// Also returns whether the run ended before the window began.
pub fn replay(
    journal: &Snapshot,
    welcome: &Welcome,
    wanted: Wanted,
    scratch_folder: PathBuf,
    options: &Options,
) -> io::Result<(Translator, bool)> {
    let Contents { window, checkpoint, answered, anchors, latest_time } = read_contents(journal)?;
    let window = window.ok_or(io::ErrorKind::InvalidData)?;
    let checkpoint: Option<Checkpoint> = (!checkpoint.is_empty())
        .then(move || postcard::from_bytes(&checkpoint))
        .transpose()
        .map_err(|_| io::Error::other("its start is damaged"))?;
    let (times, excerpt) = match wanted {
        Wanted::Last { end } => {
            let end = end.max(latest_time).max(0);
            (window.start(end)..end, Excerpt::last as fn(_, _) -> _)
        }
        Wanted::Until { exit } => (window.start(exit)..exit, Excerpt::last as _),
        Wanted::Within(times) => (times, Excerpt::within as _),
    };
    let Excerpt { skipped_ns, part } = excerpt(times.clone(), welcome.run_start());

    let mut journal = journal.read().map_err(io::Error::other)?;
    let start = part.filter(|part| part.from > 0).map(|_| times.start);
    let checkpoint = match start {
        Some(start) => {
            Some(skip_to(start, &mut journal, Tracker::resume(welcome.clone(), checkpoint))?)
        }
        None => checkpoint,
    };
    let welcome = Welcome { skipped_ns, ..welcome.clone() };
    let mut translator =
        Translator::resume(welcome, checkpoint, part, scratch_folder, &options.source_roots);
    while let Some(entry) = next(&mut journal)? {
        let is_whole = match entry {
            Entry::Client(ClientEntry::Frame(frame)) => translator.take_frame(frame).is_ok(),
            Entry::Client(ClientEntry::Stop) => false,
            _ => true,
        };
        if !is_whole || translator.builder().is_full() {
            break;
        }
    }
    translator.answer_from(&answered);
    translator.builder_mut().extend_to(latest_time.min(times.end) - skipped_ns);
    anchors.add_to(translator.builder_mut(), skipped_ns);
    Ok((translator, times.end < window.earliest))
}

/// Takes the frames that have nothing from `start` on.
fn skip_to(
    start: i64,
    journal: &mut Reader<impl Read>,
    mut tracker: Tracker,
) -> io::Result<Checkpoint> {
    loop {
        let start = if tracker.has_gpus() { start - GPU_LEAD_NS } else { start };
        match next(journal)? {
            Some(Entry::Client(ClientEntry::Time(time))) if time >= start => break,
            Some(Entry::Client(ClientEntry::Frame(frame)))
                if tracker.take_frame(frame).is_err() =>
            {
                break;
            }
            Some(Entry::Client(ClientEntry::Stop)) => tracker.stop(),
            Some(_) => {}
            None => break,
        }
    }
    if tracker.is_stopped() {
        while next(journal)?.is_some() {}
    }
    Ok(tracker.checkpoint())
}
