//! Exports that keep every event, and so are made from the trace itself.

mod chrome;
mod events;
mod lanes;
mod messages;
mod processes;

pub use chrome::chrome;
