//! What the recorder can ask. Each packet but `Terminate` gets exactly one answer.

use super::dialect::Dialect;

/// The numbers are those of the client's `ServerQuery`, from protocol 66. Journals hold the variants' positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Query {
    /// Not a question: it lets the client go.
    Terminate = 0,
    String = 1,
    ThreadName = 2,
    SourceLocation = 3,
    PlotName = 4,
    FrameName = 5,
    FiberName = 7,
    ExternalName = 8,
    Instruction = 10,
    Symbol = 11,
    SymbolCode = 12,
    SourceCode = 13,
    Upload = 14,
    UploadPart = 15,
}

impl Query {
    pub fn number(self, dialect: Dialect) -> u8 {
        match self {
            Self::Instruction if dialect.late_external_name => 9,
            Self::ExternalName if dialect.late_external_name => 10,
            _ => self as u8,
        }
    }
}

pub type Packet = [u8; 13];

/// It is the same in every protocol.
pub const TERMINATE: Packet = [Query::Terminate as u8; 13];

pub fn packet(dialect: Dialect, query: Query, subject: u64, extra: u32) -> Packet {
    let mut packet = [query.number(dialect); 13];
    packet[1..9].copy_from_slice(&subject.to_le_bytes());
    packet[9..].copy_from_slice(&extra.to_le_bytes());
    packet
}

/// Asks for a source file. The path is uploaded first, twelve bytes to a packet; `id` comes back.
pub fn source_file_packets(dialect: Dialect, path: &[u8], id: u32) -> Vec<Packet> {
    let text = [path, &[0]].concat();
    let mut packets = vec![packet(dialect, Query::Upload, text.len() as u64, 0)];
    for piece in text.chunks(12) {
        let mut part = packet(dialect, Query::UploadPart, 0, 0);
        part[1..=piece.len()].copy_from_slice(piece);
        packets.push(part);
    }
    packets.push(packet(dialect, Query::SourceCode, id.into(), 0));
    packets
}
