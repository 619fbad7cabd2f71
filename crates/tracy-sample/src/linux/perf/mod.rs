//! Samples through `perf_event_open`, with nothing that `perf_event_paranoid` 2 forbids.
//!
//! The event is the CPU clock of the sampled threads, which their new threads and children inherit. Besides
//! samples, the kernel reports mappings, names, forks, exits and context switches, into one ring for each CPU.

mod event;
mod record;
mod ring;
mod rings;
mod source;

pub use event::can_open;
pub use source::Perf;
