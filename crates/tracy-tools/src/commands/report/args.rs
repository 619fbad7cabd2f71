//! The flags of `report`, and which of them fit together.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use tracy_report::{Extent, Options, SortKey, Stacks, TextOptions};

use crate::commands::range::{HEADING as PART, RangeArgs};
use crate::commands::sources::SourceArgs;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::{has_extension, pages, short_path, traces};
use crate::ui;

const OCCURRENCES: &str = "Single occurrences";
const TEXT: &str = "Text";

#[derive(clap::Args)]
pub struct Args {
    /// The trace, the partial file of a recording, a snapshot of timings, or a folder of runs to sum
    #[arg(required_unless_present = "slowest")]
    trace: Option<PathBuf>,
    /// The traces of further processes, to merge with it
    #[arg(value_name = "MORE")]
    others: Vec<PathBuf>,
    /// What to make of it [default: by the extension of `-o`, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Where to write the report, or `-` for stdout [default: stdout; for HTML, beside the trace]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write the heatmap and show it in the browser
    #[arg(long)]
    open: bool,
    #[command(flatten)]
    sources: SourceArgs,
    /// What a flame graph, folded stacks or `--tree` are made of [default: samples if there are any, else zones; for `--tree`, all]
    #[arg(long, value_enum, value_name = "KIND")]
    stacks: Option<StackKind>,
    /// Make the zones of this name the frames [default: `update`, in a Bevy program that marks no frames]
    #[arg(long, value_name = "NAME", help_heading = OCCURRENCES)]
    frame_zone: Option<String>,
    /// Join the zones that share this span field's value into requests, and list them, longest first
    #[arg(long, value_name = "FIELD", conflicts_with_all = ["tree", "sort"], help_heading = OCCURRENCES)]
    group_by: Option<String>,
    /// Show the slowest frames and zones, or those with this in their name or text, and what ran inside them
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "", conflicts_with_all = ["tree", "sort", "filter"], help_heading = OCCURRENCES)]
    slowest: Option<String>,
    /// Keep only the threads with this id, or this in their name; may be repeated
    #[arg(long, value_name = "NAME|ID", help_heading = PART)]
    thread: Vec<String>,
    #[command(flatten)]
    range: RangeArgs,
    /// List only what has this in its name, function, file or text, such as `id=1234`
    #[arg(long, value_name = "TEXT", help_heading = TEXT)]
    filter: Option<String>,
    /// What to rank the zones by [default: cpu where it is known, else self]
    #[arg(long, value_enum, value_name = "KEY", conflicts_with = "tree", help_heading = TEXT)]
    sort: Option<Sort>,
    /// How many zones to list, with half as many lines and functions, or 0 for all [default: 20]
    #[arg(long, value_name = "N", help_heading = TEXT)]
    top: Option<usize>,
    /// Show functions under their callers, and zones under the zones that they ran in
    #[arg(long, help_heading = TEXT)]
    tree: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// The hottest lines, functions and zones, with spikes, memory, locks and messages
    Text,
    /// Every figure, for scripts
    Json,
    /// The source heatmap
    Html,
    /// A row for each zone, for spreadsheets
    Csv,
    /// The timeline as Chrome trace JSON, for Perfetto
    Chrome,
    /// Folded stacks, for flame graph tools
    Folded,
    /// The flame graph alone, as an image
    Svg,
}

impl Format {
    fn by_name(output: &Path) -> Option<Self> {
        let name = output.to_string_lossy().to_lowercase();
        let endings = [
            (".chrome.json", Format::Chrome),
            (".json", Format::Json),
            (".html", Format::Html),
            (".htm", Format::Html),
            (".csv", Format::Csv),
            (".folded", Format::Folded),
            (".svg", Format::Svg),
        ];
        endings.iter().find(|(ending, _)| name.ends_with(ending)).map(|pair| pair.1)
    }
}

