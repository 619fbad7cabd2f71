//! The sampled programs that no client has claimed, and their place in a partial file.

use std::mem;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tracy_record::{Control, Destination, Ending, Options, SampledFlight, is_notable, rank};
use tracy_sample::{Feed, Sampler};

use super::destination::{create_destination, save_error};
use super::plan::Plan;
use crate::diagnostic::{Diagnostic, Events, Result, Severity};

/// A build starts thousands of programs. Of those that have ended, the busiest are kept.
pub const MAX_PROGRAMS: usize = 20;
/// A client starts within this time of its program, unless the program starts it by hand.
const CLIENT_START: Duration = Duration::from_millis(500);

/// Which processes get traces.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Process,
    Tree,
}

pub struct Sampled {
    process: u32,
    scope: Scope,
    /// In the order of their start.
    programs: Vec<Program>,
    /// When the first began, on the sampler's clock.
    start_ns: Option<i64>,
    started: Instant,
    /// Holds their feeds once a client has taken the named file. It never becomes a trace.
    own_journal: Option<Destination>,
    own_journal_path: PathBuf,
    flight: Option<SampledFlight>,
    /// The notable programs that get no trace.
    left_out: usize,
    left_out_ns: u64,
    /// Set once their traces are being saved. Later programs are kept only for a client to claim.
    is_over: bool,
}

struct Program {
    feed: Feed,
    seen: Instant,
}

impl Program {
    /// Whether its start is over. A client sleeps through most of its own, to calibrate its timer.
    fn is_settled(&self) -> bool {
        let age = self.seen.elapsed();
        let is_at_work = Duration::from_nanos(self.feed.busy_ns()) > age / 2;
        age > CLIENT_START || is_notable(&self.feed) && is_at_work
    }
}

/// A program whose trace is to be saved.
pub struct Chosen {
    pub feed: Feed,
    pub ending: Ending,
    /// Where `--duration` ends its trace.
    pub limit: Option<Duration>,
}

