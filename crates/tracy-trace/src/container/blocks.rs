use std::io::Read;
use std::sync::Arc;

use super::decompress::{BlockError, Decompressor};
use super::tap::Tapped;
use crate::Error;

/// Where a reader gets a trace's decompressed bytes.
pub enum Blocks<'a> {
    File(Box<Decompressor<&'a mut dyn Read>>),
    Tapped(Tapped),
}

impl<'a> Blocks<'a> {
    pub fn of_file(source: &'a mut dyn Read) -> Result<Self, Error> {
        Ok(Self::File(Box::new(Decompressor::new(source)?)))
    }

    /// Replaces `current` with the next bytes. Returns false at the end.
    pub fn advance(&mut self, current: &mut Arc<Vec<u8>>) -> Result<bool, BlockError> {
        match self {
            Self::File(file) => file.advance(Arc::make_mut(current)),
            Self::Tapped(tapped) => Ok(tapped.advance(current)),
        }
    }
}
