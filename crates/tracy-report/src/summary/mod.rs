//! Summaries for other programs: JSON, CSV and folded stacks. Their fields are stable across releases.

mod csv;
mod folded;
mod hot_lines;
mod json;
mod occurrences;
mod zone_row;

pub use folded::Stacks;
