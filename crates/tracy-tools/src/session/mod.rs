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
//! `sampler` samples every program of the tree from the start. A client claims its program's samples when it is
//! found. `sampled` keeps those of the others, and `saving` makes their traces at the end.
//!
//! `watch` links the user to the recordings meanwhile: requests to save, numbered traces and the `live` view.
//!
//! A session prints nothing. It reports its progress as [`Event`](crate::diagnostic::Event)s, and
//! catches interrupts only until it returns.

mod analysis;
mod attach;
mod attach_process;
mod child;
mod destination;
mod finder;
mod handshake;
mod idle;
mod job;
mod launch;
mod live;
mod no_client;
mod outcome;
mod plan;
mod ports;
mod recover;
mod relay;
mod release;
mod sampled;
mod sampler;
mod saving;
mod siblings;
mod unreached;
mod upstream;
mod watch;

pub use analysis::Analysis;
pub use attach::attach;
pub use attach_process::attach_process;
pub use child::run_unrecorded;
pub use idle::START_UP;
pub use launch::launch;
pub use outcome::{Outcome, Trace};
pub use plan::{Engine, Plan, Ports, ProjectVersion, SampleSource, Sampling};
pub use recover::recover;
pub use sampler::can_sample;
pub use siblings::group_by_recording;
