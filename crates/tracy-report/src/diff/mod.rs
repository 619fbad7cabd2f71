//! Whether a change made a program slower, and where.
//!
//! `matching` finds each zone on both sides, even after its source moved. `significance` then decides for each
//! pair whether its self time changed by more than the noise between runs, with the intervals from
//! `statistics`. `tables` lays the result out once, `render` writes it as text, and `page` as HTML.
//!
//! Throughout, an array of two holds the base first and the new side second.

mod comparison;
mod json;
mod matching;
mod page;
mod render;
mod shared_names;
mod significance;
mod statistics;
mod tables;
mod zone;

pub use comparison::Comparison;
pub use significance::Rules;
