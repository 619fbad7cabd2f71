//! Our sampler's samples, in a client's trace.

use tracy_sample::{Feed, Timeline};
use tracy_trace::Warning;
use tracy_trace::conventions::NO_SAMPLES_WARNING;

use super::clock::client_clock;
use crate::control::{Options, Samples};
use crate::error::Error;
use crate::recording::Recording;
use crate::wire::welcome::Welcome;

const OTHER_CLOCK: &str = "The client has a timer of its own, so ours could not be put on its clock. Build it \
                           with Tracy's timer, or record with `--sampler client`.";

/// A client lives on after its program, and so do its program's other threads.
#[derive(Clone, Copy, PartialEq)]
pub enum RunEnd {
    /// The trace lasts as long as it should already.
    Known,
    Unknown,
}

pub fn add_own_samples(
    recording: &mut Recording,
    welcome: &Welcome,
    feed: &Feed,
    end: RunEnd,
    options: &Options,
) -> Result<(), Error> {
    let Some(time_of) = client_clock(welcome, feed.program().clocks) else {
        feed.abandon();
        recording.add_warnings([no_samples(OTHER_CLOCK)]);
        return Ok(());
    };
    let builder = recording.builder();
    let has_ended = end == RunEnd::Known || builder.has_crashed();
    let run = builder.run_start()..=if has_ended { builder.latest_time() } else { i64::MAX };
    recording.add_samples(feed, Timeline::Client { time_of: &time_of, run }, options)
}

/// From wherever the options say that they come.
pub fn add_samples(
    recording: &mut Recording,
    welcome: &Welcome,
    end: RunEnd,
    options: &Options,
) -> Result<(), Error> {
    match &options.samples {
        Samples::FromClient => {}
        Samples::Missing(cause) => recording.add_warnings([no_samples(cause)]),
        Samples::FromFeed(feed) => {
            feed.flush();
            add_own_samples(recording, welcome, feed, end, options)?;
        }
    }
    Ok(())
}

/// `cause` also gives the fix.
pub fn no_samples(cause: &str) -> Warning {
    let message =
        format!("There are no samples, so time is known by zone but not by line. {cause}");
    Warning::new(NO_SAMPLES_WARNING, message)
}
