//! `--open`.

use std::path::Path;

use crate::fs::short_path;
use crate::{platform, ui};

/// Shows a page in the browser. It is saved already, so a failure is only a warning.
pub fn open_heatmap(page: &Path) {
    if let Err(cause) = platform::open_in_browser(page) {
        let page = short_path(page);
        ui::warning(format!("cannot show `{page}`: {cause}; open it yourself, or set BROWSER"));
    }
}
