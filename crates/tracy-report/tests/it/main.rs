//! Reports of real and made-up traces.

mod diff;
mod export;
mod inputs;
mod summary;
