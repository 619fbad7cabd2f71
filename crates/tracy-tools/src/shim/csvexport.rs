//! The built-in reader behind the flags and columns of upstream's `tracy-csvexport`.

mod flags;
mod rows;

use std::ffi::OsString;
use std::fs::File;
use std::io::Seek;
use std::path::Path;

use tracy_install::Tool;
use tracy_trace::Names;
use tracy_versions::Version;

use self::flags::{Flags, Mode, Request, USAGE};
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::traces;
use crate::toolchain::{self, Choice};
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
            ui::note(toolchain::fallback_note("reader", Tool::CsvExport, version));
            export(&trace, &flags)?;
        }
    }
    Ok(0)
}

fn export(trace: &Path, flags: &Flags) -> Result<()> {
    let mut file = traces::open(trace)?;
    let (names, has_open_zones) =
        first_pass(&mut file).map_err(|error| traces::read_error(trace, error))?;
    if has_open_zones && matches!(flags.mode, Mode::Statistics | Mode::Zones) {
        ui::warning(
            "zones that never ended are left out, as by upstream; `tracy-tools report` counts them",
        );
    }
    ui::to_stdout(|out| rows::write(file, &names, flags, out))
}

/// Reads the whole file, so that a damaged trace prints no row. Also says whether a zone never ended.
fn first_pass(file: &mut File) -> Result<(Names, bool), tracy_trace::Error> {
    let mut names = Names::default();
    let mut has_open_zones = false;
    tracy_trace::for_each(&*file, |record| {
        names.observe(&record);
        has_open_zones |= matches!(record, tracy_trace::Record::ZoneEnd(end) if end.time < 0);
    })?;
    file.rewind()?;
    Ok((names, has_open_zones))
}
