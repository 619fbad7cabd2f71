//! `convert` and `recover`: one file in, a trace out.

use std::fs::File;
use std::path::PathBuf;

use tracy_trace::{FileVersion, PendingFile};
use tracy_versions::Version;

use super::recording::SourceArgs;
use crate::error::{Context, Error, Result};
use crate::session::{self, Outcome};
use crate::terminal::{self, short_path};
use crate::traces::unreadable;

#[derive(clap::Args)]
pub struct ConvertArgs {
    /// The trace to read
    trace: PathBuf,
    /// The Tracy release that must open the result
    #[arg(long, value_name = "VERSION")]
    to: Version,
    /// Where to save the result; it may be the trace itself
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub struct RecoverArgs {
    /// The `FILE.partial` that a recorder left when it was killed
    partial: PathBuf,
    /// Where to save the trace
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn convert(ConvertArgs { trace, to, output }: ConvertArgs) -> Result<u8> {
    if tracy_versions::release(to).is_none() {
        let known: Vec<_> =
            tracy_versions::releases().iter().map(|release| release.version.to_string()).collect();
        return Err(Error::usage(format!(
            "cannot convert to Tracy {to}, which is not in the catalog"
        ))
        .hint(format!("choose one of {}", known.join(", "))));
    }
    let cannot_write = || format!("cannot write `{}`", output.display());
    let source = File::open(&trace).map_err(|error| unreadable(&trace, error.into()))?;
    let mut sink = PendingFile::create(&output).with_context(cannot_write)?;
    let conversion =
        match tracy_trace::convert(source, &mut sink, FileVersion(to.major, to.minor, to.patch)) {
            Err(tracy_trace::Error::Io(cause)) => {
                return Err(cause).context(format!(
                    "cannot convert `{}` to `{}`",
                    trace.display(),
                    output.display()
                ));
            }
            outcome => outcome.map_err(|error| unreadable(&trace, error))?,
        };
    sink.commit().with_context(cannot_write)?;
    for (what, count) in &conversion.dropped {
        terminal::warning(format!("{to} cannot hold {what}; dropped: {count}"));
    }
    terminal::status("Saved", format!("{} ({} to {to})", short_path(&output), conversion.from));
    Ok(0)
}

pub fn recover(args: RecoverArgs) -> Result<u8> {
    let mut options = tracy_record::Options::default();
    options.source_roots = args.sources.roots(None)?;
    let recording = tracy_record::recover(&args.partial, &args.output, &options);
    let outcome =
        Outcome::from(recording.and_then(|recording| recording.save()).map_err(session::explain)?);
    outcome.traces.iter().for_each(session::Trace::announce);
    Ok(outcome.status)
}
