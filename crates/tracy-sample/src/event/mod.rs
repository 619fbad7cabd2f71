//! What a feed holds, and its bytes.
//!
//! Each event is a tag, the length of its body and the body. Numbers are LEB128, and a text or a list follows its
//! length. Journals hold these bytes, so a change here needs a new version of the journal.

mod codec;
mod kinds;

pub use codec::Reader;
pub use kinds::*;
