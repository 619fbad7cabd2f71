//! What samples say about functions and lines.

use super::place::FileLine;

/// Fewer samples than this say less about a program than its zones do.
pub const MIN_SAMPLES: u64 = 50;
/// How many functions, callers and zones are listed for one line.
pub const MAX_PARTS_OF_LINE: usize = 5;

/// A sampled function, with the library code that was inlined into it.
#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    /// A position in the labels of `Profile::function_tree`.
    pub label: usize,
    /// As reports show it. Absent without a line table.
    pub file: Option<String>,
    /// A position in `Profile::files`, if it is the user's.
    pub file_index: Option<usize>,
    /// Its first, or for one that was always inlined, the lowest in any sample.
    pub line: Option<u32>,
    pub self_ns: u64,
    /// With recursion counted once.
    pub total_ns: u64,
    /// For a library's function: the user's function that led to the most of its self time, and how much.
    pub main_caller: Option<(String, u64)>,
}

/// The nearest call in the user's code that led to a sampled line.
#[derive(Debug)]
pub struct Caller {
    pub function: String,
    pub site: FileLine,
    pub ns: u64,
}

/// The innermost zone at the time of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RanIn {
    /// A position in `Profile::zones`.
    Zone(usize),
    NoZone,
    /// The smaller ones, as one.
    Other,
}

impl Function {
    /// Whether it stands for code without symbols, as `[libc.so.6]` does.
    pub fn is_unnamed(&self) -> bool {
        self.name.starts_with('[')
    }

    /// `src/main.rs:12`, or as much of that as is known.
    pub fn place(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (file, _) => file.clone().unwrap_or_default(),
        }
    }
}

impl RanIn {
    pub fn centre(self) -> Option<usize> {
        if let Self::Zone(position) = self { Some(position) } else { None }
    }
}
