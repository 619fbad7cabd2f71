//! What the recorder can ask. Each packet but `Terminate` gets exactly one answer.

/// The numbers are those of the client's `ServerQuery`.
#[derive(Clone, Copy, Debug, PartialEq)]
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

pub type Packet = [u8; 13];

pub fn packet(query: Query, subject: u64, extra: u32) -> Packet {
    let mut packet = [query as u8; 13];
    packet[1..9].copy_from_slice(&subject.to_le_bytes());
    packet[9..].copy_from_slice(&extra.to_le_bytes());
    packet
}

/// Asks for a source file. The path is uploaded first, twelve bytes to a packet; `id` comes back.
pub fn source_file_packets(path: &[u8], id: u32) -> Vec<Packet> {
    let text = [path, &[0]].concat();
    let mut packets = vec![packet(Query::Upload, text.len() as u64, 0)];
    for piece in text.chunks(12) {
        let mut part = packet(Query::UploadPart, 0, 0);
        part[1..=piece.len()].copy_from_slice(piece);
        packets.push(part);
    }
    packets.push(packet(Query::SourceCode, id.into(), 0));
    packets
}
