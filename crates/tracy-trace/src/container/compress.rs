use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;

use zstd::stream::raw::{Encoder, InBuffer, Operation, OutBuffer};

use super::workers::Worker;
use super::{BLOCK, MAGIC, ZSTD};

const STREAMS: usize = 4;
const LEVEL: i32 = 1;
/// Blocks go to the workers in batches, since waking a thread costs a good part of packing one block.
const BATCH: usize = STREAMS * 4 * BLOCK;
const BATCHES_IN_FLIGHT: usize = 3;

type Batch = Arc<Vec<u8>>;
type PackedBlocks = io::Result<Vec<Vec<u8>>>;

/// Packs bytes into the container with zstd, a thread for each stream.
pub struct Compressor<W> {
    /// Appended to by the writer, which then calls [`Self::pack_if_full`].
    pub buffer: Vec<u8>,
    sink: W,
    workers: Vec<Worker<Batch, PackedBlocks>>,
    in_flight: VecDeque<Batch>,
}

impl<W: Write> Compressor<W> {
    pub fn new(mut sink: W) -> io::Result<Self> {
        sink.write_all(&MAGIC)?;
        sink.write_all(&[ZSTD, STREAMS as u8])?;
        let start_worker = |stream| {
            let mut encoder = Encoder::new(LEVEL)?;
            Worker::start(move |batch: Batch| {
                batch
                    .chunks(BLOCK)
                    .skip(stream)
                    .step_by(STREAMS)
                    .map(|block| pack(&mut encoder, block))
                    .collect()
            })
        };
        let workers = (0..STREAMS).map(start_worker).collect::<io::Result<_>>()?;
        Ok(Self { buffer: Vec::new(), sink, workers, in_flight: VecDeque::new() })
    }

    #[inline(always)]
    pub fn pack_if_full(&mut self) -> io::Result<()> {
        if self.buffer.len() < BATCH { Ok(()) } else { self.pack_full_batches() }
    }

    #[cold]
    fn pack_full_batches(&mut self) -> io::Result<()> {
        let whole = self.buffer.len() - self.buffer.len() % (STREAMS * BLOCK);
        let mut next = if self.in_flight.len() < BATCHES_IN_FLIGHT {
            Vec::new()
        } else {
            self.store_oldest()?
        };
        next.clear();
        next.reserve_exact(BATCH + BLOCK);
        next.extend(self.buffer.drain(whole..));
        let batch = std::mem::replace(&mut self.buffer, next);
        self.submit(batch);
        Ok(())
    }

    fn submit(&mut self, batch: Vec<u8>) {
        let batch = Arc::new(batch);
        self.workers.iter().for_each(|worker| worker.give(batch.clone()));
        self.in_flight.push_back(batch);
    }

    /// Writes out the oldest batch, and returns its buffer for reuse.
    fn store_oldest(&mut self) -> io::Result<Vec<u8>> {
        let streams =
            self.workers.iter().map(|worker| worker.answer()?).collect::<io::Result<Vec<_>>>()?;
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
        while !self.in_flight.is_empty() {
            self.store_oldest()?;
        }
        self.sink.flush()?;
        Ok(self.sink)
    }
}

/// A stream is one zstd frame that is flushed after each block and never ended.
fn pack(encoder: &mut Encoder<'_>, block: &[u8]) -> io::Result<Vec<u8>> {
    let mut packed = Vec::with_capacity(zstd::zstd_safe::compress_bound(BLOCK) + 64);
    let (mut input, mut output) = (InBuffer::around(block), OutBuffer::around(&mut packed));
    while input.pos() < block.len() {
        encoder.run(&mut input, &mut output)?;
    }
    match encoder.flush(&mut output)? {
        0 => Ok(packed),
        _ => Err(io::Error::other("a compressed block outgrew its bound")),
    }
}