/// For a command whose output is a trace, which would otherwise replace that report.
pub fn refuse_report_name(output: &Path) -> Result<()> {
    if Format::by_name(output).is_some() || has_extension(output, "txt") {
        let message =
            format!("the result is a trace, but `{}` is named like a report", output.display());
        return Err(Diagnostic::usage(message)
            .hint("end the name with `.tracy`, and then give that file to `report`"));
    }
    Ok(())
}

#[derive(Clone, Copy, ValueEnum)]
enum Sort {
    #[value(name = "self", alias = "share")]
    SelfTime,
    Cpu,
    Wait,
    Total,
    Count,
    Mean,
    Median,
    P99,
    Max,
    Name,
}

#[derive(Clone, Copy, ValueEnum)]
enum StackKind {
    Samples,
    Zones,
    Gpu,
    Memory,
}

/// What to report, once the flags are known to fit together.
pub struct Request {
    /// Several are summed.
    pub traces: Vec<PathBuf>,
    /// To be merged with the only one of those.
    pub others: Vec<PathBuf>,
    pub format: Format,
    /// `None` is stdout.
    pub output: Option<PathBuf>,
    pub open: bool,
    pub options: Options,
    pub text: TextOptions,
    pub stacks: Stacks,
}

impl Args {
    pub(super) fn into_request(mut self) -> Result<Request> {
        let trace = self.take_trace()?;
        let format = self.format();
        self.check_flags(format)?;
        let traces =
            if self.others.is_empty() { traces::runs_of(&trace)? } else { vec![trace.clone()] };
        self.check_summing(&traces, format)?;
        let output = self.output(&trace, format)?;
        if let Some(output) = &output {
            traces
                .iter()
                .chain(&self.others)
                .try_for_each(|trace| traces::check_not_overwritten(trace, output))?;
        }

        let mut options = self.range.options();
        options.source_roots = self.sources.roots(None)?;
        options.threads = self.thread;

        options.frame_zone = self.frame_zone;
        options.search =
            self.slowest.clone().or(self.filter.clone()).filter(|text| !text.is_empty());
        options.is_thorough =
            format == Format::Json || self.slowest.is_some() || self.group_by.is_some();
        options.group_by = self.group_by;
        options.extent = match format {
            _ if traces.len() > 1 => Extent::RunningTimes,
            Format::Html => Extent::Timeline,
            Format::Text | Format::Json if !self.tree => Extent::Occurrences,
            _ => Extent::RunningTimes,
        };

        let mut text = if output.is_none() { ui::stdout_options() } else { TextOptions::default() };
        text.filter = self.filter;
        text.tree = self.tree;
        text.slowest = self.slowest;
        text.top = self.top.map_or(text.top, |top| if top == 0 { usize::MAX } else { top });
        text.sort = self.sort.map_or(SortKey::Auto, |sort| match sort {
            Sort::SelfTime => SortKey::SelfTime,
            Sort::Cpu => SortKey::Running,
            Sort::Wait => SortKey::Waiting,
            Sort::Total => SortKey::Total,
            Sort::Count => SortKey::Count,
            Sort::Mean => SortKey::Mean,
            Sort::Median => SortKey::Median,
            Sort::P99 => SortKey::P99,
            Sort::Max => SortKey::Max,
            Sort::Name => SortKey::Name,
        });

        let stacks = match self.stacks {
            None => Stacks::Auto,
            Some(StackKind::Samples) => Stacks::Samples,
            Some(StackKind::Zones) => Stacks::Zones,
            Some(StackKind::Gpu) => Stacks::Gpu,
            Some(StackKind::Memory) => Stacks::Memory,
        };
        text.stacks = stacks;
        Ok(Request {
            traces,
            others: self.others,
            format,
            output,
            open: self.open,
            options,
            text,
            stacks,
        })
    }

