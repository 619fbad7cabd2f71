use std::io::{self, IsTerminal};

use tracy_install::{Event, Progress};
use tracy_versions::Version;

use crate::terminal::{self, LiveLine, status};

/// Shows an installation's steps. Amounts count up in place on a terminal, and in steps elsewhere.
pub struct Reporter {
    version: Version,
    line: LiveLine,
    last_step: Option<u64>,
}

impl Reporter {
    pub fn new(version: Version) -> Self {
        Self { version, line: LiveLine::default(), last_step: None }
    }

    pub fn show(&mut self, event: Event<'_>) {
        let version = self.version;
        let megabytes = |bytes: u64| bytes as f64 / 1e6;
        match event {
            Event::Received { bytes, total } => {
                let of = total.map(|total| format!(" of {:.1}", megabytes(total)));
                let text = format!("{:.1}{} MB", megabytes(bytes), of.unwrap_or_default());
                let step = total.map_or(10_000_000, |total| (total / 4).max(1));
                return self.advance("Received", &text, bytes / step);
            }
            Event::Building(tool, Progress::Compiling { percent }) => {
                return self.advance(
                    "Building",
                    &format!("{tool} {percent}%"),
                    (percent / 10).into(),
                );
            }
            _ => (self.line, self.last_step) = (LiveLine::default(), None),
        }
        match event {
            Event::Waiting => status("Waiting", format!("for another installation of {version}")),
            Event::Present(tool) => {
                status("Present", format!("{tool} {version} (`--force` replaces it)"));
            }
            Event::Downloading { url } => status("Downloading", url),
            Event::Retrying { reason } => status("Retrying", reason),
            Event::NoPrebuilt { reason } => {
                terminal::note(format!("no prebuilt archive: {reason}"))
            }
            Event::Unpacking { archive } => status("Unpacking", archive),
            Event::Building(tool, Progress::Configuring { log }) => {
                status("Configuring", format!("{tool} (log: {})", log.display()));
            }
            Event::Building(_, Progress::Fetching { package }) => status("Fetching", package),
            Event::Checking(tool) => status("Checking", tool),
            Event::Installed(tool, _) => status("Installed", format!("{tool} {version}")),
            _ => {}
        }
    }

    fn advance(&mut self, verb: &str, text: &str, step: u64) {
        if io::stderr().is_terminal() {
            self.line.show(format!("{verb:>12} {text}"));
        } else if self.last_step.replace(step) != Some(step) {
            status(verb, text);
        }
    }
}
