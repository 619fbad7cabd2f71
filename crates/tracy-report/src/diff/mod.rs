//! Whether a change made a program slower, and where.
//!
//! `suite` sorts the runs by executable, and `member` compares each executable by itself. For that, `zones` or
//! `functions` gives the figures of every run, and `matching` finds each row on both sides, even after its source
//! moved. `significance` then decides for each row whether it changed by more than the noise between runs, with the
//! intervals from `statistics`. `tables` lays the result out once, for `text`, `markdown` and `page`.
//!
//! Throughout, an array of two holds the base first and the new side second.

mod change;
mod comparison;
mod functions;
mod json;
mod markdown;
mod matching;
mod member;
mod page;
mod rules;
mod shared_names;
mod significance;
mod statistics;
mod suite;
mod tables;
mod text;
mod warnings;
mod wording;
mod zone;
mod zones;

pub use comparison::Comparison;
pub use rules::{Per, Rules};
