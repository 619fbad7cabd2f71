//! Makes a trace of the partial file that a killed recorder left.

use std::path::Path;

use tracy_record::Options;

use super::destination::save_error;
use super::outcome::Trace;
use super::siblings;
use crate::diagnostic::{Event, Events, Result};
use crate::platform;

pub fn recover(
    partial: &Path,
    output: &Path,
    options: &Options,
    events: &mut dyn Events,
) -> Result<()> {
    let recording = tracy_record::recover(partial, output, options).map_err(save_error)?;
    // Only saving has a temporary file, which an interrupt would leave behind.
    platform::postpone_interrupts(|| {
        let saved = Trace::from(recording.save().map_err(save_error)?);
        saved.remove_stale_page();
        siblings::remove_older(&saved, events);
        events.emit(Event::Saved { path: &saved.path, warnings: &saved.warnings });
        Ok(())
    })
}
