//! Traces and heatmaps as files: what several commands do with them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tracy_report::{Options, Profile};
use tracy_trace::FileVersion;

use crate::error::{Error, Result};
use crate::platform;
use crate::terminal::{self, short_path};

/// `game.tracy` gives `game.html`. Any other extension stays, so that two traces never share a heatmap.
pub fn heatmap_path(trace: &Path) -> PathBuf {
    if trace.extension().is_some_and(|extension| extension == "tracy") {
        trace.with_extension("html")
    } else {
        trace.with_added_extension("html")
    }
}

/// Fails if writing `output` would replace the trace, by whatever name or link.
pub fn keep_trace(trace: &Path, output: &Path) -> Result<()> {
    if fs::canonicalize(trace).is_ok_and(|trace| fs::canonicalize(output).ok() == Some(trace)) {
        return Err(Error::usage(format!("`{}` is the trace itself", output.display()))
            .hint("give the output another name with `-o`"));
    }
    Ok(())
}

/// Shows a page in the browser. It is saved already, so a failure is only a warning.
pub fn open_heatmap(page: &Path) {
    if let Err(cause) = platform::open_in_browser(page) {
        let page = short_path(page);
        terminal::warning(format!(
            "cannot show `{page}`: {cause}; open it yourself, or set BROWSER"
        ));
    }
}

pub fn load(path: &Path, options: &Options) -> Result<Profile> {
    File::open(path)
        .map_err(Into::into)
        .and_then(|file| Profile::read(file, options))
        .map_err(|error| unreadable(path, error))
}

/// Adds the path and the fix to a reader's error.
pub fn unreadable(path: &Path, cause: tracy_trace::Error) -> Error {
    use tracy_trace::Error::{Damaged, NotATrace, UnsupportedVersion};
    let error = Error::new(format!("cannot read `{}`: {cause}", path.display()));
    match cause {
        NotATrace if path.extension().is_some_and(|extension| extension == "partial") => {
            error.hint(format!("make a trace of it with `tracy-tools recover {} -o FILE`", path.display()))
        }
        NotATrace if path.extension().is_some_and(|extension| extension == "json") => {
            error.hint("give a `.tracy` file: a snapshot of timings has no timeline")
        }
        NotATrace => error.hint("give a `.tracy` file"),
        UnsupportedVersion(version) if version > FileVersion::NEWEST => {
            error.hint("update with `cargo install tracy-tools`, or open it in the Tracy that wrote it")
        }
        UnsupportedVersion(_) => error.hint("upgrade it with the `tracy-update` of a Tracy from 0.11 to 0.14, which reads back to 0.9"),
        Damaged { .. } => error.hint("copy or download it again; if its recorder left a `.partial` file, `recover` that"),
        _ => error,
    }
}
