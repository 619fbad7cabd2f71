//! The built-in reader behind the flags and columns of upstream's `tracy-csvexport`.

mod flags;
mod rows;

use std::ffi::OsString;
use std::fs::File;
use std::io::Seek;
use std::path::Path;

use tracy_trace::Names;
use tracy_versions::Version;

use self::flags::{Flags, Mode, Request, USAGE};
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::traces;
use crate::toolchain::Choice;
use crate::ui;

/// The release that added the `value` column to `--unwrap`.
const FIRST_WITH_VALUE: Version = Version::new(0, 12, 0);

pub fn run(choice: &Choice, arguments: &[OsString]) -> Result<u8> {
    let version = choice.version;
    // Upstream's status for wrong usage is 1.
    match Request::parse(arguments).map_err(|error| Diagnostic::error(error).hint(USAGE))? {
        Request::Help => ui::print_line(USAGE)?,
        Request::Version => {
            ui::print_line(format!("tracy-csvexport {version} / built into tracy-tools"))?;
        }
        Request::Export { trace, mut flags } => {
            // A plot's values have no other column to go in.
            flags.has_value_column = choice.project_version >= FIRST_WITH_VALUE || flags.plots;
            ui::note(format!(
                "using the built-in reader, as `tracy-csvexport` {version} is not installed (`cargo tracy install {version}` does that)"
            ));
            export(&trace, &flags)?;
        }
    }
    Ok(0)
}

fn export(trace: &Path, flags: &Flags) -> Result<()> {
    let mut file = traces::open(trace)?;
    let names = read_names(&mut file).map_err(|error| traces::read_error(trace, error))?;
    ui::to_stdout(|out| rows::write(file, &names, flags, out))
}

/// A first pass over the whole file, so that a damaged trace prints no row.
fn read_names(file: &mut File) -> Result<Names, tracy_trace::Error> {
    let mut names = Names::default();
    tracy_trace::for_each(&*file, |record| names.observe(&record))?;
    file.rewind()?;
    Ok(names)
}
