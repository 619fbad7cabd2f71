//! Saves the traces of programs that have no client, on a thread of its own.

use std::path::PathBuf;
use std::thread::JoinHandle;

use tracy_record::{Destination, Options, Recording};

use super::destination::{create_destination, save_error};
use super::outcome::{Outcome, Trace};
use super::plan::Plan;
use super::sampled::Chosen;
use super::siblings;
use crate::diagnostic::{Code, Context, Diagnostic, Events, Result};
use crate::fs::traces::recover_command;

/// A further program gets a summary if it has one part in this many of the sampled time.
const SUMMARY_SHARE: u64 = 5;

pub struct Saving {
    /// Where the traces go.
    pub paths: Vec<PathBuf>,
    /// Holds their samples meanwhile.
    partial: PathBuf,
    thread: JoinHandle<Vec<Result<Trace>>>,
}

impl Saving {
    /// The first of `chosen` goes to `named`, if no client has taken that. The others go beside it, where
    /// `taken` are in use. `journal` is removed afterwards.
    pub fn start(
        plan: &Plan,
        chosen: Vec<Chosen>,
        mut named: Option<Destination>,
        journal: Option<Destination>,
        mut taken: Vec<PathBuf>,
        events: &mut dyn Events,
    ) -> Result<Self> {
        let partial = journal
            .as_ref()
            .map_or(&*plan.output, Destination::path)
            .with_added_extension("partial");
        let first_new = taken.len();
        let total_ns: u64 = chosen.iter().map(|one| one.feed.busy_ns()).sum();
        let mut work = Vec::new();
        for one in chosen {
            let is_minor = named.is_none() && one.feed.busy_ns() < total_ns / SUMMARY_SHARE;
            let destination = match named.take() {
                Some(named) => named,
                None => create_destination(
                    &siblings::path_for(&plan.output, &one.feed.program().name, &taken),
                    events,
                )?,
            };
            taken.push(destination.path().into());
            work.push((one, destination, is_minor));
        }
        let Plan { mut options, project, .. } = plan.clone();
        let save_all = move || {
            options.version = Some(project.file_version());
            // The named file's partial one has the samples of all, so it goes last.
            let saved = work.into_iter().rev().map(|(one, destination, is_minor)| {
                Ok(Trace { is_minor, ..save(one, destination, &options).map_err(save_error)? })
            });
            let saved: Vec<_> = saved.collect();
            if let Some(journal) = journal.filter(|_| saved.iter().all(Result::is_ok)) {
                journal.complete();
            }
            saved.into_iter().rev().collect()
        };
        let thread = std::thread::Builder::new().name("saving".into()).spawn(save_all);
        Ok(Self {
            paths: taken.split_off(first_new),
            partial,
            thread: thread.context("cannot start the recorder's thread")?,
        })
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn finish(self, outcome: &mut Outcome, events: &mut dyn Events) {
        let panicked = |_| {
            let hint = format!("{} may save the samples", recover_command(&self.partial));
            vec![Err(Diagnostic::error("the recorder panicked")
                .with_code(Code::SaveFailed)
                .hint(hint))]
        };
        for saved in self.thread.join().unwrap_or_else(panicked) {
            match saved {
                Ok(trace) => outcome.add_trace(trace, events),
                Err(error) => outcome.add_failure(error, events),
            }
        }
    }

    /// Gives it up before the process exits with `error`.
    pub fn abandon(self, error: Diagnostic) -> Diagnostic {
        if !self.partial.exists() {
            return error;
        }
        error.hint(format!("{} saves the samples", recover_command(&self.partial)))
    }
}

fn save(
    chosen: Chosen,
    destination: Destination,
    options: &Options,
) -> Result<Trace, tracy_record::Error> {
    let Chosen { feed, ending, limit } = chosen;
    Ok(Recording::of_samples(&feed, ending, limit, destination, options)?.save()?.into())
}