    /// In `report --slowest game.tracy`, the flag has taken the trace for its name.
    fn take_trace(&mut self) -> Result<PathBuf> {
        let mut from_flag =
            || self.slowest.as_mut().map(std::mem::take).filter(|name| !name.is_empty());
        self.trace.take().or_else(|| from_flag().map(PathBuf::from)).ok_or_else(|| {
            Diagnostic::usage("no trace was given").hint("use `report TRACE --slowest [NAME]`")
        })
    }

    fn format(&self) -> Format {
        let by_name = self.output.as_deref().and_then(Format::by_name);
        self.format.or(by_name).unwrap_or(if self.open { Format::Html } else { Format::Text })
    }

    /// A flag that would do nothing is refused, so that nobody mistakes an unfiltered report for a filtered one.
    fn check_flags(&self, format: Format) -> Result<()> {
        if format != Format::Text {
            let flags = [
                ("--filter", self.filter.is_some()),
                ("--sort", self.sort.is_some()),
                ("--top", self.top.is_some()),
                ("--tree", self.tree),
                ("--slowest", self.slowest.is_some()),
            ];
            refuse_any(&flags, "`--format text`")?;
        }
        if format != Format::Html {
            refuse_any(&[("--open", self.open)], "`--format html`")?;
        }
        if !matches!(format, Format::Folded | Format::Svg) {
            let is_memory = matches!(self.stacks, Some(StackKind::Memory));
            refuse_any(&[("--stacks memory", is_memory)], "`--format svg` or `folded`")?;
            let has_no_use = self.stacks.is_some() && !self.tree;
            refuse_any(
                &[("--stacks", has_no_use)],
                "`--format svg`, `--format folded` or `--tree`",
            )?;
        }
        if !matches!(format, Format::Text | Format::Json | Format::Html) {
            let flags = [
                ("--frame-zone", self.frame_zone.is_some()),
                ("--group-by", self.group_by.is_some()),
            ];
            refuse_any(&flags, "`--format text`, `json` or `html`")?;
        }
        if format == Format::Chrome {
            let flags = [
                ("--thread", !self.thread.is_empty()),
                ("--from", self.range.from.is_some()),
                ("--to", self.range.to.is_some()),
            ];
            refuse_any(&flags, "any format but `chrome`")?;
        }
        self.range.check()
    }

    /// A moment belongs to one run.
    fn check_summing(&self, traces: &[PathBuf], format: Format) -> Result<()> {
        let flags = [
            ("--slowest", self.slowest.is_some()),
            ("--group-by", self.group_by.is_some()),
            ("--format chrome", format == Format::Chrome),
        ];
        match flags.iter().find(|(_, is_given)| *is_given) {
            Some((flag, _)) if traces.len() > 1 => Err(Diagnostic::usage(format!(
                "`{flag}` needs a single run, and the folder has {}",
                traces.len()
            ))
            .hint(format!("give one of them, such as `{}`", short_path(&traces[0])))),
            _ => Ok(()),
        }
    }

    /// `None` is stdout.
    fn output(&self, trace: &Path, format: Format) -> Result<Option<PathBuf>> {
        let beside = || (format == Format::Html).then(|| pages::default_path(trace));
        match self
            .output
            .clone()
            .map(Ok)
            .or_else(beside)
            .transpose()?
            .filter(|path| path != Path::new("-"))
        {
            None if self.open => {
                Err(Diagnostic::usage("`--open` needs a file to show").hint("leave out `-o -`"))
            }
            output => Ok(output),
        }
    }
}

/// Each flag comes with whether it was given. `formats` are those that it applies to.
fn refuse_any(flags: &[(&str, bool)], formats: &str) -> Result<()> {
    let Some((flag, _)) = flags.iter().find(|(_, is_given)| *is_given) else { return Ok(()) };
    Err(Diagnostic::usage(format!("`{flag}` does not apply to this format"))
        .hint(format!("leave it out, or use {formats}")))
}
