//! Heatmaps as files. Their names come from their traces', so a user's own page can have the same name.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::paths::{has_extension, short_path};
use super::traces::check_not_overwritten;
use crate::diagnostic::{Diagnostic, Result};

/// Where a trace's heatmap goes if the user names no file. Fails if a file that we did not write is there.
pub fn default_path(trace: &Path) -> Result<PathBuf> {
    let page = beside(trace);
    check_not_overwritten(trace, &page)?;
    if page.symlink_metadata().is_ok() && !is_ours(&page) {
        let message = format!(
            "`{}` was not written by tracy-tools, so it is not replaced",
            short_path(&page)
        );
        return Err(Diagnostic::error(message)
            .hint("move it away, or name the page with `tracy-tools report TRACE -o PAGE.html`"));
    }
    Ok(page)
}

/// Removes the heatmap of a trace that has just been replaced or removed.
pub fn remove_stale(trace: &Path) {
    let page = beside(trace);
    // A link is the user's, wherever it leads.
    if !page.is_symlink() && is_ours(&page) {
        let _ = fs::remove_file(page);
    }
}

/// `game.tracy` gives `game.html`. Any other extension stays, so that two traces never share a heatmap.
/// A folder of runs has its heatmap inside.
fn beside(trace: &Path) -> PathBuf {
    if trace.is_dir() {
        trace.join("all-runs.html")
    } else if has_extension(trace, "tracy") {
        trace.with_extension("html")
    } else {
        trace.with_added_extension("html")
    }
}

fn is_ours(page: &Path) -> bool {
    // Opening a pipe would wait forever.
    page.is_file() && File::open(page).is_ok_and(tracy_report::is_own_page)
}
