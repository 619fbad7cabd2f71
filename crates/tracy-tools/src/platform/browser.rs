//! Showing a page to the user.
//!
//! The `opener` crate takes `BROWSER` for one program's name, and never looks at how that ends. Here it may
//! be a list of commands with `%s`, and a browser that fails at once is reported. That crate would also add
//! `url` and its Unicode tables to every `cargo install`.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::helper::Helper;

/// A browser that still runs after this long is assumed to be showing the page.
const TIMEOUT: Duration = Duration::from_secs(1);

const SYSTEM_OPENER: &str = if cfg!(target_os = "macos") {
    "open"
} else if cfg!(windows) {
    "rundll32 url.dll,FileProtocolHandler"
} else {
    "xdg-open"
};

/// Tries each command that `BROWSER` lists, or without it the system's opener. No shell sees the path.
pub fn open_in_browser(page: &Path) -> io::Result<()> {
    let page = std::path::absolute(page)?;
    let browsers = std::env::var_os("BROWSER").filter(|list| !list.is_empty());
    let mut result = Ok(());
    for browser in std::env::split_paths(&browsers.unwrap_or(SYSTEM_OPENER.into())) {
        result = start(command(&browser, &page))
            .map_err(|cause| io::Error::other(format!("`{}` failed: {cause}", browser.display())));
        if result.is_ok() {
            break;
        }
    }
    result
}

/// `browser` is a program's path, or words among which `%s` may stand for the page.
fn command(browser: &Path, page: &Path) -> Command {
    let line = browser.to_string_lossy();
    let words: Vec<_> = line.split_whitespace().collect();
    let Some((program, arguments)) = words.split_first().filter(|_| !browser.is_file()) else {
        let mut command = Command::new(browser);
        command.arg(page);
        return command;
    };
    let mut command = Command::new(program);
    command.args(arguments.iter().map(|word| word.replace("%s", &page.to_string_lossy())));
    if !arguments.iter().any(|word| word.contains("%s")) {
        command.arg(page);
    }
    command
}

fn start(mut command: Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut browser = Helper::spawn(&mut command)?;
    let started = Instant::now();
    while started.elapsed() < TIMEOUT {
        match browser.try_wait()? {
            Some(status) if status.success() => break,
            Some(status) => return Err(io::Error::other(status.to_string())),
            None => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    Ok(())
}
