//! Makes traces of the partial file that a killed recorder left.

use std::path::Path;

use tracy_record::{Ending, Options, Recording};

use super::destination::{create_destination, save_error};
use super::outcome::Trace;
use super::plan::ProjectVersion;
use super::siblings;
use crate::diagnostic::{Event, Events, Result};
use crate::platform;

/// If it holds further programs, their traces go beside `output`.
pub fn recover(
    partial: &Path,
    output: &Path,
    mut options: Options,
    events: &mut dyn Events,
) -> Result<()> {
    options.version = Some(ProjectVersion::default().file_version());
    let recording = tracy_record::recover(partial, output, &options).map_err(save_error)?;
    let others = recording.other_programs().to_vec();
    options.flight = recording.flight().cloned();
    // Only saving has a temporary file, which an interrupt would leave behind.
    platform::postpone_interrupts(|| {
        let first = save(recording)?;
        siblings::remove_older(&first, events);
        events.emit(Event::Saved { path: &first.path, warnings: &first.warnings });
        let mut taken = vec![first.path];
        for feed in others {
            let destination = create_destination(
                &siblings::path_for(output, &feed.program().name, &taken),
                events,
            )?;
            let recording =
                Recording::of_samples(&feed, Ending::Recovered, None, destination, &options);
            let saved = save(recording.map_err(save_error)?)?;
            events.emit(Event::Saved { path: &saved.path, warnings: &[] });
            taken.push(saved.path);
        }
        Ok(())
    })
}

fn save(recording: Recording) -> Result<Trace> {
    let saved = Trace::from(recording.save().map_err(save_error)?);
    saved.remove_stale_page();
    Ok(saved)
}
