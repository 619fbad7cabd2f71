//! Refuses what a trace cannot answer, with what it has instead.

use tracy_report::{Escaped, Options, Profile, SortKey, Stacks};

use super::args::{Format, Request};
use super::source::Source;
use crate::diagnostic::{Diagnostic, Result};

use crate::ui;

const MAX_NAMES_IN_ERROR: usize = 40;

pub fn load(source: &Source, options: &Options) -> Result<Profile> {
    let profile = source.load(options)?;
    let exists =
        |wanted: &str| profile.threads().any(|(id, name)| Options::names_thread(wanted, id, name));
    let Some(missing) = options.threads.iter().find(|wanted| !exists(wanted)) else {
        return Ok(profile);
    };
    let unfiltered = source.load_first(&Options::default()).unwrap_or(profile);
    Err(Diagnostic::error(format!("no thread matches `{missing}`"))
        .note(format!("the threads with zones or samples are:\n{}", thread_list(&unfiltered)))
        .hint("give `--thread` an id, or a part of a name"))
}

/// Refuses a zone's or a field's name that the trace does not have.
pub fn check_names(request: &Request, profile: &Profile) -> Result<()> {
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
pub fn check_profile(request: &Request, profile: &Profile) -> Result<()> {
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
