//! A Tracy client as a source of events.
//!
//! `connection` makes the handshake. `receive` then reads frames from the `socket`, puts them in the
//! journal, and gives them to the translator, which calls the builder and says what to ask the client.
//! The translator never touches the socket, so replaying a journal through it gives the same trace.
//!
//! Where only a window of time is kept, `flight` gives the frames to `track` instead, and `window` later replays
//! the journal's last part. `follow` sees what is happening now, for triggers and for a live view.

mod anchors;
mod answered;
mod checkpoint;
mod clock;
mod conclude;
mod connection;
mod exit;
mod flight;
mod follow;
mod gpu_clock;
mod intake;
mod own_samples;
mod pace;
mod queries;
mod receive;
mod replay;
mod sampling;
mod socket;
mod timed;
mod track;
mod translate;
mod window;

pub use connection::Connection;
pub use replay::Replay;
pub use sampling::sampling_obstacle;
pub use timed::{TimedReader, is_transient};

#[cfg(all(test, unix))]
pub use {
    flight::{ClientFlight, Present, welcome_entry},
    translate::{Peer, Translator},
};
