//! Records a Tracy client into a `.tracy` file, in bounded memory. It speaks the protocols of Tracy 0.11.0
//! to 0.15.0.
//!
//! It is internal to `tracy-tools`: its interface can change in any release.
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

mod connection;
mod control;
mod error;
mod model;
mod partial;
mod receive;
mod recording;
mod sampling;
mod spool;
#[cfg(all(test, unix))]
mod tests;
mod wire;

pub use connection::Connection;
pub use control::{Control, Options};
pub use error::{ConnectError, Error};
pub use partial::{Destination, recover};
pub use recording::{Ending, Recording, Saved};
pub use sampling::sampling_obstacle;
pub use wire::PROTOCOLS;
