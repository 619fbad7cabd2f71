use std::collections::VecDeque;
use std::io::{self, BufReader, Read};

use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use super::workers::Worker;
use super::{BLOCK, LZ4, MAGIC, ZSTD};
use crate::Error;

/// Neither codec grows a block by more than a few hundred bytes.
const LARGEST_PACKED_BLOCK: usize = BLOCK + 4096;
const BLOCKS_PER_BATCH: usize = 16;
const BATCHES_IN_FLIGHT: usize = 3;

/// A block on its way through a worker. Its buffers are reused.
#[derive(Default)]
struct Block {
    stream: usize,
    packed: Vec<u8>,
    plain: Vec<u8>,
    problem: Option<String>,
}

/// Why there is no next block.
pub enum Fault {
    Io(io::Error),
    Damaged(String),
}

/// Unpacks the container's blocks ahead of the reader, on as many threads as help.
pub struct Decompressor<R> {
    source: BufReader<R>,
    streams: usize,
    workers: Vec<Worker<Vec<Block>, Vec<Block>>>,
    blocks_read: usize,
    /// The stream of each block that the workers hold, batch by batch.
    in_flight: VecDeque<Vec<usize>>,
    ready: VecDeque<Block>,
    spare: Vec<Block>,
    /// How the file ended. Reported only after the blocks before it, so that an error names its place.
    end: Option<Result<(), Fault>>,
}

impl<R: Read> Decompressor<R> {
    pub fn new(source: R) -> Result<Self, Error> {
        let mut source = BufReader::with_capacity(4 * BLOCK, source);
        let (codec, streams) = read_preamble(&mut source)?;
        let threads =
            std::thread::available_parallelism().map_or(2, usize::from).min(streams).min(8);
        let start_worker = |_| {
            let mut decoders: Vec<Option<Stream>> = (0..streams).map(|_| None).collect();
            Worker::start(move |mut blocks: Vec<Block>| {
                for block in &mut blocks {
                    block.problem = unpack(&mut decoders[block.stream], codec, block).err();
                }
                blocks
            })
        };
        Ok(Self {
            source,
            streams,
            workers: (0..threads).map(start_worker).collect::<io::Result<_>>()?,
            blocks_read: 0,
            in_flight: VecDeque::new(),
            ready: VecDeque::new(),
            spare: Vec::new(),
            end: None,
        })
    }

    /// Swaps `current` for the next block. Returns false at the end of the file.
    pub fn advance(&mut self, current: &mut Vec<u8>) -> Result<bool, Fault> {
        if self.ready.is_empty() {
            while self.end.is_none() && self.in_flight.len() < BATCHES_IN_FLIGHT {
                self.submit_batch();
            }
            self.collect_batch().map_err(Fault::Io)?;
        }
        let Some(mut block) = self.ready.pop_front() else {
            return self.end.replace(Ok(())).unwrap_or(Ok(())).map(|()| false);
        };
        if let Some(problem) = block.problem.take() {
            return Err(Fault::Damaged(format!("a block does not decompress ({problem})")));
        }
        std::mem::swap(current, &mut block.plain);
        self.spare.push(block);
        Ok(true)
    }

    fn submit_batch(&mut self) {
        let mut jobs: Vec<Vec<Block>> = self.workers.iter().map(|_| Vec::new()).collect();
        let mut order = Vec::new();
        while self.end.is_none() && order.len() < BLOCKS_PER_BATCH {
            let mut block = self.spare.pop().unwrap_or_default();
            match self.read_packed(&mut block.packed) {
                Ok(true) => {
                    block.stream = self.blocks_read % self.streams;
                    self.blocks_read += 1;
                    order.push(block.stream);
                    jobs[block.stream % self.workers.len()].push(block);
                }
                ended => self.end = Some(ended.map(drop)),
            }
        }
        self.workers.iter().zip(jobs).for_each(|(worker, blocks)| worker.give(blocks));
        self.in_flight.push_back(order);
    }

    fn collect_batch(&mut self) -> io::Result<()> {
        let Some(order) = self.in_flight.pop_front() else { return Ok(()) };
        let answers = self.workers.iter().map(|worker| worker.answer().map(Vec::into_iter));
        let mut answers = answers.collect::<io::Result<Vec<_>>>()?;
        self.ready
            .extend(order.iter().filter_map(|stream| answers[stream % self.workers.len()].next()));
        Ok(())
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
