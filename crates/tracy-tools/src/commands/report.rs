//! `report`: a trace in, one of the summaries or exports out.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use tracy_report::{Options, Profile, SortKey, Stacks, TextOptions};

use super::heatmap::open_heatmap;
use super::sources::SourceArgs;
use super::units;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::{short_path, traces};
use crate::ui;

const PART: &str = "Part of the trace";
const TEXT: &str = "Text";
const MAX_THREADS_IN_ERROR: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// The trace, or a snapshot of timings
    trace: PathBuf,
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
    /// What folded stacks are made of [default: samples if there are any, else zones]
    #[arg(long, value_enum, value_name = "KIND")]
    stacks: Option<StackKind>,
    /// Keep only the threads with this id, or this in their name; may be repeated
    #[arg(long, value_name = "NAME|ID", help_heading = PART)]
    thread: Vec<String>,
    /// Leave out what came before this time, such as `1.5s`
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, help_heading = PART)]
    from: Option<Duration>,
    /// Leave out what came after this time
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, help_heading = PART)]
    to: Option<Duration>,
    /// List only what has this in its name, function or file
    #[arg(long, value_name = "TEXT", help_heading = TEXT)]
    filter: Option<String>,
    /// What to rank the zones by [default: self]
    #[arg(long, value_enum, value_name = "KEY", conflicts_with = "tree", help_heading = TEXT)]
    sort: Option<Sort>,
    /// How many zones to list, or 0 for all [default: 20]
    #[arg(long, value_name = "N", help_heading = TEXT)]
    top: Option<usize>,
    /// Show zones under the zones that they ran in
    #[arg(long, help_heading = TEXT)]
    tree: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// The top zones and the hottest lines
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
}

#[derive(Clone, Copy, ValueEnum)]
enum Sort {
    #[value(name = "self", alias = "share")]
    SelfTime,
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
}

pub fn report(args: Args) -> Result<u8> {
    let format = args.format();
    args.check_flags(format)?;
    let output = args.output(format)?;
    if format == Format::Chrome {
        write_chrome(&args.trace, output.as_deref())?;
    } else {
        write_summary(&args, format, output.as_deref())?;
    }
    if let Some(output) = output {
        ui::status("Saved", short_path(&output));
        if args.open {
            open_heatmap(&output);
        }
    }
    Ok(0)
}

fn write_summary(args: &Args, format: Format, output: Option<&Path>) -> Result<()> {
    let profile = args.load()?;
    args.check_profile(&profile)?;
    let defaults = if output.is_none() { ui::stdout_options() } else { TextOptions::default() };
    ui::to_output(output, |out| match format {
        Format::Json => profile.write_json(out),
        Format::Html => profile.write_html(out),
        Format::Csv => profile.write_csv(out),
        Format::Folded => write_folded(&profile, args.stacks, out),
        _ => profile.write_text(&args.text_options(defaults), out),
    })?;
    // JSON has them inside.
    if format != Format::Json {
        profile.warnings().iter().for_each(|warning| ui::warning(&warning.message));
    }
    Ok(())
}

impl Args {
    fn format(&self) -> Format {
        let name = self.output.as_deref().unwrap_or("".as_ref()).to_string_lossy().to_lowercase();
        let endings = [
            (".chrome.json", Format::Chrome),
            (".json", Format::Json),
            (".html", Format::Html),
            (".htm", Format::Html),
            (".csv", Format::Csv),
            (".folded", Format::Folded),
        ];
        let by_name = endings.iter().find(|(ending, _)| name.ends_with(ending)).map(|pair| pair.1);
        self.format.or(by_name).unwrap_or(if self.open { Format::Html } else { Format::Text })
    }

    /// A flag that would do nothing is refused, so that nobody mistakes an unfiltered report for a filtered one.
    fn check_flags(&self, format: Format) -> Result<()> {
        let is_text = format == Format::Text;
        let is_summary = format != Format::Chrome;
        let summaries = "any format but `chrome`";
        let flags = [
            ("--filter", self.filter.is_some(), is_text, "`--format text`"),
            ("--sort", self.sort.is_some(), is_text, "`--format text`"),
            ("--top", self.top.is_some(), is_text, "`--format text`"),
            ("--tree", self.tree, is_text, "`--format text`"),
            ("--open", self.open, format == Format::Html, "`--format html`"),
            ("--stacks", self.stacks.is_some(), format == Format::Folded, "`--format folded`"),
            ("--thread", !self.thread.is_empty(), is_summary, summaries),
            ("--from", self.from.is_some(), is_summary, summaries),
            ("--to", self.to.is_some(), is_summary, summaries),
        ];
        if let Some((flag, .., formats)) =
            flags.iter().find(|(_, given, applies, _)| *given && !applies)
        {
            return Err(Diagnostic::usage(format!("`{flag}` does not apply to this format"))
                .hint(format!("leave it out, or use {formats}")));
        }
        if self.to.is_some_and(|to| to <= self.from.unwrap_or_default()) {
            return Err(Diagnostic::usage("the time range is empty")
                .hint("give a `--to` that is later than `--from`"));
        }
        Ok(())
    }

