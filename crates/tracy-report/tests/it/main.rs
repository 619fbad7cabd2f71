//! Reports of real and made-up traces.

mod blame;
mod caps;
mod diff;
mod diff_measures;
mod export;
mod inputs;
mod locks;
mod memory;
mod messages;
#[cfg(unix)]
mod page;
mod plain_zones;
mod planted;
mod programs;
mod requests;
mod running;
mod sampled;
mod slowest;
mod summary;
mod time;
mod timeline;
mod totals;
