//! `crop`: a time range of a trace, as a trace.

use std::path::PathBuf;
use std::time::Duration;

use tracy_record::nanoseconds;
use tracy_report::{TimeOrigin, units};
use tracy_trace::conventions::UNTIMED_SAMPLES_WARNING;

use super::range::RangeArgs;
use super::report::refuse_report_name;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::{derived, short_path, traces};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// The trace to read
    trace: PathBuf,
    /// Where to save the result
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    range: RangeArgs,
}

pub fn crop(Args { trace, output, range }: Args) -> Result<u8> {
    if !range.is_given() {
        return Err(
            Diagnostic::usage("no time range was given").hint("give `--from`, `--to` or both")
        );
    }
    range.check()?;
    traces::check_not_overwritten(&trace, &output)?;
    refuse_report_name(&output)?;
    let folder = derived::claim(&output)?;
    let (input, sums) = derived::input_with_sums(&trace, range.options())?;
    let zero =
        if range.options().time_origin == TimeOrigin::Client { 0 } else { input.run().origin };
    let at = |time: Duration| zero.saturating_add(nanoseconds(time));
    let wanted = range.from.map_or(0, at)..range.to.map_or(i64::MAX, at);
    let held = input.times();
    let moment = |time: i64| units::moment(time.saturating_sub(zero).max(0) as u64);
    if wanted.start >= held.end || wanted.end <= held.start {
        let message = format!(
            "the trace runs from {} to {}, so that range holds nothing",
            moment(held.start),
            moment(held.end)
        );
        return Err(Diagnostic::error(message).hint("give `--from` and `--to` within that"));
    }
    let kept =
        format!("{} to {}", moment(wanted.start.max(held.start)), moment(wanted.end.min(held.end)));
    let mut cropped = tracy_splice::crop(&input, wanted, folder)
        .map_err(|error| derived::splice_error(&[trace], error))?;
    if let Some(lost) = sums
        .warnings()
        .iter()
        .find(|one| one.code == UNTIMED_SAMPLES_WARNING && !cropped.warnings.contains(one))
    {
        ui::warning(&lost.message);
        cropped.warnings.push(lost.clone());
    }
    let counts = match (cropped.zone_count(), cropped.program_sample_count()) {
        (0, samples @ 1..) => units::counted(samples, "sample"),
        (zones, _) => units::counted(zones, "zone"),
    };
    derived::save(cropped, &output)?;
    ui::status("Saved", format!("{} ({kept}, {counts})", short_path(&output)));
    Ok(0)
}
