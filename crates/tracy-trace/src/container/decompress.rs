//! Reading the container.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use super::format::{BLOCK_BYTES, LZ4, MAGIC, OLD_LZ4_MAGIC, OLD_ZSTD_MAGIC, ZSTD};
use super::stream::StreamDecoder;
use crate::Error;

/// Neither codec grows a block by more than a few hundred bytes.
const MAX_COMPRESSED_BLOCK_BYTES: usize = BLOCK_BYTES + 4096;
const BLOCKS_AHEAD: usize = 16;
const MAX_WORKERS: usize = 7;

/// A block and its buffers, which are reused.
#[derive(Default)]
struct Block {
    stream: usize,
    compressed: Vec<u8>,
    decompressed: Vec<u8>,
    error: Option<String>,
}

enum Slot {
    Compressed(Block),
    InProgress,
    Decompressed(Block),
}

/// Why there is no next block.
pub enum BlockError {
    Io(io::Error),
    Damaged(String),
}

/// Decompresses blocks ahead of the reader, on a worker thread for each extra core.
///
/// The reader decompresses too whenever it would have to wait. So no core idles, and threads seldom need waking,
/// which costs more than a block does.
pub struct Decompressor<R> {
    source: BufReader<R>,
    streams: usize,
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
    blocks_read: usize,
    blocks_ahead: usize,
    spare: Option<Block>,
    /// How the file ended. Reported only after the blocks before it, so that an error names its place.
    end: Option<Result<(), BlockError>>,
}

struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
}

struct Queue {
    slots: VecDeque<Slot>,
    /// The number of the block at the front.
    first: usize,
    /// A stream's decoder is absent while a thread uses it.
    decoders: Vec<Option<StreamDecoder>>,
    waiting_threads: usize,
    is_closed: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn notify(&self, queue: &Queue) {
        if queue.waiting_threads > 0 {
            self.changed.notify_all();
        }
    }

    /// What a worker thread does.
    fn work_until_closed(&self) {
        let mut queue = self.lock();
        while !queue.is_closed {
            queue = self.work(queue);
        }
    }

    /// Decompresses the earliest block whose stream is free, or sleeps until something changes.
    fn work<'a>(&'a self, mut queue: MutexGuard<'a, Queue>) -> MutexGuard<'a, Queue> {
        let Some((number, mut block, mut decoder)) = queue.claim() else {
            queue.waiting_threads += 1;
            queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.waiting_threads -= 1;
            return queue;
        };
        drop(queue);
        block.error = decoder.decompress(&block.compressed, &mut block.decompressed).err();
        let mut queue = self.lock();
        queue.decoders[block.stream] = Some(decoder);
        let position = number - queue.first;
        queue.slots[position] = Slot::Decompressed(block);
        self.notify(&queue);
        queue
    }
}

impl Queue {
    fn claim(&mut self) -> Option<(usize, Block, StreamDecoder)> {
        (self.first..).zip(&mut self.slots).find_map(|(number, slot)| {
            let Slot::Compressed(block) = slot else { return None };
            let decoder = self.decoders[block.stream].take()?;
            let block = std::mem::take(block);
            *slot = Slot::InProgress;
            Some((number, block, decoder))
        })
    }
}

impl<R> Drop for Decompressor<R> {
    fn drop(&mut self) {
        self.shared.lock().is_closed = true;
        self.shared.changed.notify_all();
        self.workers.drain(..).for_each(|worker| drop(worker.join()));
    }
}

impl<R: Read> Decompressor<R> {
    pub fn new(source: R) -> Result<Self, Error> {
        let mut source = BufReader::with_capacity(BLOCK_BYTES, source);
        let (codec, streams) = read_preamble(&mut source)?;
        let decoders = (0..streams).map(|_| Some(StreamDecoder::Unused { codec })).collect();
        let queue = Queue {
            slots: VecDeque::new(),
            first: 0,
            decoders,
            waiting_threads: 0,
            is_closed: false,
        };
        let shared = Arc::new(Shared { queue: Mutex::new(queue), changed: Condvar::new() });
        Ok(Self {
            source,
            streams,
            shared,
            workers: Vec::new(),
            blocks_read: 0,
            blocks_ahead: 0,
            spare: None,
            end: None,
        })
    }

