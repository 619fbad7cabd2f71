//! What a journal holds, and the tags that stand for it.

/// How a partial file of any version begins.
pub const MAGIC: &[u8; 16] = b"tracy-tools part";
pub const VERSION: u32 = 3;

/// No source is 0, which is what a file can hold after a power failure.
const CLIENT: u8 = 1;
const SAMPLER: u8 = 2;

const WELCOME: u8 = 1;
const FRAME: u8 = 2;
const STOP: u8 = 3;

const BYTES: u8 = 1;
const DROPPED: u8 = 2;

/// One delivery, by its source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entry<'a> {
    Client(ClientEntry<'a>),
    /// About the sampler's feed with this number, with which its body starts as a `u32`.
    Sampler(u32, SamplerEntry<'a>),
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
