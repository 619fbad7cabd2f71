//! The file that a recording goes to.

use std::path::Path;

use tracy_record::Destination;

use crate::diagnostic::{Code, Diagnostic, Event, Events, Result, Severity};
use crate::fs::traces::recover_command;

/// Reserves a trace's path, and reports an earlier recording there that was never saved.
pub fn create_destination(path: &Path, events: &mut dyn Events) -> Result<Destination> {
    let destination = Destination::create(path).map_err(save_error)?;
    if let Some(partial) = destination.set_aside() {
        let message =
            format!("an earlier recording was never saved; {} saves it", recover_command(partial));
        events.emit(Event::Diagnostic(Diagnostic::new(Severity::Note, message)));
    }
    Ok(destination)
}

/// Adds the fix to a recorder's error.
pub fn save_error(error: tracy_record::Error) -> Diagnostic {
    use tracy_record::Error::{InUse, Write};
    let hint = match &error {
        Write { partial: Some(partial), .. } => {
            &format!("make room, then run {} to save what arrived", recover_command(partial))
        }
        Write { .. } => {
            "choose a file in a folder that exists, is writable and has room, with `-o`"
        }
        InUse(_) => "wait for that recorder to end, or choose another file",
        _ => "give the `FILE.partial` that an interrupted recording left",
    };
    Diagnostic::from(&error).with_code(Code::SaveFailed).hint(hint)
}
