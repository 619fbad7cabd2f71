//! The wire protocol: what a client sends, and what it can be asked. There is no I/O here, and no state
//! but the history that decompression needs.
//!
//! After the welcome, a client sends compressed frames of events. `table` has the layout of each kind of
//! event in every protocol, and turns it into an [`event::Event`] that is the same for all of them.

mod decode;
mod dialect;
pub mod event;
mod fields;
pub mod frames;
pub mod handshake;
pub mod payload;
pub mod queries;
pub mod stored;
pub mod table;
mod times;
pub mod welcome;

pub use decode::{EventKinds, Events};
pub use dialect::{Dialect, NeededMount, PROTOCOLS};
#[cfg(all(test, unix))]
pub use fields::Tail;
pub use times::QueueTimes;
