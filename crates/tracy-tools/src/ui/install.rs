//! An installation's progress.

use tracy_install::{Event, Progress, Shortfall, Tool};
use tracy_versions::Version;

use super::stderr::{ProgressLine, diagnostic, note, status};
use crate::diagnostic::Diagnostic;

/// How often a download of unknown size gets a line, where lines cannot be rewritten.
const BYTES_PER_LINE: u64 = 10_000_000;

/// Adds a note for each thing that a build lacks, and the ways to get them.
pub fn with_shortfall(diagnostic: Diagnostic, shortfall: &Shortfall) -> Diagnostic {
    shortfall
        .advice("cargo tracy install")
        .into_iter()
        .fold(diagnostic.notes(shortfall.problems()), Diagnostic::hint)
}

/// Amounts count up in place on a terminal, and in a few separate lines elsewhere.
pub struct InstallReporter {
    version: Version,
    line: ProgressLine,
    last_step: Option<u64>,
}

impl InstallReporter {
    pub fn new(version: Version) -> Self {
        Self { version, line: ProgressLine::default(), last_step: None }
    }

    pub fn show(&mut self, event: Event<'_>) {
        match event {
            Event::Received { bytes, total } => self.show_download(bytes, total),
            Event::Building(tool, Progress::Compiling { percent }) => {
                self.show_amount("Building", &format!("{tool} {percent}%"), (percent / 10).into());
            }
            event => {
                self.line.clear();
                self.last_step = None;
                self.show_step(event);
            }
        }
    }

    fn show_step(&self, event: Event<'_>) {
        let version = self.version;
        match event {
            Event::Waiting => status("Waiting", format!("for another installation of {version}")),
            Event::Present(tool) => {
                status("Present", format!("{tool} {version} (`--force` replaces it)"));
            }
            Event::Downloading { url } => status("Downloading", url),
            Event::Retrying { reason } => status("Retrying", reason),
            Event::NoPrebuilt { reason } => note(format!("no prebuilt archive: {reason}")),
            Event::Vouched { archive, voucher } => {
                status("Verified", format!("{archive} with the digest from {voucher}"));
            }
            Event::Lacking(shortfall) => {
                let message = format!("going on without {}", Tool::quoted(&shortfall.blocked()));
                diagnostic(&with_shortfall(Diagnostic::warning(message), shortfall));
            }
            Event::NotConfigured { tool, reason } => {
                diagnostic(&Diagnostic::warning(format!("going on without `{tool}`: {reason}")));
            }
            Event::CompilingClient { defines } => {
                status("Building", format!("{} with {}", Tool::Client, defines.join(" ")));
            }
            Event::UnknownDefine { name } => {
                diagnostic(&Diagnostic::warning(format!("Tracy {version} has no option `{name}`")));
            }
            Event::Packing { archive } => status("Packing", archive),
            Event::TryingPack => status("Checking", "that it configures with no network"),
            Event::Unpacking { archive } => status("Unpacking", archive),
            Event::Building(tool, Progress::Configuring { log }) => {
                status("Configuring", format!("{tool} (log: {})", log.display()));
            }
            Event::Building(_, Progress::Fetching { package }) => status("Fetching", package),
            Event::Checking(tool) => status("Checking", tool),
            Event::Installed(tool @ Tool::Client, prefix) => {
                status("Installed", format!("{tool} {version} in {}", prefix.display()));
            }
            Event::Installed(tool, _) => status("Installed", format!("{tool} {version}")),
            _ => {}
        }
    }

    fn show_download(&mut self, bytes: u64, total: Option<u64>) {
        let megabytes = |bytes: u64| bytes as f64 / 1e6;
        let of_total = total.map(|total| format!(" of {:.1}", megabytes(total)));
        let text = format!("{:.1}{} MB", megabytes(bytes), of_total.unwrap_or_default());
        let bytes_per_line = total.map_or(BYTES_PER_LINE, |total| (total / 4).max(1));
        self.show_amount("Received", &text, bytes / bytes_per_line);
    }

    fn show_amount(&mut self, verb: &str, text: &str, step: u64) {
        if self.line.is_visible() {
            self.line.show(format!("{verb:>12} {text}"));
        } else if self.last_step != Some(step) {
            self.last_step = Some(step);
            status(verb, text);
        }
    }
}
