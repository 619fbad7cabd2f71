use std::collections::VecDeque;
use std::io::{self, BufReader, Read};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::{BLOCK, LZ4, MAGIC, ZSTD};
use crate::Error;

/// Neither codec grows a block by more than a few hundred bytes.
const LARGEST_PACKED_BLOCK: usize = BLOCK + 4096;
const BLOCKS_AHEAD: usize = 16;
const MAX_HELPERS: usize = 7;

/// A block and its buffers, which are reused.
#[derive(Default)]
struct Block {
    stream: usize,
    packed: Vec<u8>,
    plain: Vec<u8>,
    problem: Option<String>,
}

enum Slot {
    Packed(Block),
    Unpacking,
    Plain(Block),
}

/// Why there is no next block.
pub enum Fault {
    Io(io::Error),
    Damaged(String),
}

/// Unpacks the container's blocks ahead of the reader, on a helper thread for each further core.
///
/// The reader unpacks too whenever it would have to wait. So no core idles, and threads seldom need waking,
/// which costs more than a block does.
pub struct Decompressor<R> {
    source: BufReader<R>,
    streams: usize,
    shared: Arc<Shared>,
    helpers: Vec<JoinHandle<()>>,
    blocks_read: usize,
    blocks_ahead: usize,
    spare: Option<Block>,
    /// How the file ended. Reported only after the blocks before it, so that an error names its place.
    end: Option<Result<(), Fault>>,
}

struct Shared {
    codec: u8,
    queue: Mutex<Queue>,
    changed: Condvar,
}

struct Queue {
    slots: VecDeque<Slot>,
    /// The number of the block at the front.
    first: usize,
    /// A stream's decoder is absent while a thread uses it, and inside that, until its first block.
    decoders: Vec<Option<Option<Stream>>>,
    sleepers: usize,
    is_closed: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn announce(&self, queue: &Queue) {
        if queue.sleepers > 0 {
            self.changed.notify_all();
        }
    }

    /// Unpacks the earliest block whose stream is free, or sleeps until something changes.
    fn work<'a>(&'a self, mut queue: MutexGuard<'a, Queue>) -> MutexGuard<'a, Queue> {
        let Some((number, mut block, mut decoder)) = queue.claim() else {
            queue.sleepers += 1;
            queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.sleepers -= 1;
            return queue;
        };
        drop(queue);
        block.problem = unpack(&mut decoder, self.codec, &mut block).err();
        let mut queue = self.lock();
        queue.decoders[block.stream] = Some(decoder);
        let position = number - queue.first;
        queue.slots[position] = Slot::Plain(block);
        self.announce(&queue);
        queue
    }
}

impl Queue {
    fn claim(&mut self) -> Option<(usize, Block, Option<Stream>)> {
        (self.first..).zip(&mut self.slots).find_map(|(number, slot)| {
            let Slot::Packed(block) = slot else { return None };
            let (decoder, block) = (self.decoders[block.stream].take()?, std::mem::take(block));
            *slot = Slot::Unpacking;
            Some((number, block, decoder))
        })
    }
}

impl<R> Drop for Decompressor<R> {
    fn drop(&mut self) {
        self.shared.lock().is_closed = true;
        self.shared.changed.notify_all();
        self.helpers.drain(..).for_each(|helper| drop(helper.join()));
    }
}

impl<R: Read> Decompressor<R> {
    pub fn new(source: R) -> Result<Self, Error> {
        let mut source = BufReader::with_capacity(BLOCK, source);
        let (codec, streams) = read_preamble(&mut source)?;
        let decoders = (0..streams).map(|_| Some(None)).collect();
        let queue =
            Queue { slots: VecDeque::new(), first: 0, decoders, sleepers: 0, is_closed: false };
        let shared = Arc::new(Shared { codec, queue: Mutex::new(queue), changed: Condvar::new() });
        Ok(Self {
            source,
            streams,
            shared,
            helpers: Vec::new(),
            blocks_read: 0,
            blocks_ahead: 0,
            spare: None,
            end: None,
        })
    }

