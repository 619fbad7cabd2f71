//! From a thread's registers and stack to its callers.
//!
//! `gimli` reads the call-frame information, and `rule` applies it to all general registers. `framehop` is not
//! used, since it keeps only three and reads no memory for a frame's address. It therefore loses its way at signal
//! handlers, at the dynamic linker's trampoline and at functions that realign their stack.

mod rule;
mod stack;
mod tables;
mod walk;

pub use stack::Stack;
pub use tables::Tables;
pub use walk::{Code, walk};
