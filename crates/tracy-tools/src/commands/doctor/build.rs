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

    /// As [`Self::can_build`], but it also tells of the way that needs no build.
    pub fn can_get_gui(&self) -> Answer {
        let version = self.version;
        if !Tool::Profiler.can_be_installed(version) {
            return Err(format!(
                "The GUI of Tracy {version} cannot be installed, so `cargo tracy view TRACE` uses a newer one. \
                 For `--gui`, adopt your own with `cargo tracy link PATH --as {version}`."
            ));
        }
        let has_prebuilt = Installer::new(self.version, &[]).has_prebuilt(Tool::Profiler);
        let or_prebuilt =
            " `cargo tracy view` first tries upstream's prebuilt GUI, which needs no build.";
        self.can_build(Tool::Profiler)
            .map_err(|problem| if has_prebuilt { problem + or_prebuilt } else { problem })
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
        if Store::from_env().is_ok_and(|store| store.find(version, tool).is_some()) {
            parts.insert(0, format!("`{tool}` is installed, so this matters only for other tools"));
        }
        let reasons = shortfall.reasons();
        parts.extend(
            (!reasons.is_empty()).then(|| format!("downloads fail: {}", reasons.join("; "))),
        );
        Err(sentences(parts.into_iter().chain(shortfall.advice("cargo tracy install"))))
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
