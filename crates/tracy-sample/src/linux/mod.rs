//! The sampler itself.
//!
//! `worker` runs one of two sources, `perf` or `ptrace`. Both tell `programs` what they see, which keeps each
//! program's address space, has `unwind` walk the stacks, and asks `symbols` about new addresses.

mod arch;
mod elf;
mod open_files;
mod perf;
mod probe;
mod procfs;
mod programs;
mod ptrace;
mod sampler;
mod source;
mod symbols;
mod unwind;
mod worker;

pub use probe::try_method;
pub use sampler::Sampler;

/// Whether this system can be sampled at all.
pub const IS_SUPPORTED: bool = true;
