//! Presents the container's blocks as one stream of bytes.

use std::sync::Arc;

use crate::codec::{Clocks, Io};
use crate::container::{BlockError, Blocks};
use crate::error::{CodecResult, Error};
use crate::layout::{FileVersion, Layout};

/// The decompressed bytes of a file, and the place reached in them.
pub struct Input<'a> {
    blocks: Blocks<'a>,
    block: Arc<Vec<u8>>,
    position: usize,
    bytes_before_block: u64,
    clocks: Clocks,
    layout: Layout,
    pub version: FileVersion,
    /// Named in errors.
    pub part: &'static str,
}

impl<'a> Input<'a> {
    /// Reads as far as the version.
    pub fn open(blocks: Blocks<'a>) -> CodecResult<Self> {
        let mut input = Self {
            blocks,
            block: Arc::default(),
            position: 0,
            bytes_before_block: 0,
            clocks: Clocks::default(),
            layout: Layout::default(),
            version: FileVersion::default(),
            part: "header",
        };
        let mut start = [0; 8];
        input.fixed(&mut start)?;
        let [b't', b'r', b'a', b'c', b'y', major, minor, patch] = start else {
            return Err(Error::NotATrace.into());
        };
        input.version = FileVersion(major, minor, patch);
        input.layout = Layout::of(input.version);
        Ok(input)
    }

    /// What is left of the current block.
    #[inline(always)]
    pub fn buffered(&self) -> &[u8] {
        self.block.get(self.position..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn consume(&mut self, bytes: usize) {
        self.position += bytes;
    }

    pub fn is_at_end(&mut self) -> CodecResult<bool> {
        while self.buffered().is_empty() {
            let length = self.block.len() as u64;
            match self.blocks.advance(&mut self.block) {
                Ok(true) => {
                    self.bytes_before_block += length;
                    self.position = 0;
                }
                Ok(false) => return Ok(true),
                Err(BlockError::Io(error)) => return Err(Error::Io(error).into()),
                Err(BlockError::Damaged(problem)) => return Err(self.damaged(problem)),
            }
        }
        Ok(false)
    }

    /// Hands `length` bytes to `take`, a block's worth at a time.
    #[inline(never)]
    fn read_across_blocks(
        &mut self,
        mut length: usize,
        take: &mut dyn FnMut(&[u8]),
    ) -> CodecResult {
        while length > 0 {
            if self.is_at_end()? {
                return Err(self.damaged("the file is cut short".into()));
            }
            let piece = length.min(self.buffered().len());
            take(&self.buffered()[..piece]);
            self.consume(piece);
            length -= piece;
        }
        Ok(())
    }
}

impl Io for Input<'_> {
    #[inline(always)]
    fn fixed<const N: usize>(&mut self, bytes: &mut [u8; N]) -> CodecResult {
        if let Some(chunk) = self.buffered().first_chunk() {
            *bytes = *chunk;
            self.consume(N);
            return Ok(());
        }
        let mut filled = 0;
        self.read_across_blocks(N, &mut |piece| {
            bytes[filled..][..piece.len()].copy_from_slice(piece);
            filled += piece.len();
        })
    }

    // Grows with the bytes that are really there, not with the length that the file claims.
    fn blob(&mut self, bytes: &mut Vec<u8>, length: usize) -> CodecResult {
        self.read_across_blocks(length, &mut |piece| bytes.extend_from_slice(piece))
    }

    fn layout(&self) -> Layout {
        self.layout
    }

    #[inline(always)]
    fn clocks(&mut self) -> &mut Clocks {
        &mut self.clocks
    }

    #[cold]
    fn damaged(&self, problem: String) -> Box<Error> {
        Box::new(Error::Damaged {
            problem,
            part: self.part,
            offset: self.bytes_before_block + self.position as u64,
        })
    }
}
