//! The traces of a command's further clients, which lie beside the first one's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::mem;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use tracy_trace::records::Header;
use tracy_trace::{Record, Visitor};

use super::outcome::Trace;
use crate::diagnostic::{Diagnostic, Event, Events};
use crate::fs::{pages, short_path};

/// `out.tracy` gives `out.2-worker.tracy` for the second client, if that is called `worker`. The user did
/// not name that file, so if one of theirs is there, a higher number is taken.
pub fn path_for(first: &Path, program: &str, taken: &[PathBuf]) -> PathBuf {
    let is_free = |path: &PathBuf| {
        !taken.contains(path) && (path.symlink_metadata().is_err() || is_sibling(first, path))
    };
    let number = taken.len().max(1) + 1;
    (number..).map(|number| numbered(first, number, program)).find(is_free).unwrap_or_default()
}

/// Puts each further trace of a recording with its first, if that is among the `traces`.
pub fn group_by_recording(traces: &[PathBuf]) -> Vec<Vec<PathBuf>> {
    let all = BTreeSet::from_iter(traces);
    let mut by_first = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for trace in traces {
        let first = trace.with_extension("").with_extension("tracy");
        let is_further = all.contains(&first) && is_sibling(&first, trace);
        by_first
            .entry(if is_further { first } else { trace.clone() })
            .or_default()
            .push(trace.clone());
    }
    by_first.into_values().collect()
}

/// Renames the `traces` that are left of a recording, so that one is `first` and the others follow on from it.
pub fn close_gaps(first: &Path, traces: &mut [Trace]) {
    let mut in_order = Vec::from_iter(traces);
    in_order
        .sort_by_key(|trace| if trace.path == first { None } else { number(first, &trace.path) });
    let mut taken = Vec::new();
    for trace in in_order {
        let path = match header(&trace.path) {
            _ if taken.is_empty() => first.into(),
            Some(header) => path_for(first, &String::from_utf8_lossy(&header.program), &taken),
            None => trace.path.clone(),
        };
        // A higher number may be that of a trace which is still to be moved.
        let is_earlier = taken.is_empty() || number(first, &path) < number(first, &trace.path);
        if is_earlier && fs::rename(&trace.path, &path).is_ok() {
            trace.is_minor &= !taken.is_empty();
            trace.path = path;
        }
        taken.push(trace.path.clone());
    }
}

/// Once `first` is among the `saved` traces, removes the siblings that an earlier recording left.
pub fn remove_stale(first: &Path, saved: &[Trace], events: &mut dyn Events) {
    let is_saved = |path: &Path| saved.iter().any(|trace| trace.path == path);
    if let Some(first) = saved.iter().find(|trace| trace.path == first) {
        remove(first, |path| !is_saved(path), events);
    }
}

/// The same for a recovered trace. Its own siblings are there already, and were saved after it began.
pub fn remove_older(first: &Trace, events: &mut dyn Events) {
    let began = header(&first.path).map(|header| Duration::from_secs(header.capture_date));
    let saved_at =
        |path: &Path| path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok();
    remove(first, |path| saved_at(path).is_some_and(|time| Some(time) < began), events);
}

fn remove(first: &Trace, is_stale: impl Fn(&Path) -> bool, events: &mut dyn Events) {
    // The siblings of `out.bin` have the same names as those of `out.tracy`.
    let namesake = first.path.with_extension("tracy");
    if namesake != first.path && namesake.exists() {
        return;
    }
    for path in list(&first.path).into_iter().filter(|path| is_stale(path)) {
        let name = short_path(&path);
        let warning = if !first.has_replaced {
            // With no earlier trace, nothing shows whose it is.
            format!("`{name}` is named like a part of this recording, but is older")
        } else if let Err(cause) = fs::remove_file(&path) {
            format!("cannot remove `{name}`, which is of an earlier recording: {cause}")
        } else {
            pages::remove_stale(&path);
            events.emit(Event::RemovedStale { path: &path });
            continue;
        };
        events.emit(Event::Diagnostic(Diagnostic::warning(warning)));
    }
}

/// Siblings are numbered from 2 with no gaps, which tells them from a user's `out.20240501-game.tracy`.
fn list(first: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(first.with_file_name(".")).into_iter().flatten().flatten();
    let paths = entries.map(|entry| first.with_file_name(entry.file_name()));
    let all: BTreeSet<_> = paths.filter_map(|path| Some((number(first, &path)?, path))).collect();
    let mut last = 1;
    let follows = |(number, _): &(usize, PathBuf)| *number <= mem::replace(&mut last, *number) + 1;
    let unbroken = all.into_iter().take_while(follows).map(|(_, path)| path);
    unbroken.filter(|path| is_sibling(first, path)).collect()
}

fn numbered(first: &Path, number: usize, program: &str) -> PathBuf {
    let program = program.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "_");
    first.with_extension(format!("{number}-{program}.tracy"))
}

/// The number in a name that has the form of a sibling's.
fn number(first: &Path, path: &Path) -> Option<usize> {
    let name = Path::new(path.file_stem()?);
    let number = name.extension()?.to_str()?.split_once('-')?.0.parse().ok()?;
    (number >= 2 && name.file_stem() == first.file_stem()).then_some(number)
}

/// The name is not enough. The trace in the file must also be of the program in the name.
fn is_sibling(first: &Path, path: &Path) -> bool {
    let is_file = path.symlink_metadata().is_ok_and(|file| file.is_file());
    let Some(number) = number(first, path).filter(|_| is_file) else { return false };
    header(path).is_some_and(|header| {
        numbered(first, number, &String::from_utf8_lossy(&header.program)) == path
    })
}

/// Reads no further than that.
fn header(trace: &Path) -> Option<Box<Header>> {
    struct Start(Option<Box<Header>>);

    impl Visitor for Start {
        fn record(&mut self, record: Record) -> ControlFlow<()> {
            let Record::Header(header) = record else { return ControlFlow::Continue(()) };
            self.0 = Some(header);
            ControlFlow::Break(())
        }
    }

    let mut start = Start(None);
    tracy_trace::read(File::open(trace).ok()?, &mut start).ok()?;
    start.0
}
