//! Summaries of Tracy traces, as text and as JSON.

mod profile;
mod text;

pub use profile::{Profile, Zone};
pub use text::Harmless;
