//! The names of what a client does.

use tracy_builder::Location;

/// What the client has said is at its addresses.
pub trait Texts {
    fn text(&self, address: u64) -> Option<&[u8]>;
    fn location(&self, address: u64) -> Option<Location<&[u8]>>;
}
