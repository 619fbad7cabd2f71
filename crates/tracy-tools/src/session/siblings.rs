//! The traces of a command's further clients, which lie beside the first one's.

use std::fs::{self, File};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tracy_trace::{Record, Visitor};

use super::outcome::Trace;
use crate::diagnostic::{Diagnostic, Event, Events};
use crate::fs::{pages, short_path};

/// `out.tracy` gives `out.2-worker.tracy` for the second client, if that is called `worker`. The user did
/// not name that file, so if one of theirs is there, a higher number is taken.
pub fn path_for(first: &Path, number: usize, program: &str, taken: &[PathBuf]) -> PathBuf {
    let is_free = |path: &PathBuf| {
        !taken.contains(path) && (path.symlink_metadata().is_err() || is_sibling(first, path))
    };
    (number..).map(|number| numbered(first, number, program)).find(is_free).unwrap_or_default()
}

/// Once `first` is among the `saved` traces, removes the siblings that an earlier recording left.
pub fn remove_stale(first: &Path, saved: &[Trace], events: &mut dyn Events) {
    let is_saved = |path: &Path| saved.iter().any(|trace| trace.path == path);
    // The siblings of `out.bin` have the same names as those of `out.tracy`.
    let namesake = first.with_extension("tracy");
    if !is_saved(first) || namesake != first && namesake.exists() {
        return;
    }
    let entries = fs::read_dir(first.with_file_name(".")).into_iter().flatten().flatten();
    let mut stale: Vec<_> = (entries.map(|entry| first.with_file_name(entry.file_name())))
        .filter(|path| !is_saved(path) && is_sibling(first, path))
        .collect();
    stale.sort();
    for path in stale {
        match fs::remove_file(&path) {
            Ok(()) => {
                pages::remove_stale(&path);
                events.emit(Event::RemovedStale { path: &path });
            }
            Err(cause) => events.emit(Event::Diagnostic(Diagnostic::warning(format!(
                "cannot remove `{}`, which is of an earlier recording: {cause}",
                short_path(&path)
            )))),
        }
    }
}

fn numbered(first: &Path, number: usize, program: &str) -> PathBuf {
    let program = program.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "_");
    first.with_extension(format!("{number}-{program}.tracy"))
}

/// The name is not enough, since a user's `out.2024-05.tracy` has the same form. The trace in the file
/// must also be of the program in the name.
fn is_sibling(first: &Path, path: &Path) -> bool {
    let number = || {
        let suffix = Path::new(path.file_stem()?).extension()?.to_str()?;
        suffix.split_once('-')?.0.parse().ok().filter(|&number| number >= 2)
    };
    let Some(number) = number() else { return false };
    path.with_extension("").file_stem() == first.file_stem()
        && path.symlink_metadata().is_ok_and(|file| file.is_file())
        && program_in(path).is_some_and(|program| numbered(first, number, &program) == path)
}

/// Reads no further than the header.
fn program_in(trace: &Path) -> Option<String> {
    struct Program(Option<String>);

    impl Visitor for Program {
        fn record(&mut self, record: Record) -> ControlFlow<()> {
            let Record::Header(header) = record else { return ControlFlow::Continue(()) };
            self.0 = Some(String::from_utf8_lossy(&header.program).into_owned());
            ControlFlow::Break(())
        }
    }

    let mut program = Program(None);
    tracy_trace::read(File::open(trace).ok()?, &mut program).ok()?;
    program.0
}
