//! A Tracy version, and where it comes from.

use std::fmt::{self, Display};
use std::path::PathBuf;

use tracy_install::ClientHeaders;
use tracy_install::environment::TRACY_TOOLS_VERSION;
use tracy_versions::Version;

use crate::diagnostic::Diagnostic;
use crate::fs::short_path;

/// The Tracy whose tools are to be used.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub version: Version,
    /// Unknown for a version that was asked for by number and is not in the catalog.
    pub protocol: Option<u32>,
    pub reason: Reason,
    /// For the command to print.
    pub warnings: Vec<Diagnostic>,
}

/// `Display` completes "VERSION comes from ...".
#[derive(Clone, Debug)]
pub enum Reason {
    Flag,
    Variable,
    VersionFile(PathBuf),
    /// A client crate, as described to the user.
    Client(String),
    Default,
}

impl Resolved {
    /// With the catalog's protocol for `version`.
    pub fn new(version: Version, reason: Reason) -> Self {
        let protocol = tracy_versions::release(version).map(|release| release.protocol);
        Self { version, protocol, reason, warnings: Vec::new() }
    }

    /// With the protocol that the headers state, which between two releases is not the catalog's.
    pub fn from_headers(headers: ClientHeaders, reason: Reason) -> Self {
        Self { protocol: Some(headers.protocol), ..Self::new(headers.version, reason) }
    }

    /// Whether the catalog has this version with this protocol.
    pub fn is_catalogued(&self) -> bool {
        tracy_versions::release(self.version)
            .is_some_and(|release| Some(release.protocol) == self.protocol)
    }

    /// Whether the user asked for it in place of the project's.
    pub fn is_override(&self) -> bool {
        matches!(self.reason, Reason::Flag | Reason::Variable)
    }

    /// Whether the tools of one can talk to a client of the other.
    pub fn is_compatible_with(&self, other: &Self) -> bool {
        match (self.protocol, other.protocol) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.version == other.version,
        }
    }

    /// `Tracy 0.15.0 (protocol 83)`.
    pub fn name(&self) -> String {
        match self.protocol {
            Some(protocol) => format!("Tracy {} (protocol {protocol})", self.version),
            None => format!("Tracy {} (not in the catalog)", self.version),
        }
    }

    /// The error for when these tools are not compatible with `client`.
    pub fn mismatch(&self, client: &Self) -> Diagnostic {
        let message = format!(
            "{} asks for {}, which cannot talk to a program built with {}",
            self.reason,
            self.name(),
            client.name()
        );
        Diagnostic::error(message).note(client.origin())
    }

    /// `0.15.0 comes from ...`.
    pub fn origin(&self) -> String {
        format!("{} comes from {}", self.version, self.reason)
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("`--tracy`"),
            Self::Variable => write!(f, "`{TRACY_TOOLS_VERSION}`"),
            Self::VersionFile(path) => write!(f, "`{}`", short_path(path)),
            Self::Client(description) => f.write_str(description),
            Self::Default => write!(f, "the default of tracy-tools {}", env!("CARGO_PKG_VERSION")),
        }
    }
}
