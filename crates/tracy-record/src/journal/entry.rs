//! What a journal holds, and the tags that stand for it.

/// How a partial file of any version begins.
pub const MAGIC: &[u8; 16] = b"tracy-tools part";
pub const VERSION: u32 = 4;

/// No source is 0, which is what a file can hold after a power failure.
const CLIENT: u8 = 1;
const SAMPLER: u8 = 2;
const RECORDER: u8 = 3;

const WELCOME: u8 = 1;
const FRAME: u8 = 2;
const STOP: u8 = 3;
const ANCHOR: u8 = 4;
const CHECKPOINT: u8 = 5;
const ANSWER: u8 = 6;
const TIME: u8 = 7;

const BYTES: u8 = 1;
const DROPPED: u8 = 2;

const WINDOW: u8 = 1;

/// One delivery, by its source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entry<'a> {
    Client(ClientEntry<'a>),
    /// About the sampler's feed with this number, with which its body starts as a `u32`.
    Sampler(u32, SamplerEntry<'a>),
    /// Only this much of the run is wanted. A later one replaces it. Its body is the two numbers.
    Window(Window),
}

/// In nanoseconds, on each source's own clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// Nothing before this is wanted, or complete.
    pub earliest: i64,
    /// Nor is anything longer than this before the end.
    pub keep: i64,
}

impl Window {
    /// Where a trace starts that ends at `end`.
    pub fn start(self, end: i64) -> i64 {
        end.saturating_sub(self.keep).max(self.earliest).min(end)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SamplerEntry<'a> {
    /// The feed's next bytes.
    Bytes(&'a [u8]),
    /// Its program gets no trace after all.
    Dropped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClientEntry<'a> {
    /// A client's first entry. Its body is the protocol as a `u32`, followed by `bytes`.
    Welcome { protocol: u32, bytes: &'a [u8] },
    /// Compressed, as it was sent.
    Frame(&'a [u8]),
    /// The recording stopped early here. Later frames hold only answers that count.
    Stop,
    /// The text of an [`Anchor`](tracy_trace::Anchor).
    Anchor(&'a [u8]),
    /// The next piece of the checkpoint, as `postcard` stores it, that the first frame follows.
    Checkpoint(&'a [u8]),
    /// One of the client's answers, with what it is about. Those in the frames are then left out.
    Answer(&'a [u8]),
    /// No event up to the end of the next frame is later than this.
    Time(i64),
}

/// What precedes an entry's length.
#[derive(Clone, Copy)]
pub struct Tag {
    pub source: u8,
    pub kind: u8,
}

impl<'a> Entry<'a> {
    pub fn encode(self, out: &mut Vec<u8>) {
        let mut put = |source, kind, pieces: &[&[u8]]| {
            let length: usize = pieces.iter().map(|piece| piece.len()).sum();
            out.extend([source, kind]);
            out.extend((length as u32).to_le_bytes());
            pieces.iter().for_each(|piece| out.extend_from_slice(piece));
        };
        match self {
            Self::Client(ClientEntry::Welcome { protocol, bytes }) => {
                put(CLIENT, WELCOME, &[&protocol.to_le_bytes(), bytes]);
            }
            Self::Client(ClientEntry::Frame(frame)) => put(CLIENT, FRAME, &[frame]),
            Self::Client(ClientEntry::Stop) => put(CLIENT, STOP, &[]),
            Self::Client(ClientEntry::Anchor(text)) => put(CLIENT, ANCHOR, &[text]),
            Self::Client(ClientEntry::Checkpoint(bytes)) => put(CLIENT, CHECKPOINT, &[bytes]),
            Self::Client(ClientEntry::Answer(bytes)) => put(CLIENT, ANSWER, &[bytes]),
            Self::Client(ClientEntry::Time(time)) => put(CLIENT, TIME, &[&time.to_le_bytes()]),
            Self::Window(Window { earliest, keep }) => {
                put(RECORDER, WINDOW, &[&earliest.to_le_bytes(), &keep.to_le_bytes()])
            }
            Self::Sampler(feed, SamplerEntry::Bytes(bytes)) => {
                put(SAMPLER, BYTES, &[&feed.to_le_bytes(), bytes])
            }
            Self::Sampler(feed, SamplerEntry::Dropped) => {
                put(SAMPLER, DROPPED, &[&feed.to_le_bytes()])
            }
        }
    }

    /// `None` for an entry that no recorder writes.
    pub fn decode(tag: Tag, body: &'a [u8]) -> Option<Self> {
        match (tag.source, tag.kind) {
            (CLIENT, WELCOME) => {
                let (protocol, bytes) = body.split_first_chunk()?;
                let protocol = u32::from_le_bytes(*protocol);
                Some(Self::Client(ClientEntry::Welcome { protocol, bytes }))
            }
            (CLIENT, FRAME) => Some(Self::Client(ClientEntry::Frame(body))),
            (CLIENT, STOP) => Some(Self::Client(ClientEntry::Stop)),
            (CLIENT, ANCHOR) => Some(Self::Client(ClientEntry::Anchor(body))),
            (CLIENT, CHECKPOINT) => Some(Self::Client(ClientEntry::Checkpoint(body))),
            (CLIENT, ANSWER) => Some(Self::Client(ClientEntry::Answer(body))),
            (CLIENT, TIME) => {
                Some(Self::Client(ClientEntry::Time(i64::from_le_bytes(*body.first_chunk()?))))
            }
            (RECORDER, WINDOW) => {
                let [earliest, keep] = body.as_chunks().0.first_chunk()?.map(i64::from_le_bytes);
                Some(Self::Window(Window { earliest, keep }))
            }
            (SAMPLER, BYTES | DROPPED) => {
                let (feed, bytes) = body.split_first_chunk()?;
                let entry = if tag.kind == BYTES {
                    SamplerEntry::Bytes(bytes)
                } else {
                    SamplerEntry::Dropped
                };
                Some(Self::Sampler(u32::from_le_bytes(*feed), entry))
            }
            _ => None,
        }
    }
}
