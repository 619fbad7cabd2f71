//! Asks the client all that a translator would ask about the same events.
//!
//! A name that falls out of use is forgotten, and asked for again if it comes back. What is known about code stays,
//! as a program has only so much.

use std::collections::VecDeque;
use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::client::answered::{Answered, general};
use crate::client::queries::{Queries, Subject};
use crate::client::translate::{MAX_CODE_BYTES, Peer, may_be_with_client};
use crate::wire::event::{
    Answer, Event, FrameEvent, GpuEvent, LockEvent, LogEvent, MemoryEvent, PlotEvent, SampleEvent,
    Site, SystemEvent, ZoneEvent,
};
use crate::wire::queries::Query;
use crate::wire::stored::StoredEvents;
use crate::wire::welcome::Welcome;
use crate::wire::{Dialect, payload};

const CACHED_LOCATIONS: usize = 256;
/// Scripts can make up any number of paths.
const MAX_FILES: usize = 1 << 14;

pub struct Names {
    pub queries: Queries,
    pub answered: Answered,
    dialect: Dialect,
    sends_code: bool,
    peer: Peer,
    /// The names that were asked for, each with whether it has been used lately.
    asked: FxHashMap<Subject, bool>,
    /// Locations that have. This spares most zones a look into that map.
    cache: Box<[u64; CACHED_LOCATIONS]>,
    /// The answers carry no address: they come in the order asked.
    awaited_locations: VecDeque<u64>,
    /// The texts that are the paths of locations, and have not come yet.
    awaited_paths: FxHashSet<u64>,
    instructions: FxHashSet<u64>,
    /// Those that were asked about only because a function ends there.
    neighbours: FxHashSet<u64>,
    /// The size of each, by address.
    symbols: FxHashMap<u64, u32>,
    files: FxHashSet<Box<[u8]>>,
    /// By the id in the query.
    asked_files: Vec<Box<[u8]>>,
    /// The parts of an answer that have come so far.
    parts: StoredEvents,
    /// The instruction that they are about, and how many of its functions are due.
    instruction: (u64, u8),
}

impl Names {
    pub fn new(welcome: &Welcome, peer: Peer) -> Self {
        Self {
            queries: Queries::new(welcome.dialect),
            answered: Answered::default(),
            dialect: welcome.dialect,
            sends_code: welcome.sends_code,
            peer,
            asked: FxHashMap::default(),
            cache: Box::new([0; _]),
            awaited_locations: VecDeque::new(),
            awaited_paths: FxHashSet::default(),
            instructions: FxHashSet::default(),
            neighbours: FxHashSet::default(),
            symbols: FxHashMap::default(),
            files: FxHashSet::default(),
            asked_files: Vec::new(),
            parts: StoredEvents::default(),
            instruction: (0, 0),
        }
    }

    /// Asks about what an event refers to, unless that was done.
    #[inline(always)]
    pub fn note(&mut self, event: &Event) {
        match *event {
            Event::Thread(thread)
            | Event::Lock(LockEvent::Use { thread, .. })
            | Event::Memory(
                MemoryEvent::Allocate { thread, .. }
                | MemoryEvent::Free { thread, .. }
                | MemoryEvent::FreeAll { thread, .. },
            )
            | Event::Sample(
                SampleEvent::Running { thread, .. } | SampleEvent::Waiting { thread, .. },
            )
            | Event::System(SystemEvent::LeaveFiber { thread, .. }) => {
                self.note_name(Query::ThreadName, thread.into())
            }
            Event::Zone(ZoneEvent::Begin { site: Site::Address(location), .. })
            | Event::Lock(LockEvent::Create { location, .. } | LockEvent::Mark { location, .. }) => {
                self.note_location(location)
            }
            Event::Location(bytes) if self.sends_code => {
                payload::location(bytes, self.dialect)
                    .into_iter()
                    .for_each(|at| self.note_file(at.file));
            }
            Event::Log(LogEvent::Message(message)) => {
                self.note_name(Query::String, message.literal.unwrap_or(0))
            }
            Event::Log(LogEvent::Crash { text: name, .. })
            | Event::Memory(MemoryEvent::Pool(name))
            | Event::Plot(PlotEvent::Energy { name, .. }) => self.note_name(Query::String, name),
            Event::Plot(PlotEvent::Point { name, .. } | PlotEvent::Style { name, .. }) => {
                self.note_name(Query::PlotName, name)
            }
            Event::Frame(
                FrameEvent::Mark { name, .. }
                | FrameEvent::Start { name, .. }
                | FrameEvent::End { name, .. },
            ) => self.note_name(Query::FrameName, name),
            Event::Gpu(GpuEvent::Begin { query, site, .. }) => {
                self.note_name(Query::ThreadName, query.thread.into());
                if let Site::Address(location) = site {
                    self.note_location(location);
                }
            }
            Event::System(SystemEvent::Switch { switch, .. }) => {
                self.note_name(Query::ExternalName, switch.new_thread.into())
            }
            Event::System(SystemEvent::EnterFiber { thread, name, .. }) => {
                self.note_name(Query::ThreadName, thread.into());
                self.note_name(Query::FiberName, name);
            }
            _ => {}
        }
    }

    #[inline(always)]
    pub fn note_location(&mut self, address: u64) {
        // A location takes 32 bytes.
        let cached = &mut self.cache[(address / 32) as usize % CACHED_LOCATIONS];
        if *cached != address {
            *cached = address;
            self.note_name(Query::SourceLocation, address);
        }
    }

