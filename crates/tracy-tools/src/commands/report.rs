//! `report`: a trace in, one of the summaries or exports out.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use tracy_report::{Escaped, Extent, Options, Profile, SortKey, Stacks, TextOptions, TimeOrigin};

use super::heatmap::open_heatmap;
use super::sources::SourceArgs;
use super::units;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::{pages, short_path, traces};
use crate::ui;

const PART: &str = "Part of the trace";
const OCCURRENCES: &str = "Single occurrences";
const TEXT: &str = "Text";
const MAX_NAMES_IN_ERROR: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// The trace, or a snapshot of timings
    #[arg(required_unless_present = "slowest")]
    trace: Option<PathBuf>,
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
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "", conflicts_with_all = ["tree", "sort", "filter", "group_by"], help_heading = OCCURRENCES)]
    slowest: Option<String>,
    /// Keep only the threads with this id, or this in their name; may be repeated
    #[arg(long, value_name = "NAME|ID", help_heading = PART)]
    thread: Vec<String>,
    /// Leave out what came before this time, such as `1.5s`
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, help_heading = PART)]
    from: Option<Duration>,
    /// Leave out what came at or after this time
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, help_heading = PART)]
    to: Option<Duration>,
    /// What `--from` and `--to` count from [default: run]
    #[arg(long, value_enum, value_name = "ORIGIN", help_heading = PART)]
    time_origin: Option<Origin>,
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
enum Format {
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

#[derive(Clone, Copy, ValueEnum)]
enum Origin {
    /// The end of the client's start-up, as in reports
    Run,
    /// The client's start, as in the Chrome format, `tracy-csvexport` and Tracy's viewer
    Client,
}

/// What to report, once the flags are known to fit together.
struct Request {
    trace: PathBuf,
    format: Format,
    /// `None` is stdout.
    output: Option<PathBuf>,
    open: bool,
    options: Options,
    text: TextOptions,
    stacks: Stacks,
}

pub fn report(args: Args) -> Result<u8> {
    let request = args.into_request()?;
    if request.format == Format::Chrome {
        write_chrome(&request.trace, request.output.as_deref())?;
    } else {
        write_summary(&request)?;
    }
    if let Some(output) = &request.output {
        ui::status("Saved", short_path(output));
        if request.open {
            open_heatmap(output);
        }
    }
    Ok(0)
}

impl Args {
    fn into_request(mut self) -> Result<Request> {
        let trace = self.take_trace()?;
        let format = self.format();
        self.check_flags(format)?;
        let output = self.output(&trace, format)?;

        let mut options = Options::default();
        options.source_roots = self.sources.roots(None)?;
        options.threads = self.thread;
        options.from = self.from;
        options.to = self.to;
        options.frame_zone = self.frame_zone;
        options.search =
            self.slowest.clone().or(self.filter.clone()).filter(|text| !text.is_empty());
        options.is_thorough =
            format == Format::Json || self.slowest.is_some() || self.group_by.is_some();
        options.group_by = self.group_by;
        options.extent = match format {
            Format::Html => Extent::Timeline,
            Format::Text | Format::Json if !self.tree => Extent::Occurrences,
            _ => Extent::RunningTimes,
        };
        options.time_origin = match self.time_origin {
            Some(Origin::Client) => TimeOrigin::Client,
            Some(Origin::Run) | None => TimeOrigin::Run,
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
        Ok(Request { trace, format, output, open: self.open, options, text, stacks })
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
        let name = self.output.as_deref().unwrap_or("".as_ref()).to_string_lossy().to_lowercase();
        let endings = [
            (".chrome.json", Format::Chrome),
            (".json", Format::Json),
            (".html", Format::Html),
            (".htm", Format::Html),
            (".csv", Format::Csv),
            (".folded", Format::Folded),
            (".svg", Format::Svg),
        ];
        let by_name = endings.iter().find(|(ending, _)| name.ends_with(ending)).map(|pair| pair.1);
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
                ("--from", self.from.is_some()),
                ("--to", self.to.is_some()),
            ];
            refuse_any(&flags, "any format but `chrome`")?;
        }
        if self.time_origin.is_some() && self.from.is_none() && self.to.is_none() {
            return Err(Diagnostic::usage("`--time-origin` applies only to `--from` and `--to`")
                .hint("give one of them, or leave it out"));
        }
        if self.to.is_some_and(|to| to <= self.from.unwrap_or_default()) {
            return Err(Diagnostic::usage("the time range is empty")
                .hint("give a `--to` that is later than `--from`"));
        }
        Ok(())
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
            Some(path) => traces::check_not_overwritten(trace, &path).map(|()| Some(path)),
            None => Ok(None),
        }
    }
}

/// Each flag comes with whether it was given. `formats` are those that it applies to.
fn refuse_any(flags: &[(&str, bool)], formats: &str) -> Result<()> {
    let Some((flag, _)) = flags.iter().find(|(_, is_given)| *is_given) else { return Ok(()) };
    Err(Diagnostic::usage(format!("`{flag}` does not apply to this format"))
        .hint(format!("leave it out, or use {formats}")))
}

