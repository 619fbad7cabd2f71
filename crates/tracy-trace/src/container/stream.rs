//! Decompresses the blocks of one stream, in order.

use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::format::{BLOCK_BYTES, LZ4};

pub enum StreamDecoder {
    /// No block has come yet. A file can declare 255 streams, so decoders are made on demand.
    Unused {
        codec: u8,
    },
    Lz4 {
        previous: Vec<u8>,
    },
    Zstd(Decoder<'static>),
}

impl StreamDecoder {
    /// Replaces `output` with the next block's bytes. The error says what is wrong with the block.
    pub fn decompress(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<(), String> {
        // The extra byte shows an oversized block.
        output.resize(BLOCK_BYTES + 1, 0);
        let size = match self {
            Self::Unused { codec } => {
                *self = Self::start(*codec)?;
                return self.decompress(input, output);
            }
            Self::Lz4 { previous } => decompress_lz4(previous, input, output)?,
            Self::Zstd(decoder) => decompress_zstd(decoder, input, output)?,
        };
        output.truncate(size);
        if size > BLOCK_BYTES { Err("it is larger than 64 KiB".into()) } else { Ok(()) }
    }

    fn start(codec: u8) -> Result<Self, String> {
        match codec {
            LZ4 => Ok(Self::Lz4 { previous: Vec::new() }),
            _ => Decoder::new().map(Self::Zstd).map_err(|error| error.to_string()),
        }
    }
}

/// An LZ4 block can refer to the previous one of its stream.
fn decompress_lz4(
    previous: &mut Vec<u8>,
    input: &[u8],
    output: &mut [u8],
) -> Result<usize, String> {
    let size = lz4_flex::block::decompress_into_with_dict(input, output, previous)
        .map_err(|error| error.to_string())?;
    output[..size].clone_into(previous);
    Ok(size)
}

fn decompress_zstd(
    decoder: &mut Decoder,
    input: &[u8],
    output: &mut [u8],
) -> Result<usize, String> {
    let mut source = InBuffer::around(input);
    let mut target = OutBuffer::around(output);
    while source.pos() < input.len() && target.pos() <= BLOCK_BYTES {
        decoder.run(&mut source, &mut target).map_err(|error| error.to_string())?;
    }
    Ok(target.pos())
}
