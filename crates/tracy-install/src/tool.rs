use std::fmt;

/// One of upstream's executables. It displays as its name, such as `tracy-capture`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Tool {
    /// Records a trace from the command line.
    Capture,
    /// Exports a trace's statistics as CSV.
    CsvExport,
    /// The GUI.
    Profiler,
}

impl Tool {
    /// Every tool, the GUI last.
    pub const ALL: &[Tool] = &[Tool::Capture, Tool::CsvExport, Tool::Profiler];

    /// The name of the executable and of its CMake target.
    pub fn name(self) -> &'static str {
        match self {
            Tool::Capture => "tracy-capture",
            Tool::CsvExport => "tracy-csvexport",
            Tool::Profiler => "tracy-profiler",
        }
    }

    /// The tool called `name`, with or without the `tracy-` prefix.
    pub fn from_name(name: &str) -> Option<Tool> {
        let name = name.strip_prefix("tracy-").unwrap_or(name);
        Tool::ALL.iter().copied().find(|tool| tool.name().strip_prefix("tracy-") == Some(name))
    }

    /// The executable's file name on this system.
    pub fn file_name(self) -> String {
        format!("{}{}", self.name(), std::env::consts::EXE_SUFFIX)
    }

    /// The folder of its CMake project in upstream's tree.
    pub(crate) fn project(self) -> &'static str {
        match self {
            Tool::Capture => "capture",
            Tool::CsvExport => "csvexport",
            Tool::Profiler => "profiler",
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
