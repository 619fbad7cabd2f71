//! `convert`: a trace in another release's file version.

use std::path::PathBuf;

use tracy_trace::FileVersion;
use tracy_versions::Version;

use crate::diagnostic::{Diagnostic, Result};
use crate::fs::{pages, short_path, traces, write_atomically};
use crate::{toolchain, ui};

#[derive(clap::Args)]
pub struct Args {
    /// The trace to read
    trace: PathBuf,
    /// The Tracy release that must open the result
    #[arg(long, value_name = "VERSION")]
    to: Version,
    /// Where to save the result; it may be the trace itself
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn convert(Args { trace, to, output }: Args) -> Result<u8> {
    if tracy_versions::release(to).is_none() {
        let message = format!("cannot convert to Tracy {to}, which is not in the catalog");
        return Err(Diagnostic::usage(message)
            .hint(format!("choose one of {}", toolchain::catalogued_versions())));
    }
    let source = traces::open_for_two_passes(&trace)?;
    let file_version = FileVersion(to.major, to.minor, to.patch);
    // In place, it is the same recording still.
    let replaces_other = output.exists() && traces::check_not_overwritten(&trace, &output).is_ok();
    let mut trace_fault = None;
    let result = write_atomically(&output, |out| {
        tracy_trace::convert(source, out, file_version)
            .map_err(|error| traces::split_error(&trace, error, &mut trace_fault))
    });
    let conversion = trace_fault.map_or(result, Err)?;
    if replaces_other {
        pages::remove_stale(&output);
    }
    for (what, count) in &conversion.dropped {
        ui::warning(format!("{to} cannot hold {what}; dropped: {count}"));
    }
    ui::status("Saved", format!("{} ({} to {to})", short_path(&output), conversion.from));
    Ok(0)
}
