//! Which of a command's programs get a trace, where they have no client.

use std::cmp::Reverse;

use tracy_sample::Feed;

/// A shell, and most of what a script starts, run for less.
const NOTABLE_NS: u64 = 50_000_000;
/// One that fails sooner has most likely only printed its usage.
const START_UP_NS: u64 = 10_000_000;
/// A command with less than one part in this many of another program's time is only a wrapper.
const WRAPPER_SHARE: u64 = 10;

/// Whether a program has run long enough for a trace of its own.
pub fn is_notable(feed: &Feed) -> bool {
    feed.busy_ns() >= NOTABLE_NS
}

/// Whether a program has been sampled beyond its start-up.
pub fn has_begun_work(feed: &Feed) -> bool {
    feed.has_samples() && feed.busy_ns() >= START_UP_NS
}

/// Takes the feeds in the order of their start, and puts the one for the named file first. That is the command
/// itself, unless it hardly ran. The others follow if they are notable, busiest first.
pub fn rank(mut feeds: Vec<Feed>) -> Vec<Feed> {
    let Some(command) = feeds.first().cloned() else { return feeds };
    let is_command = |feed: &Feed| feed.program().process_id == command.program().process_id;
    let most_ns = feeds.iter().map(Feed::busy_ns).max().unwrap_or(0);
    feeds.sort_by_cached_key(|feed| {
        let is_first =
            *feed == command && is_notable(feed) && feed.busy_ns() >= most_ns / WRAPPER_SHARE;
        let busy_ns = if feed.has_samples() || is_notable(feed) { feed.busy_ns() } else { 0 };
        // Where none has a sample, `env game` is about the game.
        Reverse((is_first, busy_ns, is_command(feed), feed.program().start_ns))
    });
    let notable = feeds.iter().take_while(|feed| is_notable(feed)).count();
    feeds.truncate(notable.max(1));
    feeds
}
