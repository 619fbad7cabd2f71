//! How to get a tool. Not every version has every tool, and the oldest cannot be installed, so all such
//! hints come from here.

use tracy_install::Tool;
use tracy_versions::{Version, has_installable_tools};

use crate::diagnostic::Diagnostic;
use crate::resolve;

/// Adds what works in place of installing `tools` of a version that is too old for that.
pub fn with_alternatives(mut error: Diagnostic, tools: &[Tool], version: Version) -> Diagnostic {
    error = error.note(
        "tools from before Tracy 0.11 build with make, and no digest of their archives is known",
    );
    // For older ones we have no recorder and no reader.
    if tracy_versions::release(version).is_some() {
        for hint in tools.iter().filter_map(|&tool| substitute(tool)) {
            error = error.hint(hint);
        }
    }
    error.hint(link_old_tools(version))
}

fn substitute(tool: Tool) -> Option<&'static str> {
    Some(match tool {
        Tool::Capture => {
            "the built-in recorder needs nothing installed: use `tracy-capture`, or `cargo tracy run` without `--engine upstream`"
        }
        Tool::CsvExport => {
            "the built-in reader needs nothing installed: use `tracy-csvexport` or `cargo tracy report`"
        }
        Tool::Profiler => {
            "record without `--gui`; `cargo tracy view TRACE` then opens the trace in a newer viewer"
        }
        Tool::Update => {
            "`cargo tracy convert` changes a trace's version, and needs nothing installed"
        }
        _ => return None,
    })
}

/// Most of them print no version, hence `--as`.
fn link_old_tools(version: Version) -> String {
    format!(
        "to use Tracy {version}'s own tools, build or unpack them, and run `cargo tracy link PATH --as {version}`"
    )
}

/// Adds the way to get an executable that is not installed.
pub fn with_way_to_get(error: Diagnostic, tool: Tool, version: Version) -> Diagnostic {
    let name = tool.short_name();
    if !tool.is_in(version) {
        let pin = tracy_versions::pinned().version;
        error.note(format!("Tracy {version} has no `{tool}`")).hint(format!(
            "run `cargo tracy install {pin} --tools {name}`, and choose it with `--tracy {pin}`"
        ))
    } else if tool.can_be_installed(version) {
        error.hint(format!(
            "run `cargo tracy install {version} --tools {name}`, or adopt one with `cargo tracy link PATH`"
        ))
    } else {
        with_alternatives(error, &[tool], version)
    }
}

/// For an executable of the store that no longer starts.
pub fn reinstall_hint(tool: Tool, version: Version) -> String {
    if tool.can_be_installed(version) {
        format!(
            "run `cargo tracy install {version} --tools {} --force`, or link it again",
            tool.short_name()
        )
    } else {
        link_old_tools(version)
    }
}

/// Says that a built-in `part` runs in place of `tool`.
pub fn fallback_note(part: &str, tool: Tool, version: Version) -> String {
    let command = if tool.can_be_installed(version) {
        format!("`cargo tracy install {version}` does that")
    } else {
        format!("`cargo tracy link PATH --as {version}` adopts one")
    };
    format!("using the built-in {part}, as `{tool}` {version} is not installed ({command})")
}

/// The project's version, if a plain `install` would refuse it.
pub fn project_version_if_too_old() -> Option<Version> {
    let version =
        resolve::resolve_without_cargo(&crate::fs::current_dir().ok()?, None).ok()?.version;
    (!has_installable_tools(version)).then_some(version)
}
