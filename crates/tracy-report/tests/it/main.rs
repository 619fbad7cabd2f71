//! Reports of real and made-up traces.

mod blame;
mod caps;
mod diff;
mod export;
mod inputs;
mod locks;
mod planted;
mod running;
mod sampled;
mod summary;
mod time;
mod totals;
