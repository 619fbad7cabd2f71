//! Whether Tracy's tools can be built here.

use tracy_install::{Installer, Shortfall, Store, Tool};
use tracy_versions::Version;

use super::answer::Answer;
use crate::diagnostic::Result;
use crate::{platform, toolchain};

/// What `install` would lack for the capture program and for the GUI.
pub struct Outlook {
    version: Version,
    shortfall: Result<Shortfall>,
}

impl Outlook {
    pub fn of(version: Version) -> Self {
        let installer = Installer::new(version, &[Tool::Capture, Tool::Profiler]);
        let shortfall = platform::forward_interrupts(|| installer.outlook(&Store::from_env()?));
        Self { version, shortfall: shortfall.map_err(toolchain::store_error) }
    }

    pub fn can_build(&self, tool: Tool) -> Answer {
        let version = self.version;
        let shortfall = match &self.shortfall {
            Ok(shortfall) => shortfall.only(tool),
            Err(error) => {
                return Err(sentences(
                    [error.message.clone()].into_iter().chain(error.hints.clone()),
                ));
            }
        };
        let missing = shortfall.missing_for(tool);
        if missing.is_empty() {
            return Ok(format!(
                "`cargo tracy install` has, or can download, all that `{tool}` {version} needs"
            ));
        }
        let mut parts = vec![format!("missing: {}", missing.join(", "))];
        let reasons = shortfall.reasons();
        parts.extend(
            (!reasons.is_empty()).then(|| format!("downloads fail: {}", reasons.join("; "))),
        );
        Err(sentences(parts.into_iter().chain(shortfall.advice())))
    }
}

fn sentences(parts: impl Iterator<Item = String>) -> String {
    let sentence = |mut part: String| {
        if let Some(first) = part.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        part.replace('\n', " ") + "."
    };
    parts.map(sentence).collect::<Vec<_>>().join(" ")
}