    /// Swaps `current` for the next block. Returns false at the end of the file.
    pub fn advance(&mut self, current: &mut Vec<u8>) -> Result<bool, BlockError> {
        // The first block is read alone, since it is all that a look at the version needs.
        let wanted = if self.blocks_read == 0 { 1 } else { BLOCKS_AHEAD };
        while self.end.is_none() && self.blocks_ahead < wanted {
            self.read_ahead();
        }
        if self.blocks_ahead == 0 {
            return self.end.replace(Ok(())).unwrap_or(Ok(())).map(|()| false);
        }
        let mut queue = self.shared.lock();
        let mut block = loop {
            match queue.slots.front_mut() {
                Some(Slot::Decompressed(block)) => break std::mem::take(block),
                _ => queue = self.shared.work(queue),
            }
        };
        queue.slots.pop_front();
        queue.first += 1;
        self.blocks_ahead -= 1;
        if let Some(error) = block.error.take() {
            return Err(BlockError::Damaged(format!("a block does not decompress ({error})")));
        }
        std::mem::swap(current, &mut block.decompressed);
        self.spare = Some(block);
        Ok(true)
    }

    fn read_ahead(&mut self) {
        let mut block = self.spare.take().unwrap_or_default();
        match self.read_compressed(&mut block.compressed) {
            Ok(true) => block.stream = self.blocks_read % self.streams,
            ended => {
                self.end = Some(ended.map(drop));
                return;
            }
        }
        self.blocks_read += 1;
        self.blocks_ahead += 1;
        if self.blocks_read == BLOCKS_AHEAD {
            self.start_workers();
        }
        let mut queue = self.shared.lock();
        queue.slots.push_back(Slot::Compressed(block));
        self.shared.notify(&queue);
    }

    /// If no thread can be started, the reader does all the work.
    fn start_workers(&mut self) {
        let extra_cores = std::thread::available_parallelism().map_or(1, usize::from) - 1;
        for _ in 0..extra_cores.min(self.streams).min(MAX_WORKERS) {
            let shared = self.shared.clone();
            let thread = std::thread::Builder::new().name("trace codec".into());
            self.workers.extend(thread.spawn(move || shared.work_until_closed()));
        }
    }

    fn read_compressed(&mut self, compressed: &mut Vec<u8>) -> Result<bool, BlockError> {
        let cut_short = || BlockError::Damaged("the file is cut short".into());
        let mut read_up_to = |limit: usize, into: &mut Vec<u8>| {
            into.clear();
            self.source.by_ref().take(limit as u64).read_to_end(into).map_err(BlockError::Io)
        };
        if read_up_to(4, compressed)? == 0 {
            return Ok(false);
        }
        let size = u32::from_le_bytes(compressed[..].try_into().map_err(|_| cut_short())?) as usize;
        if size > MAX_COMPRESSED_BLOCK_BYTES {
            return Err(BlockError::Damaged(format!("a block of {size} bytes is impossible")));
        }
        if read_up_to(size, compressed)? == size { Ok(true) } else { Err(cut_short()) }
    }
}

/// Returns the codec and the number of streams.
fn read_preamble(source: &mut impl Read) -> Result<(u8, usize), Error> {
    let mut read = |bytes: &mut [u8]| {
        source.read_exact(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::NotATrace,
            _ => error.into(),
        })
    };
    let mut magic = [0; 4];
    let mut settings = [0; 2];
    read(&mut magic)?;
    match magic {
        OLD_LZ4_MAGIC => return Ok((LZ4, 1)),
        OLD_ZSTD_MAGIC => return Ok((ZSTD, 1)),
        MAGIC => read(&mut settings)?,
        _ => return Err(Error::NotATrace),
    }
    match settings {
        [codec @ (LZ4 | ZSTD), streams @ 1..=255] => Ok((codec, streams.into())),
        _ => Err(Error::NotATrace),
    }
}