impl Sampled {
    pub fn new(process: u32, scope: Scope, plan: &Plan) -> Self {
        Self {
            process,
            scope,
            programs: Vec::new(),
            start_ns: None,
            started: Instant::now(),
            own_journal: None,
            own_journal_path: plan.output.with_added_extension("others"),
            flight: SampledFlight::new(&plan.output, &plan.options),
            left_out: 0,
            left_out_ns: 0,
            is_over: false,
        }
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// For their numbered traces, if only a window is kept.
    pub fn control(&self) -> Option<&Control> {
        self.flight.as_ref().map(|flight| &flight.control)
    }

    /// Those that may get traces, the one for the named file first.
    pub fn in_scope(&self) -> Vec<Feed> {
        rank(self.feeds().filter(|feed| self.is_in_scope(feed)).cloned().collect())
    }

    fn feeds(&self) -> impl Iterator<Item = &Feed> {
        self.programs.iter().map(|program| &program.feed)
    }

    fn is_in_scope(&self, feed: &Feed) -> bool {
        !self.is_over && (self.scope == Scope::Tree || feed.program().process_id == self.process)
    }

    fn take_new(&mut self, sampler: &Sampler) {
        for feed in sampler.take_feeds() {
            self.start_ns.get_or_insert(feed.program().start_ns);
            self.programs.push(Program { feed, seen: Instant::now() });
        }
    }

    /// Takes new programs, drops those that will get no trace, and keeps the rest's samples in a partial file.
    /// `named` is the named file, until a client takes it.
    pub fn poll(
        &mut self,
        sampler: &Sampler,
        mut named: Option<&mut Destination>,
        events: &mut dyn Events,
    ) -> Result<()> {
        self.take_new(sampler);
        for feed in self.drop_ended() {
            named
                .as_deref_mut()
                .or(self.own_journal.as_mut())
                .into_iter()
                .for_each(|one| one.drop_feed(&feed));
        }
        let is_kept = |feed: &&Feed| {
            is_notable(feed) || named.is_some() && feed.program().process_id == self.process
        };
        let kept: Vec<Feed> =
            self.feeds().filter(|feed| self.is_in_scope(feed)).filter(is_kept).cloned().collect();
        let mut all = Vec::new();
        if self.flight.is_some() {
            all = self.in_scope();
            all.extend(Vec::from_iter(self.feeds().filter(|feed| !all.contains(feed)).cloned()));
        }
        let mut journal = match (named, &mut self.own_journal) {
            _ if kept.is_empty() => None,
            (Some(journal), _) | (None, Some(journal)) => Some(journal),
            (None, none) => Some(none.insert(create_destination(&self.own_journal_path, events)?)),
        };
        if let Some(flight) = &mut self.flight {
            flight.poll(&all, &kept, journal.as_deref_mut()).map_err(save_error)?;
        }
        let Some(journal) = journal else { return Ok(()) };
        kept.iter().try_for_each(|feed| journal.keep_feed(feed)).map_err(save_error)
    }

    fn drop_ended(&mut self) -> Vec<Feed> {
        let mut kept = self.in_scope();
        kept.truncate(MAX_PROGRAMS);
        // The command's own tells `rank` which that is.
        kept.extend(self.feeds().next().filter(|feed| self.is_in_scope(feed)).cloned());
        let is_dropped =
            |program: &mut Program| program.feed.has_ended() && !kept.contains(&program.feed);
        let dropped: Vec<Feed> =
            self.programs.extract_if(.., is_dropped).map(|program| program.feed).collect();
        dropped.iter().for_each(|feed| self.leave_out(feed));
        dropped
    }

    fn leave_out(&mut self, feed: &Feed) {
        feed.abandon();
        if is_notable(feed) && !self.is_over {
            self.left_out += 1;
            self.left_out_ns += feed.busy_ns();
        }
    }

    /// Hands the samples of the program that a process runs now to its client.
    pub fn claim(&mut self, sampler: &Sampler, process: u32) -> Option<Feed> {
        sampler.catch_up();
        self.take_new(sampler);
        let at = self
            .programs
            .iter()
            .rposition(|program| program.feed.program().process_id == process)?;
        let feed = self.programs.remove(at).feed;
        self.own_journal.iter_mut().for_each(|journal| journal.drop_feed(&feed));
        Some(feed)
    }

    /// Whether a process has run its program for a while, with no sign of a client.
    pub fn is_settled(&self, process: u32) -> bool {
        let latest =
            self.programs.iter().rfind(|program| program.feed.program().process_id == process);
        latest.is_some_and(Program::is_settled)
    }

    /// Whether that holds for the newest program that runs. Older ones have had longer, or wait for it.
    pub fn are_all_settled(&self) -> bool {
        let newest = self.programs.iter().rfind(|program| !program.feed.has_ended());
        newest.map_or(self.started.elapsed() > CLIENT_START, Program::is_settled)
    }

    /// Whether the process has exited, and runs no other program.
    pub fn has_ended(&self) -> bool {
        let mut own = self.feeds().filter(|feed| feed.program().process_id == self.process);
        own.all(Feed::has_ended)
    }

    /// How long the process's first program took, once it has ended. A client takes its program away.
    pub fn lasted(&self) -> Option<Duration> {
        self.feeds().find(|feed| feed.program().process_id == self.process)?.lasted()
    }

    /// The limit that has been reached, if any has.
    pub fn limit_reached(&self, options: &Options) -> Option<Ending> {
        let size: u64 = self.feeds().filter(|feed| self.is_in_scope(feed)).map(Feed::size).sum();
        if options.duration.is_some_and(|limit| self.started.elapsed() >= limit) {
            Some(Ending::DurationReached)
        } else {
            options.max_bytes.is_some_and(|limit| size >= limit).then_some(Ending::SizeReached)
        }
    }

    /// How much of `--duration` was left when a program began.
    fn time_left(&self, feed: &Feed, duration: Duration) -> Duration {
        let later_ns = feed.program().start_ns - self.start_ns.unwrap_or(0);
        duration.saturating_sub(Duration::from_nanos(later_ns.max(0) as u64))
    }

    /// The programs that would get traces now, the one for the named file first.
    pub fn ranked(&self, options: &Options) -> Vec<Feed> {
        let is_in_time = |feed: &&Feed| {
            options.duration.is_none_or(|limit| !self.time_left(feed, limit).is_zero())
        };
        rank(
            self.feeds()
                .filter(|feed| self.is_in_scope(feed))
                .filter(is_in_time)
                .cloned()
                .collect(),
        )
    }

    /// Brings the samples up to this moment.
    pub fn catch_up(&mut self, sampler: &Sampler) {
        sampler.catch_up();
        self.take_new(sampler);
    }

    /// Ends the sampling of all programs, of which `feeds` get traces. `ending` is for those that still run.
    /// Also returns the partial file to remove once they are saved.
    pub fn finish(
        &mut self,
        feeds: Vec<Feed>,
        ending: &Ending,
        options: &Options,
    ) -> (Vec<Chosen>, Option<Destination>) {
        self.flight.iter_mut().for_each(SampledFlight::finish);
        let choose = |feed: Feed| {
            let limit = options.duration.map(|limit| self.time_left(&feed, limit));
            let is_cut = limit.zip(feed.lasted()).is_some_and(|(limit, lasted)| lasted > limit);
            // A terminal's Ctrl-C may have ended it before we noticed.
            let was_stopped =
                *ending == Ending::Stopped && feed.program().process_id == self.process;
            let ending = match feed.lasted() {
                _ if is_cut => Ending::DurationReached,
                Some(_) if !was_stopped => Ending::ProgramExited,
                _ => ending.clone(),
            };
            Chosen { feed, ending, limit }
        };
        let chosen: Vec<_> = feeds.into_iter().take(MAX_PROGRAMS).map(choose).collect();
        for Program { feed, seen } in mem::take(&mut self.programs) {
            if chosen.iter().any(|one| one.feed == feed) {
                continue;
            } else if is_notable(&feed) {
                self.leave_out(&feed);
            } else {
                self.programs.push(Program { feed, seen });
            }
        }
        self.is_over = true;
        (chosen, self.own_journal.take())
    }

    /// Says which programs have no trace, though they ran for long.
    pub fn note(&self) -> Option<Diagnostic> {
        let count = self.left_out;
        let programs = if count == 1 { "program" } else { "programs" };
        let ran = format!(
            "{count} more {programs} ran for {:.2} s, with no trace",
            self.left_out_ns as f64 / 1e9
        );
        let message = match self.scope {
            Scope::Process => format!(
                "{ran}; `run --children` and `record -- COMMAND` record child processes too"
            ),
            Scope::Tree => format!("{ran}; at most the {MAX_PROGRAMS} busiest get one"),
        };
        (count > 0).then(|| Diagnostic::new(Severity::Note, message))
    }
}
