//! The width and the colours of a report, which follow the stream that it goes to.

use std::io::{self, IsTerminal};

use terminal_size::{Height, Width, terminal_size_of};
use tracy_install::environment::NO_COLOR;
use tracy_report::TextOptions;

pub fn stdout_options() -> TextOptions {
    options(terminal_size_of(io::stdout()), io::stdout().is_terminal())
}

pub fn stderr_options() -> TextOptions {
    options(terminal_size_of(io::stderr()), io::stderr().is_terminal())
}

fn options(size: Option<(Width, Height)>, is_terminal: bool) -> TextOptions {
    let columns = variable("COLUMNS").and_then(|text| text.parse().ok());
    let width = columns.filter(|&width| width > 0).or(size.map(|(width, _)| width.0.into()));
    let mut options = TextOptions::default();
    options.width = width.unwrap_or(options.width);
    options.color = is_terminal && moves_cursor() && variable(NO_COLOR).is_none();
    options
}

pub fn moves_cursor() -> bool {
    let terminal = variable("TERM").or(variable("WT_SESSION"));
    terminal.is_some_and(|name| name != "dumb")
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
