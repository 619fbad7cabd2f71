//! Exports that keep every event, and so are made from the trace itself.

mod chrome;

pub use chrome::chrome;
