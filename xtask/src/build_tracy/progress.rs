//! Showing a build's progress.

use std::io::{self, IsTerminal};

use tracy_install::{Progress, Tool};

/// On a terminal the percentage counts up in place; elsewhere it is printed in steps of ten.
pub struct ProgressDisplay {
    tool: Tool,
    last_tens: Option<u8>,
    open_line: bool,
}

impl ProgressDisplay {
    pub fn new(tool: Tool) -> Self {
        Self { tool, last_tens: None, open_line: false }
    }

    pub fn show(&mut self, step: Progress<'_>) {
        let tool = self.tool;
        match step {
            Progress::Configuring { log } => {
                eprintln!("Configuring {tool} (log: {})", log.display())
            }
            Progress::Fetching { package } => eprintln!("  fetching {package}"),
            Progress::Compiling { percent } if io::stderr().is_terminal() => {
                eprint!("\rBuilding {tool} {percent:3}%");
                self.open_line = true;
            }
            Progress::Compiling { percent } => {
                let tens = percent / 10;
                if self.last_tens.replace(tens) != Some(tens) {
                    eprintln!("Building {tool} {percent:3}%");
                }
            }
            _ => {}
        }
    }

    pub fn end_line(&self) {
        if self.open_line {
            eprintln!();
        }
    }
}