    /// Refuses what a snapshot cannot answer, and tells why a report will be empty.
    fn check_profile(&self, profile: &Profile) -> Result<()> {
        let needs_spread = matches!(self.sort, Some(Sort::Median | Sort::P99 | Sort::Max));
        if profile.is_snapshot() && (self.tree || needs_spread) {
            let flag = if self.tree { "`--tree`" } else { "this `--sort`" };
            return Err(Diagnostic::error(format!(
                "a snapshot has only sums, so {flag} does not apply"
            ))
            .hint("leave it out, or record a trace"));
        }
        if self.from.is_some() && profile.duration().is_zero() {
            ui::warning("the trace ends before `--from`");
        }
        Ok(())
    }

    /// `None` is stdout.
    fn output(&self, format: Format) -> Result<Option<PathBuf>> {
        let beside = || (format == Format::Html).then(|| traces::heatmap_path(&self.trace));
        match self.output.clone().or_else(beside).filter(|path| path != Path::new("-")) {
            None if self.open => {
                Err(Diagnostic::usage("`--open` needs a file to show").hint("leave out `-o -`"))
            }
            Some(path) => traces::check_not_overwritten(&self.trace, &path).map(|()| Some(path)),
            None => Ok(None),
        }
    }

    fn load(&self) -> Result<Profile> {
        let mut options = Options::default();
        options.source_roots = self.sources.roots(None)?;
        options.threads = self.thread.clone();
        options.from = self.from;
        options.to = self.to;
        let profile = traces::load(&self.trace, &options)?;
        let exists = |wanted: &str| {
            profile.threads().any(|(id, name)| Options::names_thread(wanted, id, name))
        };
        let Some(missing) = self.thread.iter().find(|wanted| !exists(wanted)) else {
            return Ok(profile);
        };
        let unfiltered = traces::load(&self.trace, &Options::default()).unwrap_or(profile);
        Err(Diagnostic::error(format!("no thread matches `{missing}`"))
            .note(format!("the trace's threads are:\n{}", thread_list(&unfiltered)))
            .hint("give `--thread` an id, or a part of a name"))
    }

    fn text_options(&self, mut options: TextOptions) -> TextOptions {
        options.filter = self.filter.clone();
        options.tree = self.tree;
        options.top = self.top.map_or(options.top, |top| if top == 0 { usize::MAX } else { top });
        options.sort = match self.sort.unwrap_or(Sort::SelfTime) {
            Sort::SelfTime => SortKey::SelfTime,
            Sort::Total => SortKey::Total,
            Sort::Count => SortKey::Count,
            Sort::Mean => SortKey::Mean,
            Sort::Median => SortKey::Median,
            Sort::P99 => SortKey::P99,
            Sort::Max => SortKey::Max,
            Sort::Name => SortKey::Name,
        };
        options
    }
}

fn thread_list(profile: &Profile) -> String {
    let mut lines: Vec<_> =
        profile.threads().map(|(id, name)| format!("{name} (id {id})")).collect();
    if lines.is_empty() {
        return "none".into();
    }
    if lines.len() > MAX_THREADS_IN_ERROR {
        let left_out = lines.split_off(MAX_THREADS_IN_ERROR);
        lines.push(format!("and {} more", left_out.len()));
    }
    lines.join("\n")
}

fn write_folded(profile: &Profile, kind: Option<StackKind>, out: &mut dyn Write) -> io::Result<()> {
    let stacks = match kind {
        None => Stacks::Auto,
        Some(StackKind::Samples) => Stacks::Samples,
        Some(StackKind::Zones) => Stacks::Zones,
        Some(StackKind::Gpu) => Stacks::Gpu,
    };
    if !profile.has_stacks(stacks) {
        ui::warning("the trace has no stacks of this kind; choose another with `--stacks`");
    }
    profile.write_folded(stacks, out)
}

fn write_chrome(trace: &Path, output: Option<&Path>) -> Result<()> {
    let mut source = traces::open(trace)?;
    if source.rewind().is_err() {
        return Err(Diagnostic::error(format!("cannot read `{}` twice", trace.display()))
            .note("this format needs two passes, which a pipe does not allow")
            .hint("save the trace to a file first"));
    }
    let mut trace_fault = None;
    let result = ui::to_output(output, |out| {
        tracy_report::export::chrome(source, out)
            .map_err(|error| traces::split_error(trace, error, &mut trace_fault))
    });
    trace_fault.map_or(result, Err)
}
