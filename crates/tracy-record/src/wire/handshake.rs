//! The first bytes in each direction.

/// The first port that a client tries to listen on.
pub const DEFAULT_PORT: u16 = 8086;

/// What the recorder sends to offer a protocol.
pub fn offer(protocol: u32) -> Vec<u8> {
    [&b"TracyPrf"[..], &protocol.to_le_bytes()].concat()
}

/// The client's answer, which is one byte.
pub enum Reply {
    /// The welcome follows.
    Accepted,
    OtherProtocol,
    AlreadyRecorded,
}

impl Reply {
    pub fn parse(byte: u8) -> Option<Self> {
        match byte {
            1 => Some(Self::Accepted),
            2 => Some(Self::OtherProtocol),
            3 => Some(Self::AlreadyRecorded),
            _ => None,
        }
    }
}
