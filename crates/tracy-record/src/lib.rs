//! Records a Tracy client into a `.tracy` file, in bounded memory. It supports the protocols of Tracy 0.10.0
//! to 0.15.0.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
//!
//! A client is one source of events for [`tracy_builder`]. The `wire` module turns its bytes into typed
//! events, `client` holds the connection and translates those events, and `journal` keeps the bytes on disk
//! until the trace is saved. `host` sees what a client does not say, where it runs on this machine.
//!
//! The other source is [`tracy_sample`]. A program's samples go into the journal as they are taken, and into its
//! client's trace at the end. `sampled` makes the trace of a program that has no client.
//!
//! `flight` keeps only a window of either, and saves it when something happens.
//!
//! ```no_run
//! use tracy_record::{Connection, Control, Destination, Options};
//!
//! let destination = Destination::create("game.tracy".as_ref())?;
//! let connection = Connection::open("127.0.0.1:8086".parse()?, None)?;
//! let saved = connection.record(destination, &Options::default(), &Control::default())?.save()?;
//! println!("{} zones, {} warnings", saved.zone_count, saved.warnings.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod control;
mod destination;
mod error;
mod flight;
mod host;
mod journal;
mod live;
mod recording;
mod recover;
mod sampled;
mod sampled_flight;
mod saves;
#[cfg(all(test, unix))]
mod tests;
mod wire;

pub use client::{Connection, TimedReader, is_transient, sampling_obstacle};
pub use control::{Control, Options, Samples};
pub use destination::Destination;
pub use error::{ConnectError, Error};
pub use flight::{Flight, MAX_KEEP, Notice, Trigger, nanoseconds};
pub use host::{CLIENT_THREAD, ExitWatch, Process, WORKER_THREADS};
pub use journal::MAGIC as PARTIAL_MAGIC;
pub use live::{Activity, FrameTimes, LIVE_INTERVAL, LIVE_SPAN, Logged, ZoneTimes};
pub use recording::{EXIT_ON_WINDOWS, Ending, Recording, Saved};
pub use recover::{read_partial, recover};
pub use sampled::{has_begun_work, is_notable, rank};
pub use sampled_flight::SampledFlight;
pub use wire::PROTOCOLS;
pub use wire::handshake::DEFAULT_PORT;