fn write_summary(request: &Request) -> Result<()> {
    let profile = load(&request.trace, &request.options)?;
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
        ui::status("Filtered", filter);
    }
    // JSON has them inside.
    if request.format != Format::Json {
        profile.warnings().iter().for_each(|warning| ui::warning(&warning.message));
    }
    Ok(())
}

fn load(trace: &Path, options: &Options) -> Result<Profile> {
    let profile = traces::load(trace, options)?;
    let exists =
        |wanted: &str| profile.threads().any(|(id, name)| Options::names_thread(wanted, id, name));
    let Some(missing) = options.threads.iter().find(|wanted| !exists(wanted)) else {
        return Ok(profile);
    };
    let unfiltered = traces::load(trace, &Options::default()).unwrap_or(profile);
    Err(Diagnostic::error(format!("no thread matches `{missing}`"))
        .note(format!("the threads with zones or samples are:\n{}", thread_list(&unfiltered)))
        .hint("give `--thread` an id, or a part of a name"))
}

/// Refuses a zone's or a field's name that the trace does not have.
fn check_names(request: &Request, profile: &Profile) -> Result<()> {
    let zones = || format!("the zones are:\n{}", list(profile.zone_names().map(String::from)));
    if let Some(name) = request.options.frame_zone.as_ref().filter(|_| !profile.has_frame_zone()) {
        return Err(Diagnostic::error(format!("no zone named `{name}` ends in this report"))
            .note(zones())
            .hint("give `--frame-zone` the whole name of a zone"));
    }
    if let Some(field) = request.options.group_by.as_ref().filter(|_| !profile.has_groups()) {
        return Err(Diagnostic::error(format!("no zone has the field `{field}`"))
            .note(format!("the fields are:\n{}", list(profile.fields().iter().cloned())))
            .hint(format!("give `--group-by` one of them, or put `{field}=VALUE` in a span's fields or a zone's text")));
    }
    match request.text.slowest.as_deref() {
        Some(_) if profile.is_snapshot() => {
            Err(Diagnostic::error("a snapshot has only sums, so `--slowest` does not apply")
                .hint("leave it out, or record a trace"))
        }
        Some("") if !profile.has_slowest("") => {
            Err(Diagnostic::error("there are no frames and no zones, so none is the slowest")
                .hint("leave out `--slowest`, or record a program that marks them"))
        }
        Some(name) if !profile.has_slowest(name) => {
            Err(Diagnostic::error(format!("no frame or zone has `{name}` in its name or its text"))
                .note(zones())
                .hint("give `--slowest` a part of a name, or none"))
        }
        _ => Ok(()),
    }
}

/// Refuses what the trace or snapshot cannot answer, and tells why a report will be empty.
fn check_profile(request: &Request, profile: &Profile) -> Result<()> {
    let text = &request.text;
    let needs_spread = matches!(text.sort, SortKey::Median | SortKey::P99 | SortKey::Max);
    if profile.is_snapshot() && (text.tree || needs_spread) {
        let flag = if text.tree { "`--tree`" } else { "this `--sort`" };
        let message = format!("a snapshot has only sums, so {flag} does not apply");
        return Err(Diagnostic::error(message).hint("leave it out, or record a trace"));
    }
    if matches!(text.sort, SortKey::Running | SortKey::Waiting) && profile.lacks_running_times() {
        let message =
            "the trace does not say when its threads ran, so this `--sort` does not apply";
        return Err(Diagnostic::error(message)
            .hint("leave it out, or record with the built-in sampler, on Linux"));
    }
    let needs_stacks = matches!(request.format, Format::Folded | Format::Svg)
        || (text.tree && request.stacks != Stacks::Auto);
    if needs_stacks && !profile.has_stacks(request.stacks) {
        ui::warning("the trace has no stacks of this kind; choose another with `--stacks`");
    }
    if request.format == Format::Csv && !profile.has_zones() {
        ui::warning(
            "CSV lists zones, and the trace has none; `--format json` has its lines and functions",
        );
    }
    Ok(())
}

fn thread_list(profile: &Profile) -> String {
    list(profile.threads().map(|(id, name)| format!("{name} (id {id})")))
}

fn list(names: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<_> = names.map(|name| Escaped(&name).to_string()).collect();
    if lines.is_empty() {
        return "none".into();
    }
    if lines.len() > MAX_NAMES_IN_ERROR {
        let left_out = lines.split_off(MAX_NAMES_IN_ERROR);
        lines.push(format!("and {} more", left_out.len()));
    }
    lines.join("\n")
}

fn write_chrome(trace: &Path, output: Option<&Path>) -> Result<()> {
    let source = traces::open_for_two_passes(trace)?;
    let mut trace_fault = None;
    let result = ui::to_output(output, |out| {
        tracy_report::export::chrome(source, out)
            .map_err(|error| traces::split_error(trace, error, &mut trace_fault))
    });
    trace_fault.map_or(result, Err)
}
