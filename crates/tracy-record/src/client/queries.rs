//! The questions that wait to be sent, and the count of those that wait for an answer.

use std::collections::VecDeque;

use crate::wire::Dialect;
use crate::wire::queries::{Packet, Query, packet, source_file_packets};

/// The client queues symbol work in 8,192 slots, and deadlocks if they fill while it shuts down.
const MAX_IN_FLIGHT: usize = 4096;

pub struct Queries {
    dialect: Dialect,
    /// Names go first: they are quick to answer, and a dying program may not answer much.
    names: VecDeque<Packet>,
    code: VecDeque<Packet>,
    in_flight: usize,
}

impl Queries {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, names: VecDeque::new(), code: VecDeque::new(), in_flight: 0 }
    }

    /// Asks what a name, a thread or a location is.
    pub fn ask_name(&mut self, query: Query, subject: u64) {
        self.names.push_back(packet(self.dialect, query, subject, 0));
    }

    pub fn ask_instruction(&mut self, address: u64) {
        self.code.push_back(packet(self.dialect, Query::Instruction, address, 0));
    }

    pub fn ask_symbol(&mut self, address: u64) {
        self.code.push_back(packet(self.dialect, Query::Symbol, address, 0));
    }

    pub fn ask_symbol_code(&mut self, address: u64, size: u32) {
        self.code.push_back(packet(self.dialect, Query::SymbolCode, address, size));
    }

    pub fn ask_source_file(&mut self, path: &[u8], id: u32) {
        self.code.extend(source_file_packets(self.dialect, path, id));
    }

    pub fn count_answer(&mut self) {
        self.in_flight = self.in_flight.saturating_sub(1);
    }

    /// The bytes to send now.
    pub fn take_sendable(&mut self) -> Vec<u8> {
        let room = MAX_IN_FLIGHT - self.in_flight;
        let next = std::iter::from_fn(|| self.names.pop_front().or_else(|| self.code.pop_front()));
        let packets: Vec<Packet> = next.take(room).collect();
        self.in_flight += packets.len();
        packets.into_flattened()
    }

    pub fn are_all_answered(&self) -> bool {
        self.in_flight == 0 && self.names.is_empty() && self.code.is_empty()
    }
}
