//! `report`: a trace in, one of the summaries or exports out.

mod args;
mod checks;
mod source;

use std::path::Path;

use super::heatmap::open_heatmap;
use crate::diagnostic::Result;
use crate::fs::{short_path, traces};
use crate::ui;
pub use args::{Args, refuse_report_name};
use args::{Format, Request};
use checks::{check_names, check_profile, load};
use source::Source;

pub fn report(args: Args) -> Result<u8> {
    let request = args.into_request()?;
    let source = Source::open(&request)?;
    if request.format == Format::Chrome {
        write_chrome(source, request.output.as_deref())?;
    } else {
        write_summary(&source, &request)?;
    }
    if let Some(output) = &request.output {
        ui::status("Saved", short_path(output));
        if request.open {
            open_heatmap(output);
        }
    }
    Ok(0)
}

fn write_summary(source: &Source, request: &Request) -> Result<()> {
    let profile = load(source, &request.options)?;
    check_names(request, &profile)?;
    check_profile(request, &profile)?;
    ui::to_output(request.output.as_deref(), |out| match request.format {
        Format::Json => profile.write_json(out),
        Format::Html => profile.write_html(out),
        Format::Csv => profile.write_csv(out),
        Format::Folded => profile.write_folded(request.stacks, out),
        Format::Svg => profile.write_svg(request.stacks, out),
        _ => profile.write_text(&request.text, out),
    })?;
    // These formats have no place for it.
    if matches!(request.format, Format::Csv | Format::Folded)
        && let Some(filter) = profile.describe_filter()
    {
        ui::status(if request.traces.len() > 1 { "Summed" } else { "Filtered" }, filter);
    }
    // JSON has them inside.
    if request.format != Format::Json {
        profile.warnings().iter().for_each(|warning| ui::warning(&warning.message));
    }
    Ok(())
}

fn write_chrome(source: Source, output: Option<&Path>) -> Result<()> {
    let trace = source.path();
    let source = source.into_file()?;
    let mut trace_fault = None;
    let result = ui::to_output(output, |out| {
        tracy_report::export::chrome(source, out)
            .map_err(|error| traces::split_error(trace, error, &mut trace_fault))
    });
    trace_fault.map_or(result, Err)
}
