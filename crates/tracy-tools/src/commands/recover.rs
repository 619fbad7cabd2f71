//! `recover`: a trace from the partial file of a recorder that was killed.

use std::path::PathBuf;

use super::sources::SourceArgs;
use crate::diagnostic::Result;
use crate::session;
use crate::ui::SessionReporter;

#[derive(clap::Args)]
pub struct Args {
    /// The `FILE.partial` that a recorder left when it was killed
    partial: PathBuf,
    /// Where to save the trace
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn recover(args: Args) -> Result<u8> {
    let mut options = tracy_record::Options::default();
    options.source_roots = args.sources.roots(None)?;
    session::recover(&args.partial, &args.output, options, &mut SessionReporter::default())?;
    Ok(0)
}
