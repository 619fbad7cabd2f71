//! Turns on the `wait-stacks` feature of `tracy-client-sys` for `tracy-instrument`. It has no code.
//!
//! Cargo refuses a feature that a dependency lacks, and clients before Tracy 0.14.1 lack this one, as they
//! always take wait stacks. So this crate asks for a client that has it. Either that is the project's own,
//! or it is a second copy that stays turned off and is never linked.

#![no_std]
