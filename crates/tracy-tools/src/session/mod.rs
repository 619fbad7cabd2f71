//! Getting from a program to saved traces.
//!
//! [`launch()`] starts a command, finds each Tracy client in its process tree, and records each on a
//! thread of its own. [`attach()`] records a program that is already running. Both poll in a loop on the
//! caller's thread, where they also handle interrupts: the first one stops and saves the recordings, and
//! only then goes on to the program, which must be alive to send its names. A second one quits at once.
//!
//! A started client waits at its exit for a recorder. `finder` connects to it, `unreached` says why that
//! failed, and `release` then lets the program exit all the same.
//!
//! A session prints nothing. It reports its progress as [`Event`](crate::diagnostic::Event)s, and
//! catches interrupts only until it returns.

mod attach;
mod child;
mod destination;
mod finder;
mod handshake;
mod job;
mod launch;
mod outcome;
mod plan;
mod ports;
mod recover;
mod relay;
mod release;
mod siblings;
mod unreached;
mod upstream;

pub use attach::attach;
pub use child::run_unrecorded;
pub use launch::launch;
pub use outcome::{Outcome, Trace};
pub use plan::{Engine, Plan, Ports};
pub use recover::recover;
