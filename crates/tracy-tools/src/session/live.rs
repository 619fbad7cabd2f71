//! Gathers what `--live` shows.

use std::time::Instant;

use tracy_record::{Activity, LIVE_INTERVAL, LIVE_SPAN};
use tracy_sample::{Feed, RecentLines};

use super::job::Job;
use crate::diagnostic::LiveProgram;

/// Of those without a client, which a build has by the hundred.
const MAX_SAMPLED_PROGRAMS: usize = 4;

pub struct Live {
    lines: Vec<RecentLines>,
    last_look: Instant,
}

impl Live {
    pub fn new() -> Self {
        Self { lines: Vec::new(), last_look: Instant::now() }
    }

    pub fn is_due(&self) -> bool {
        self.last_look.elapsed() >= LIVE_INTERVAL
    }

    /// `sampled` are the programs without a client, the busiest first.
    pub fn look(&mut self, jobs: &[&Job], sampled: &[Feed]) -> Vec<LiveProgram> {
        self.last_look = Instant::now();
        let mut earlier = std::mem::take(&mut self.lines);
        let mut describe = |name: &str, activity: Activity, feed: Option<&Feed>| {
            let (lines, lines_span) = feed.map_or_else(Default::default, |feed| {
                let known = earlier.extract_if(.., |lines| lines.feed() == feed).next();
                let mut recent = known.unwrap_or_else(|| RecentLines::new(feed.clone()));
                let hottest = recent.hottest(LIVE_SPAN);
                self.lines.push(recent);
                hottest
            });
            LiveProgram { name: name.into(), activity, lines, lines_span }
        };
        let mut programs = Vec::new();
        for job in jobs {
            programs.push(describe(
                &job.program,
                job.control.activity().unwrap_or_default(),
                job.feed.as_ref(),
            ));
        }
        for feed in sampled.iter().filter(|feed| !feed.has_ended()).take(MAX_SAMPLED_PROGRAMS) {
            programs.push(describe(&feed.program().name, Activity::default(), Some(feed)));
        }
        programs
    }
}