    /// Swaps `current` for the next block. Returns false at the end of the file.
    pub fn advance(&mut self, current: &mut Vec<u8>) -> Result<bool, Fault> {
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
                Some(Slot::Plain(block)) => break std::mem::take(block),
                _ => queue = self.shared.work(queue),
            }
        };
        queue.slots.pop_front();
        queue.first += 1;
        self.blocks_ahead -= 1;
        if let Some(problem) = block.problem.take() {
            return Err(Fault::Damaged(format!("a block does not decompress ({problem})")));
        }
        std::mem::swap(current, &mut block.plain);
        self.spare = Some(block);
        Ok(true)
    }

    fn read_ahead(&mut self) {
        let mut block = self.spare.take().unwrap_or_default();
        match self.read_packed(&mut block.packed) {
            Ok(true) => block.stream = self.blocks_read % self.streams,
            ended => return self.end = Some(ended.map(drop)),
        }
        self.blocks_read += 1;
        self.blocks_ahead += 1;
        if self.blocks_read == BLOCKS_AHEAD {
            self.start_helpers();
        }
        let mut queue = self.shared.lock();
        queue.slots.push_back(Slot::Packed(block));
        self.shared.announce(&queue);
    }

    /// Where no thread can be had, the reader does all the work.
    fn start_helpers(&mut self) {
        let further_cores = std::thread::available_parallelism().map_or(1, usize::from) - 1;
        for _ in 0..further_cores.min(self.streams).min(MAX_HELPERS) {
            let shared = self.shared.clone();
            self.helpers.extend(std::thread::Builder::new().name("trace codec".into()).spawn(
                move || {
                    let mut queue = shared.lock();
                    while !queue.is_closed {
                        queue = shared.work(queue);
                    }
                },
            ));
        }
    }

    fn read_packed(&mut self, packed: &mut Vec<u8>) -> Result<bool, Fault> {
        let cut_short = || Fault::Damaged("the file is cut short".into());
        let mut read_up_to = |limit: usize, into: &mut Vec<u8>| {
            into.clear();
            self.source.by_ref().take(limit as u64).read_to_end(into).map_err(Fault::Io)
        };
        if read_up_to(4, packed)? == 0 {
            return Ok(false);
        }
        let size = u32::from_le_bytes(packed[..].try_into().map_err(|_| cut_short())?) as usize;
        if size > LARGEST_PACKED_BLOCK {
            return Err(Fault::Damaged(format!("a block of {size} bytes is impossible")));
        }
        if read_up_to(size, packed)? == size { Ok(true) } else { Err(cut_short()) }
    }
}

fn read_preamble(source: &mut impl Read) -> Result<(u8, usize), Error> {
    let mut read = |bytes: &mut [u8]| {
        source.read_exact(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::NotATrace,
            _ => error.into(),
        })
    };
    let (mut magic, mut settings) = ([0; 4], [0; 2]);
    read(&mut magic)?;
    match &magic {
        // Older than 0.11: opened only so that the error can name the version.
        b"tlZ\x04" => return Ok((LZ4, 1)),
        b"tZst" => return Ok((ZSTD, 1)),
        &MAGIC => read(&mut settings)?,
        _ => return Err(Error::NotATrace),
    }
    match settings {
        [codec @ (LZ4 | ZSTD), streams @ 1..=255] => Ok((codec, streams.into())),
        _ => Err(Error::NotATrace),
    }
}

enum Stream {
    Lz4 { previous: Vec<u8> },
    Zstd(Decoder<'static>),
}

fn unpack(stream: &mut Option<Stream>, codec: u8, block: &mut Block) -> Result<(), String> {
    let stream = match stream {
        Some(stream) => stream,
        None if codec == LZ4 => stream.insert(Stream::Lz4 { previous: Vec::new() }),
        None => stream.insert(Stream::Zstd(Decoder::new().map_err(|error| error.to_string())?)),
    };
    // One byte more than a block may hold shows an oversized one.
    block.plain.resize(BLOCK + 1, 0);
    let size = match stream {
        Stream::Lz4 { previous } => {
            let size = lz4_flex::block::decompress_into_with_dict(
                &block.packed,
                &mut block.plain,
                previous,
            )
            .map_err(|error| error.to_string())?;
            block.plain[..size].clone_into(previous);
            size
        }
        Stream::Zstd(decoder) => {
            let (mut input, mut output) =
                (InBuffer::around(&block.packed), OutBuffer::around(&mut block.plain[..]));
            while input.pos() < block.packed.len() && output.pos() <= BLOCK {
                decoder.run(&mut input, &mut output).map_err(|error| error.to_string())?;
            }
            output.pos()
        }
    };
    block.plain.truncate(size);
    if size > BLOCK { Err("it is larger than 64 KiB".into()) } else { Ok(()) }
}
