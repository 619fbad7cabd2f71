//! Places in the source.

/// A line of a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileLine {
    /// A position in `Profile::files`.
    pub file: usize,
    pub line: u32,
}

/// What tells one cost centre from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub name: String,
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl Place {
    pub fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// `main.rs:12`, or nothing if it has no file.
    pub fn file_and_line(&self) -> String {
        if self.file.is_empty() {
            String::new()
        } else {
            format!("{}:{}", self.file_name(), self.line)
        }
    }
}
