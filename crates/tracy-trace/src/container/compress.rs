//! Writing the container.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;

use zstd::stream::raw::{CParameter, Encoder, InBuffer, Operation, OutBuffer};

use super::format::{BLOCK_BYTES, MAGIC, OLD_ZSTD_MAGIC, ZSTD};
use super::tap::Tap;
use super::workers::Worker;
use crate::layout::Layout;

const STREAMS: usize = 4;
const LEVEL: i32 = 1;
/// Matches further back than 128 KiB are rare, and a small window stays in the cache.
const WINDOW_LOG: u32 = 17;
/// Blocks go to the workers in batches, since waking a thread costs a good part of compressing one block.
const BATCH_BYTES: usize = STREAMS * 4 * BLOCK_BYTES;
const MAX_BATCHES_IN_FLIGHT: usize = 3;

type Batch = Arc<Vec<u8>>;
type CompressedBlocks = io::Result<Vec<Vec<u8>>>;

/// Compresses bytes into the container with zstd, a thread for each stream.
pub struct Compressor<W> {
    /// Appended to by the writer, which then calls [`Self::compress_if_full`].
    pub buffer: Vec<u8>,
    pub tap: Option<Tap>,
    sink: W,
    workers: Vec<Worker<Batch, CompressedBlocks>>,
    in_flight: VecDeque<Batch>,
}

impl<W: Write> Compressor<W> {
    pub fn new(mut sink: W, layout: Layout) -> io::Result<Self> {
        let streams = if layout.parallel_streams {
            sink.write_all(&MAGIC)?;
            sink.write_all(&[ZSTD, STREAMS as u8])?;
            STREAMS
        } else {
            sink.write_all(&OLD_ZSTD_MAGIC)?;
            1
        };
        let start_worker = |stream| {
            let mut encoder = Encoder::new(LEVEL)?;
            encoder.set_parameter(CParameter::WindowLog(WINDOW_LOG))?;
            Worker::start(move |batch: Batch| {
                batch
                    .chunks(BLOCK_BYTES)
                    .skip(stream)
                    .step_by(streams)
                    .map(|block| compress_block(&mut encoder, block))
                    .collect()
            })
        };
        let workers = (0..streams).map(start_worker).collect::<io::Result<_>>()?;
        Ok(Self { buffer: Vec::new(), tap: None, sink, workers, in_flight: VecDeque::new() })
    }

    #[inline(always)]
    pub fn compress_if_full(&mut self) -> io::Result<()> {
        if self.buffer.len() < BATCH_BYTES { Ok(()) } else { self.compress_full_batches() }
    }

    #[cold]
    fn compress_full_batches(&mut self) -> io::Result<()> {
        let whole = self.buffer.len() - self.buffer.len() % (STREAMS * BLOCK_BYTES);
        let mut next = if self.in_flight.len() < MAX_BATCHES_IN_FLIGHT {
            Vec::new()
        } else {
            self.write_oldest()?
        };
        next.clear();
        next.reserve_exact(BATCH_BYTES + BLOCK_BYTES);
        next.extend(self.buffer.drain(whole..));
        let batch = std::mem::replace(&mut self.buffer, next);
        self.submit(batch);
        Ok(())
    }

    fn submit(&mut self, batch: Vec<u8>) {
        let batch = Arc::new(batch);
        self.workers.iter().for_each(|worker| worker.send(batch.clone()));
        self.tap.iter().for_each(|tap| tap.send(&batch));
        self.in_flight.push_back(batch);
    }

    /// Writes out the oldest batch, and returns its buffer for reuse.
    fn write_oldest(&mut self) -> io::Result<Vec<u8>> {
        let streams =
            self.workers.iter().map(|worker| worker.receive()?).collect::<io::Result<Vec<_>>>()?;
        let mut bytes = Vec::new();
        for round in 0..streams[0].len() {
            for block in streams.iter().filter_map(|blocks| blocks.get(round)) {
                bytes.extend((block.len() as u32).to_le_bytes());
                bytes.extend(block);
            }
        }
        self.sink.write_all(&bytes)?;
        Ok(self.in_flight.pop_front().and_then(Arc::into_inner).unwrap_or_default())
    }

    pub fn finish(mut self) -> io::Result<W> {
        let rest = std::mem::take(&mut self.buffer);
        self.submit(rest);
        self.tap = None;
        while !self.in_flight.is_empty() {
            self.write_oldest()?;
        }
        self.sink.flush()?;
        Ok(self.sink)
    }
}

/// A stream is one zstd frame that is flushed after each block and never ended.
fn compress_block(encoder: &mut Encoder<'_>, block: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressed = Vec::with_capacity(zstd::zstd_safe::compress_bound(BLOCK_BYTES) + 64);
    let mut input = InBuffer::around(block);
    let mut output = OutBuffer::around(&mut compressed);
    while input.pos() < block.len() {
        encoder.run(&mut input, &mut output)?;
    }
    match encoder.flush(&mut output)? {
        0 => Ok(compressed),
        _ => Err(io::Error::other("a compressed block is larger than its buffer")),
    }
}
