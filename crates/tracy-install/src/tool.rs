//! The list of Tracy's parts.

use std::fmt;
use std::str::FromStr;

use tracy_versions::{Version, has_installable_tools};

/// One of upstream's executables, or its client. It displays as its name, such as `tracy-capture`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Tool {
    /// Records a trace from the command line.
    Capture,
    /// Exports a trace's statistics as CSV.
    CsvExport,
    /// Rewrites a trace in its own file version.
    Update,
    /// Joins traces.
    Merge,
    /// Converts a Chrome trace.
    ImportChrome,
    /// Converts a Fuchsia trace.
    ImportFuchsia,
    /// Records every client that announces itself.
    CaptureDaemon,
    /// The GUI.
    Profiler,
    /// The library that programs link.
    Client,
}

impl Tool {
    /// Every executable, the capture program first and the GUI last.
    pub const ALL: &[Tool] = &[
        Tool::Capture,
        Tool::CsvExport,
        Tool::Update,
        Tool::Merge,
        Tool::ImportChrome,
        Tool::ImportFuchsia,
        Tool::CaptureDaemon,
        Tool::Profiler,
    ];

    /// Every executable, and then the client.
    pub fn with_client() -> impl Iterator<Item = Tool> {
        Tool::ALL.iter().copied().chain([Tool::Client])
    }

    /// As [`str::parse`], for a command that also takes the client.
    pub fn parse_with_client(name: &str) -> Result<Tool, String> {
        let is_client = [Tool::Client.name(), Tool::Client.short_name()].contains(&name.trim());
        if is_client {
            Ok(Tool::Client)
        } else {
            name.parse().map_err(|error| format!("{error}, client"))
        }
    }

    /// `` `tracy-capture`, `tracy-csvexport` ``, for a message.
    pub fn quoted(tools: &[Tool]) -> String {
        tools.iter().map(|tool| format!("`{tool}`")).collect::<Vec<_>>().join(", ")
    }

    /// The name of the executable and of its CMake target.
    pub fn name(self) -> &'static str {
        match self {
            Tool::Capture => "tracy-capture",
            Tool::CsvExport => "tracy-csvexport",
            Tool::Update => "tracy-update",
            Tool::Merge => "tracy-merge",
            Tool::ImportChrome => "tracy-import-chrome",
            Tool::ImportFuchsia => "tracy-import-fuchsia",
            Tool::CaptureDaemon => "tracy-capture-daemon",
            Tool::Profiler => "tracy-profiler",
            Tool::Client => "tracy-client",
        }
    }

    /// The name without `tracy-`.
    pub fn short_name(self) -> &'static str {
        &self.name()["tracy-".len()..]
    }

    /// The executable called `name`, with or without the `tracy-` prefix.
    pub fn from_name(name: &str) -> Option<Tool> {
        let name = name.strip_prefix("tracy-").unwrap_or(name);
        Tool::ALL.iter().copied().find(|tool| tool.short_name() == name)
    }

    /// The executable's file name on this system.
    pub fn file_name(self) -> String {
        format!("{}{}", self.name(), std::env::consts::EXE_SUFFIX)
    }

    /// Whether that version of Tracy has the tool.
    pub fn is_in(self, version: Version) -> bool {
        match self {
            Tool::Merge | Tool::CaptureDaemon => version >= Version::new(0, 14, 0),
            Tool::ImportFuchsia => version >= Version::new(0, 11, 0),
            _ => true,
        }
    }

    /// Whether the tool of that version can be downloaded or built. Otherwise it can at most be linked.
    pub fn can_be_installed(self, version: Version) -> bool {
        self.is_in(version) && (self == Tool::Client || has_installable_tools(version))
    }

    /// The folder of its CMake project in upstream's tree.
    pub(crate) fn project(self) -> &'static str {
        match self {
            Tool::CaptureDaemon => "capture",
            Tool::ImportChrome | Tool::ImportFuchsia => "import",
            _ => self.short_name(),
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Tool {
    type Err = ParseToolError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Tool::from_name(name.trim()).ok_or(ParseToolError)
    }
}

/// Text that names no [`Tool`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected one of {}", Tool::ALL.iter().map(|t| t.short_name()).collect::<Vec<_>>().join(", "))]
#[non_exhaustive]
pub struct ParseToolError;
