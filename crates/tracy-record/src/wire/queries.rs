//! Events name things by their address in the program. The recorder asks for each at first sight.

use std::collections::VecDeque;

/// The client queues symbol work in 8,192 slots, and deadlocks if they fill while it shuts down.
const MAX_IN_FLIGHT: usize = 4096;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Query {
    Goodbye = 0,
    String = 1,
    ThreadName = 2,
    SourceLocation = 3,
    PlotName = 4,
    FrameName = 5,
    FiberName = 7,
    ExternalName = 8,
    StackFrame = 10,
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

/// Questions not yet answered. Each gets exactly one answer.
#[derive(Default)]
pub struct Queries {
    /// Names go first: they are quick to answer, and a dying program may not answer much.
    names: VecDeque<Packet>,
    symbols: VecDeque<Packet>,
    in_flight: usize,
}

impl Queries {
    pub fn ask(&mut self, query: Query, subject: u64) {
        self.ask_with(query, subject, 0);
    }

    pub fn ask_with(&mut self, query: Query, subject: u64, extra: u32) {
        let queue = if query < Query::StackFrame { &mut self.names } else { &mut self.symbols };
        queue.push_back(packet(query, subject, extra));
    }

    /// Asks for a source file. The path is uploaded first, twelve bytes to a packet; `id` comes back.
    pub fn ask_source(&mut self, path: &[u8], id: u32) {
        let text = [path, &[0]].concat();
        self.ask(Query::Upload, text.len() as u64);
        for piece in text.chunks(12) {
            let mut packet = packet(Query::UploadPart, 0, 0);
            packet[1..=piece.len()].copy_from_slice(piece);
            self.symbols.push_back(packet);
        }
        self.ask(Query::SourceCode, id.into());
    }

    pub fn answered(&mut self) {
        self.in_flight = self.in_flight.saturating_sub(1);
    }

    /// The bytes to send now.
    pub fn take_sendable(&mut self) -> Vec<u8> {
        let room = MAX_IN_FLIGHT - self.in_flight;
        let next =
            std::iter::from_fn(|| self.names.pop_front().or_else(|| self.symbols.pop_front()));
        let packets: Vec<Packet> = next.take(room).collect();
        self.in_flight += packets.len();
        packets.into_flattened()
    }

    pub fn unanswered(&self) -> usize {
        self.in_flight + self.names.len() + self.symbols.len()
    }
}
