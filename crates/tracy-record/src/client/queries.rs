//! The questions that wait to be sent, and the count of those that wait for an answer.

use std::collections::VecDeque;

use crate::wire::Dialect;
use crate::wire::queries::{Packet, Query, packet, source_file_packets};

/// The client queues symbol work in 8,192 slots, and deadlocks if they fill while it shuts down.
const MAX_IN_FLIGHT: usize = 4096;

/// A query, and what it is about.
pub type Subject = (Query, u64);

enum Question {
    About(Subject, u32),
    /// One of those that ask for a source file.
    Packet(Packet),
}

pub struct Queries {
    dialect: Dialect,
    /// Names go first: they are quick to answer, and a dying program may not answer much.
    names: VecDeque<Question>,
    code: VecDeque<Question>,
    in_flight: usize,
}

impl Queries {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, names: VecDeque::new(), code: VecDeque::new(), in_flight: 0 }
    }

    /// Asks what a name, a thread or a location is.
    pub fn ask_name(&mut self, query: Query, subject: u64) {
        self.names.push_back(Question::About((query, subject), 0));
    }

    pub fn ask_instruction(&mut self, address: u64) {
        self.code.push_back(Question::About((Query::Instruction, address), 0));
    }

    pub fn ask_symbol(&mut self, address: u64) {
        self.code.push_back(Question::About((Query::Symbol, address), 0));
    }

    pub fn ask_symbol_code(&mut self, address: u64, size: u32) {
        self.code.push_back(Question::About((Query::SymbolCode, address), size));
    }

    pub fn ask_source_file(&mut self, path: &[u8], id: u32) {
        self.code
            .extend(source_file_packets(self.dialect, path, id).into_iter().map(Question::Packet));
    }

    pub fn count_answer(&mut self) {
        self.in_flight = self.in_flight.saturating_sub(1);
    }

    /// The bytes to send now.
    pub fn take_sendable(&mut self) -> Vec<u8> {
        let room = MAX_IN_FLIGHT - self.in_flight;
        let next = std::iter::from_fn(|| self.names.pop_front().or_else(|| self.code.pop_front()));
        let encode = |question| match question {
            Question::About((query, subject), extra) => packet(self.dialect, query, subject, extra),
            Question::Packet(packet) => packet,
        };
        let packets: Vec<Packet> = next.take(room).map(encode).collect();
        self.in_flight += packets.len();
        packets.into_flattened()
    }

    /// Takes the next, for whoever answers in the client's place.
    pub fn take_next(&mut self) -> Option<Subject> {
        loop {
            if let Question::About(subject, _) =
                self.names.pop_front().or_else(|| self.code.pop_front())?
            {
                return Some(subject);
            }
        }
    }

    pub fn are_all_answered(&self) -> bool {
        self.in_flight == 0 && self.names.is_empty() && self.code.is_empty()
    }
}
