//! From a client's typed events to calls of the builder.
//!
//! This is where the protocol's habits end. Ticks and differences become nanoseconds, addresses become
//! handles, and data that arrives just before its event is joined with it. The first sight of an address
//! queues a query, whose answer defines the handle later. Each subject has a module, which keeps whatever
//! state the protocol needs for it.

mod answers;
mod clock;
mod context;
mod frames;
mod gpu;

mod locks;
mod log;
mod memory;
mod plain_zones;
mod plots;
mod samples;
mod sources;
mod stacks;
mod system;
mod translator;
mod zones;

pub use answers::MAX_CODE_BYTES;
pub use sources::{Peer, may_be_with_client};
pub use stacks::mark_return_addresses;
pub use translator::Translator;
