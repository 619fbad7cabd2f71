//! Makes a trace of the partial file that a killed recorder left.

use std::path::Path;

use tracy_record::Options;

use super::destination::save_error;
use super::outcome::Outcome;
use crate::diagnostic::{Events, Result};
use crate::platform;

pub fn recover(
    partial: &Path,
    output: &Path,
    options: &Options,
    events: &mut dyn Events,
) -> Result<Outcome> {
    let recording = tracy_record::recover(partial, output, options).map_err(save_error)?;
    // Only saving has a temporary file, which an interrupt would leave behind.
    let saved = platform::postpone_interrupts(|| recording.save()).map_err(save_error)?;
    let mut outcome = Outcome::default();
    outcome.add_trace(saved.into(), events);
    Ok(outcome)
}
