//! Analyses a trace while it is saved, which spares the summary reading it back.

use std::thread::JoinHandle;

use tracy_record::{Error, Recording, Saved};
use tracy_report::{Options, Profile};

/// It may go on for a moment after the trace is safe.
pub struct Analysis(JoinHandle<Option<Profile>>);

impl Analysis {
    /// Waits for it. Without a profile, the file must be read.
    pub fn finish(self) -> Option<Profile> {
        self.0.join().ok()?
    }
}

/// The saving keeps pace with the analysis, and goes on alone if that fails.
pub fn save(
    recording: Recording,
    options: Option<Options>,
) -> Result<(Saved, Option<Analysis>), Error> {
    let Some(options) = options else { return Ok((recording.save()?, None)) };
    let (tap, tapped) = tracy_trace::tap();
    let thread = std::thread::Builder::new().name("analysis".into());
    let thread = thread.spawn(move || Profile::read_tapped(tapped, &options));
    Ok((recording.save_tapped(Some(tap))?, thread.ok().map(Analysis)))
}
