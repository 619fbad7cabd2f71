//! `diff`: compare two traces, or two folders of runs.

use std::path::{Path, PathBuf};

use tracy_report::diff::Comparison;
use tracy_report::{Options, Profile};

use super::comparing::ComparingArgs;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::{short_path, traces};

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
    let base_runs = load(&args.base, &base)?;
    let new_runs = load(&args.new, &new)?;
    let mut comparison =
        Comparison::new(&base_runs, &new_runs, &comparing.rules, |side, run, options| {
            load_again(&[&base, &new][side][run], options)
        })?;
    comparison.name_sides([&args.base, &args.new].map(|side| short_path(side).to_string()));
    comparing.write(&comparison)?;
    comparing.judge(&comparison)
}

/// A subfolder names the runs in it, unless they know what they are of.
fn load(side: &Path, traces: &[PathBuf]) -> Result<Vec<Profile>> {
    let load = |trace: &PathBuf| {
        let mut run = traces::load(trace, &Options::for_comparison())?;
        run.shrink_for_comparison();
        let subfolder = trace.strip_prefix(side).ok().and_then(Path::parent).unwrap_or("".as_ref());
        let member = &mut run.label_mut().member;
        if member.is_empty() {
            *member = subfolder.to_string_lossy().into();
        }
        Ok(run)
    };
    traces.iter().map(load).collect()
}

fn load_again(trace: &Path, options: &Options) -> Result<Profile> {
    if !trace.is_file() {
        return Err(Diagnostic::error(format!("cannot read `{}` twice", trace.display()))
            .note("a trace with this many paths or zone names needs two passes, which a pipe does not allow")
            .hint("save the trace to a file first"));
    }
    traces::load(trace, options)
}
