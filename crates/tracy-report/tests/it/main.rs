//! Reports of real and made-up traces.

mod blame;
mod caps;
mod diff;
mod export;
mod inputs;
mod planted;
mod locks;
mod summary;
mod time;
mod totals;