    /// The client is never asked to read the address 0.
    #[inline(never)]
    fn note_name(&mut self, query: Query, about: u64) {
        if about != 0 && self.asked.insert(general((query, about)), true).is_none() {
            self.queries.ask_name(query, about);
            self.awaited_locations.extend((query == Query::SourceLocation).then_some(about));
        }
    }

    pub fn note_instruction(&mut self, address: u64) {
        // An answer about a neighbour has not led to its symbols.
        if self.instructions.insert(address) || self.neighbours.remove(&address) {
            self.queries.ask_instruction(address);
        }
    }

    fn note_file(&mut self, path: &[u8]) {
        if !self.sends_code || self.files.len() == MAX_FILES || self.files.contains(path) {
            return;
        }
        self.files.insert(path.into());
        if str::from_utf8(path).is_ok_and(|path| may_be_with_client(path, self.peer)) {
            self.queries.ask_source_file(path, self.asked_files.len() as u32);
            self.asked_files.push(path.into());
        }
    }

    /// `texts` are the two that came last.
    pub fn take_answer(&mut self, answer: Answer, [text, second_text]: [&[u8]; 2]) {
        let subject = match answer {
            Answer::String { address, text } => {
                if self.awaited_paths.remove(&address) {
                    self.note_file(text);
                }
                Some((Query::String, address))
            }
            Answer::ThreadName { thread, .. } => Some((Query::ThreadName, thread)),
            Answer::ThreadGroup { thread, .. } => {
                return self.add_to((Query::ThreadName, thread.into()), answer);
            }
            Answer::FiberName { address, .. } => Some((Query::FiberName, address)),
            Answer::ExternalThreadName { .. } => return self.parts.push(Event::Answer(answer)),
            Answer::ExternalProcessName { thread, .. } => Some((Query::ExternalName, thread)),
            Answer::Location(at) => {
                [at.name, at.function, at.file]
                    .into_iter()
                    .for_each(|text| self.note_name(Query::String, text));
                if self.answered.get((Query::String, at.file)).is_none() {
                    self.awaited_paths.insert(at.file);
                }
                self.awaited_locations.pop_front().map(|address| (Query::SourceLocation, address))
            }
            Answer::Instruction { address, functions } => {
                self.instruction = (address, functions);
                self.parts.clear();
                self.parts.push(Event::Text(text));
                Some((Query::Instruction, address))
            }
            Answer::Function { symbol, size, .. } => {
                let Some(due) = self.instruction.1.checked_sub(1) else { return };
                self.instruction.1 = due;
                self.parts.extend([Event::Text(text), Event::SecondText(second_text)]);
                if !self.neighbours.contains(&self.instruction.0) {
                    self.note_function(symbol, size, due > 0, second_text);
                }
                Some((Query::Instruction, self.instruction.0))
            }
            Answer::Symbol { address, .. } => {
                self.parts.push(Event::Text(text));
                self.note_symbol(address, text);
                Some((Query::Symbol, address))
            }
            Answer::SymbolCode { address, .. } => Some((Query::SymbolCode, address)),
            Answer::SourceFile { id, .. } => {
                let path = usize::try_from(id).ok().and_then(|id| self.asked_files.get(id));
                self.parts.extend(path.map(|path| Event::Text(path)));
                Some((Query::SourceCode, id))
            }
            Answer::Empty => None,
        };
        self.parts.push(Event::Answer(answer));
        if matches!(subject, Some((Query::Instruction, _))) && self.instruction.1 > 0 {
            return;
        }
        let events = take(&mut self.parts);
        subject.into_iter().for_each(|subject| self.answered.insert(subject, events.clone()));
        self.queries.count_answer();
    }

    fn add_to(&mut self, subject: Subject, answer: Answer) {
        if let Some(mut events) = self.answered.get(subject).cloned() {
            events.push(Event::Answer(answer));
            self.answered.insert(subject, events);
        }
    }

    fn note_function(&mut self, symbol: u64, size: u32, is_inlined: bool, file: &[u8]) {
        self.note_file(file);
        if symbol == 0 || self.symbols.contains_key(&symbol) {
            return;
        }
        self.symbols.insert(symbol, size);
        self.queries.ask_symbol(symbol);
        let next = symbol.wrapping_add(size.into());
        if !is_inlined && self.sends_code && size > 0 && self.instructions.insert(next) {
            self.neighbours.insert(next);
            self.queries.ask_instruction(next);
        }
    }

    fn note_symbol(&mut self, address: u64, file: &[u8]) {
        self.note_file(file);
        let size = self.symbols.get(&address).copied().unwrap_or(0);
        if self.sends_code && (1..=MAX_CODE_BYTES).contains(&size) {
            self.queries.ask_symbol_code(address, size);
        }
    }

    /// Forgets the names that were not used since the last call.
    pub fn forget_unused(&mut self) {
        let used = self
            .asked
            .iter()
            .filter(|&(&(query, _), &is_used)| query == Query::SourceLocation && is_used);
        let locations: Vec<_> = used
            .filter_map(|((_, address), _)| self.answered.location_addresses(*address))
            .collect();
        for text in locations.iter().flat_map(|at| [at.name, at.function, at.file]) {
            self.note_name(Query::String, text);
        }
        self.asked.retain(|&subject, is_used| {
            let is_kept = take(is_used) || self.answered.get(subject).is_none();
            if !is_kept {
                self.answered.remove(subject);
            }
            is_kept
        });
        self.cache.fill(0);
    }
}
