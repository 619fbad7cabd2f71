//! `diff`: compare two traces, or two folders of repeated runs.

use std::path::{Path, PathBuf};

use tracy_report::diff::{Comparison, Rules};
use tracy_report::{Options, Profile};

use crate::diagnostic::{Diagnostic, Result};
use crate::fs::{short_path, traces};
use crate::ui;

const DEFAULT_TOP: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Before the change: a trace, a snapshot of timings, or a folder of runs from `run --repeat`
    base: PathBuf,
    /// After the change: the same
    new: PathBuf,
    /// Exit with 1 if a zone is shown to be slower by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// Do not judge zones with less than this share of all zones' time [default: 1]
    #[arg(long, value_name = "PERCENT", value_parser = parse_share)]
    min_share: Option<f64>,
    /// What to write [default: by the output's extension, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Where to write the comparison, or `-` for stdout [default: stdout]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// How many zones text and Markdown list besides regressions, or 0 for all [default: 20]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    #[value(alias = "htm")]
    Html,
}

pub fn diff(args: Args) -> Result<u8> {
    let base = runs_of(&args.base)?;
    let new = runs_of(&args.new)?;
    let output = args.output.as_deref().filter(|&path| path != Path::new("-"));
    if let Some(output) = output {
        base.iter()
            .chain(&new)
            .try_for_each(|trace| traces::check_not_overwritten(trace, output))?;
    }
    let by_extension = || clap::ValueEnum::from_str(output?.extension()?.to_str()?, true).ok();
    let format = args.format.or_else(by_extension).unwrap_or(Format::Text);
    let top = zones_to_list(args.top, format)?;
    let mut rules = Rules::default();
    rules.fail_above = args.fail_above;
    rules.min_share = args.min_share.unwrap_or(rules.min_share);
    let mut comparison =
        Comparison::new(&load(&base)?, &load(&new)?, &rules, |side, run, options| {
            load_again(&[&base, &new][side][run], options)
        })?;
    comparison.name_sides([&args.base, &args.new].map(|side| short_path(side).to_string()));

    ui::to_output(output, |out| match format {
        Format::Text => comparison.write_text(top, ui::stdout_options().width, out),
        Format::Markdown => comparison.write_markdown(top, out),
        Format::Json => comparison.write_json(out),
        Format::Html => comparison.write_html(out),
    })?;
    // JSON has them inside.
    if !matches!(format, Format::Json) {
        comparison.warnings().iter().for_each(|warning| ui::warning(&warning.message));
    }
    if let Some(output) = output {
        ui::status("Saved", short_path(output));
    }
    if args.fail_above.is_some() {
        require_no_regression(&comparison)?;
    }
    Ok(0)
}

fn zones_to_list(top: Option<usize>, format: Format) -> Result<usize> {
    match top {
        Some(_) if matches!(format, Format::Json | Format::Html) => {
            Err(Diagnostic::usage("`--top` does not apply to this format")
                .hint("leave it out, or use `--format text` or `markdown`"))
        }
        Some(0) => Ok(usize::MAX),
        top => Ok(top.unwrap_or(DEFAULT_TOP)),
    }
}

fn require_no_regression(comparison: &Comparison) -> Result<()> {
    if !comparison.has_common_zones() {
        let message = "no zone is on both sides, so `--fail-above` has nothing to judge";
        return Err(
            Diagnostic::error(message).hint("compare runs of the same instrumented program")
        );
    }
    let regressions = comparison.regressions();
    if !regressions.is_empty() {
        return Err(Diagnostic::error("slower than `--fail-above` allows").notes(regressions));
    }
    Ok(())
}

fn runs_of(side: &Path) -> Result<Vec<PathBuf>> {
    if !side.is_dir() {
        return Ok(vec![side.into()]);
    }
    let traces = traces::list(side)?;
    if traces.is_empty() {
        let error = Diagnostic::error(format!("`{}` holds no `.tracy` file", side.display()));
        return Err(error.hint(format!(
            "record some with `cargo tracy run --repeat 10 -o {}`",
            side.display()
        )));
    }
    Ok(traces)
}

fn load(traces: &[PathBuf]) -> Result<Vec<Profile>> {
    traces.iter().map(|trace| traces::load(trace, &Options::for_comparison())).collect()
}

fn load_again(trace: &Path, options: &Options) -> Result<Profile> {
    if !trace.is_file() {
        return Err(Diagnostic::error(format!("cannot read `{}` twice", trace.display()))
            .note("a trace with this many paths or zone names needs two passes, which a pipe does not allow")
            .hint("save the trace to a file first"));
    }
    traces::load(trace, options)
}

/// `5` or `5%`, as a fraction.
fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.strip_suffix('%').unwrap_or(text).parse::<f64>().ok();
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    percent.map(|percent| percent / 100.0).ok_or("give a percentage of 0 or more, such as `5`")
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    parse_percent(text)
        .ok()
        .filter(|&share| share < 1.0)
        .ok_or("give a percentage from 0 to below 100")
}
