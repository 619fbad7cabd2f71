//! `diff`: compare two traces, or two folders of runs.

use std::path::{Path, PathBuf};

use tracy_report::Options;

use super::compared_runs::{ComparedRuns, compare};
use super::comparing::ComparingArgs;
use crate::diagnostic::Result;
use crate::fs::{short_path, traces};
use crate::session;

#[derive(clap::Args)]
pub struct Args {
    /// Before the change: a trace, a snapshot of timings, or a folder of runs or of a suite's traces
    base: PathBuf,
    /// After the change: the same
    new: PathBuf,
    /// Where to write the comparison, or `-` for stdout [default: stdout]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    comparing: ComparingArgs,
}

pub fn diff(args: Args) -> Result<u8> {
    let base = traces::runs_of(&args.base)?;
    let new = traces::runs_of(&args.new)?;
    if let Some(output) = &args.output {
        base.iter()
            .chain(&new)
            .try_for_each(|trace| traces::check_not_overwritten(trace, output))?;
    }
    let comparing = args.comparing.check(args.output.as_deref())?;
    let sides = [load(&args.base, &base)?, load(&args.new, &new)?];
    let mut comparison = compare(&sides, &comparing.rules)?;
    comparison.name_sides([&args.base, &args.new].map(|side| short_path(side).to_string()));
    comparing.write(&comparison)?;
    comparing.judge(&comparison)
}

fn load(side: &Path, traces: &[PathBuf]) -> Result<ComparedRuns> {
    let mut runs = ComparedRuns::default();
    for traces in session::group_by_recording(traces) {
        let subfolder =
            traces[0].strip_prefix(side).ok().and_then(Path::parent).unwrap_or("".as_ref());
        runs.add_traces(&traces, &Options::for_comparison(), |run| {
            // A subfolder names the runs in it, unless they know what they are of.
            let member = &mut run.label_mut().member;
            if member.is_empty() {
                *member = subfolder.to_string_lossy().into();
            }
            true
        })?;
    }
    Ok(runs)
}
