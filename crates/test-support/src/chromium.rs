//! Finding Chromium. It is a system package, so only `cargo xtask test` installs it.

use std::env;
use std::path::PathBuf;

/// What to do when there is no Chromium.
pub const CHROMIUM_HINT: &str = "run `sudo apt-get install chromium`, or set CHROME to its path";

/// Chromium's path, from `CHROME` or `PATH`.
pub fn find_chromium() -> Option<PathBuf> {
    if let Some(path) = env::var_os("CHROME") {
        return Some(path.into());
    }
    let names = ["chromium", "chromium-browser", "google-chrome"];
    names.into_iter().find_map(|name| which::which(name).ok())
}
