//! What `diff` and `--against` have in common: their flags, and the verdict.

use std::path::Path;

use tracy_report::diff::{Comparison, Per, Rules};
use tracy_trace::PendingFile;

use crate::diagnostic::{Context, Diagnostic, Result};
use crate::fs::{create_folder, short_path};
use crate::ui;

pub const HEADING: &str = "Comparing";
const DEFAULT_TOP: usize = 20;

#[derive(clap::Args, Default, PartialEq)]
pub struct ComparingArgs {
    /// Exit with 1 if a zone is shown to be slower by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, help_heading = HEADING)]
    pub fail_above: Option<f64>,
    /// Whose time is compared [default: a call's for traces from `bench`, else a run's]
    #[arg(long, value_enum, help_heading = HEADING)]
    per: Option<PerArg>,
    /// Do not judge zones with less than this share of all zones' time [default: 1]
    #[arg(long, value_name = "PERCENT", value_parser = parse_share, help_heading = HEADING)]
    min_share: Option<f64>,
    /// What to write [default: by the output's extension, else text]
    #[arg(long, value_enum, help_heading = HEADING)]
    format: Option<Format>,
    /// How many zones text and Markdown list besides regressions, or 0 for all [default: 20]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    top: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum PerArg {
    /// A zone's calls in a run, summed, so that more calls count as well as slower ones
    Run,
    /// One call of a zone, for a benchmark that runs for a fixed time
    Call,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "txt")]
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    #[value(alias = "htm")]
    Html,
}

impl Format {
    pub fn by_extension(path: &Path) -> Option<Self> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }
}

/// A comparison's flags, once they are known to fit together.
pub struct Comparing<'a> {
    pub rules: Rules,
    format: Format,
    top: usize,
    /// `None` is stdout.
    output: Option<&'a Path>,
}

impl ComparingArgs {
    pub fn check<'a>(&self, output: Option<&'a Path>) -> Result<Comparing<'a>> {
        let output = output.filter(|&path| path != Path::new("-"));
        let format = self.format.or_else(|| Format::by_extension(output?)).unwrap_or(Format::Text);
        let top = match self.top {
            Some(_) if matches!(format, Format::Json | Format::Html) => {
                return Err(Diagnostic::usage("`--top` does not apply to this format")
                    .hint("leave it out, or use `--format text` or `markdown`"));
            }
            Some(0) => usize::MAX,
            top => top.unwrap_or(DEFAULT_TOP),
        };
        let mut rules = Rules::default();
        rules.fail_above = self.fail_above;
        rules.min_share = self.min_share.unwrap_or(rules.min_share);
        rules.per = self.per.map(|per| if per == PerArg::Call { Per::Call } else { Per::Run });
        Ok(Comparing { rules, format, top, output })
    }
}

impl Comparing<'_> {
    /// So that a wrong path does not cost all the runs.
    pub fn try_output(&self) -> Result<()> {
        let Some(output) = self.output else { return Ok(()) };
        create_folder(&output.with_file_name(""))?;
        PendingFile::create(output)
            .with_context(|| format!("cannot write `{}`", output.display()))?;
        Ok(())
    }

    /// Writes the comparison and its warnings.
    pub fn write(&self, comparison: &Comparison) -> Result<()> {
        ui::to_output(self.output, |out| match self.format {
            Format::Text => comparison.write_text(self.top, ui::stdout_options().width, out),
            Format::Markdown => comparison.write_markdown(self.top, out),
            Format::Json => comparison.write_json(out),
            Format::Html => comparison.write_html(out),
        })?;
        // JSON has them inside.
        if self.format != Format::Json {
            comparison.warnings().iter().for_each(|warning| ui::warning(&warning.message));
        }
        if let Some(output) = self.output {
            ui::status("Saved", short_path(output));
        }
        Ok(())
    }

    /// Fails unless `--fail-above` is met, or was not given.
    pub fn judge(&self, comparison: &Comparison) -> Result<u8> {
        if self.rules.fail_above.is_none() {
            return Ok(0);
        }
        if !comparison.is_judged() {
            return Err(Diagnostic::error("`--fail-above` has nothing to judge")
                .hint("compare runs of the same program, with zones or with enough samples"));
        }
        let regressions = comparison.regressions();
        if !regressions.is_empty() {
            return Err(Diagnostic::error("slower than `--fail-above` allows").notes(regressions));
        }
        Ok(0)
    }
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
