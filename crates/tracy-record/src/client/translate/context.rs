//! What every kind of event needs: the builder, the clock, and handles for the client's addresses.

use std::collections::VecDeque;
use std::mem::take;

use rustc_hash::FxHashMap;
use tracy_builder::{Builder, Label, LocationHandle, StackHandle, ThreadHandle};

use super::clock::Clock;
use crate::client::queries::Queries;
use crate::client::sampling::SamplerLog;
use crate::wire::event::{Site, StackSource};
use crate::wire::payload;
use crate::wire::queries::Query;
use crate::wire::welcome::Welcome;

pub struct Context {
    pub welcome: Welcome,
    pub builder: Builder,
    pub clock: Clock,
    pub queries: Queries,
    pub staged: Staged,
    pub sampler_log: SamplerLog,
    /// Whether an on-demand program has waited at its start for this connection.
    pub has_waited: bool,
    /// The answers carry no address: they come in the order asked.
    pub awaited_locations: VecDeque<LocationHandle>,
    /// A dynamic location is sent again with each of its zones. This saves reading it again.
    locations_by_payload: FxHashMap<Box<[u8]>, LocationHandle>,
    /// The thread that the events come from.
    current_id: u32,
    /// That thread or its fiber, once an event has needed it.
    pub current: Option<ThreadHandle>,
    /// By [`ThreadHandle::index`].
    pub staged_by_thread: Vec<StagedForThread>,
}

/// Data that arrives as an event of its own, just before the event that it belongs to.
#[derive(Default)]
pub struct Staged {
    pub text: Vec<u8>,
    pub second_text: Vec<u8>,
    pub location: Option<LocationHandle>,
    pub serial_stack: StackHandle,
}

/// The same, where other threads' events can come between.
#[derive(Clone, Default)]
pub struct StagedForThread {
    /// 0 if the client does not number its zones.
    pub zone_id: u32,
    pub stack: StackHandle,
}

impl Context {
    pub fn new(welcome: Welcome, builder: Builder, clock: Clock) -> Self {
        Self {
            queries: Queries::new(welcome.dialect),
            welcome,
            builder,
            clock,
            staged: Staged::default(),
            sampler_log: SamplerLog::default(),
            has_waited: false,
            awaited_locations: VecDeque::new(),
            locations_by_payload: FxHashMap::default(),
            current_id: 0,
            current: None,
            staged_by_thread: Vec::new(),
        }
    }

    pub fn switch_thread(&mut self, id: u32) {
        self.current_id = id;
        self.current = None;
        self.clock.queues.restart_thread_queue();
    }

    /// Call this when a thread enters or leaves a fiber.
    pub fn forget_current_thread(&mut self) {
        self.current = None;
    }

    /// The thread that the events come from, or the fiber that it runs.
    #[inline(always)]
    pub fn current_thread(&mut self) -> ThreadHandle {
        self.current.unwrap_or_else(|| self.find_current_thread())
    }

    #[cold]
    fn find_current_thread(&mut self) -> ThreadHandle {
        let thread = self.thread_or_fiber(self.current_id);
        let needed = self.staged_by_thread.len().max(thread.index() + 1);
        self.staged_by_thread.resize(needed, StagedForThread::default());
        self.current = Some(thread);
        thread
    }

    #[inline(always)]
    pub fn staged_for_current_thread(&mut self) -> (ThreadHandle, &mut StagedForThread) {
        let thread = self.current_thread();
        (thread, &mut self.staged_by_thread[thread.index()])
    }

    pub fn thread(&mut self, id: u32) -> ThreadHandle {
        self.builder.find_thread(id).unwrap_or_else(|| {
            self.queries.ask_name(Query::ThreadName, id.into());
            self.builder.thread(id)
        })
    }

    /// The fiber that a thread runs, or else the thread itself.
    pub fn thread_or_fiber(&mut self, id: u32) -> ThreadHandle {
        let thread = self.thread(id);
        self.builder.running_on(thread)
    }

    /// The text at `address`. The address 0 is the default label, so the client is never asked to read it.
    #[inline]
    pub fn label(&mut self, query: Query, address: u64) -> Label {
        self.builder.find_label(address).unwrap_or_else(|| {
            self.queries.ask_name(query, address);
            self.builder.declare_label(address)
        })
    }

    #[inline(never)]
    pub fn stage_location(&mut self, payload: &[u8]) {
        match self.locations_by_payload.get(payload) {
            Some(location) => self.staged.location = Some(location.clone()),
            None => self.stage_new_location(payload),
        }
    }

    #[cold]
    fn stage_new_location(&mut self, payload: &[u8]) {
        let Some(location) = payload::location(payload, self.welcome.dialect) else { return };
        let location = self.builder.location(location);
        // There is no bound to the number of folded ones.
        if !location.is_folded() {
            self.locations_by_payload.insert(payload.into(), location.clone());
        }
        self.staged.location = Some(location);
    }

    #[inline(always)]
    pub fn location(&mut self, site: Site) -> LocationHandle {
        match site {
            Site::Address(address) => match self.builder.find_location(address) {
                Some(location) => location,
                None => self.new_location(address),
            },
            Site::Staged => match self.staged.location.take() {
                Some(location) => location,
                None => self.builder.fallback_location(),
            },
        }
    }

    #[cold]
    fn new_location(&mut self, address: u64) -> LocationHandle {
        let Some(location) = self.builder.declare_location(address) else {
            return self.builder.fallback_location();
        };
        self.queries.ask_name(Query::SourceLocation, address);
        self.awaited_locations.push_back(location.clone());
        location
    }

    pub fn take_stack(&mut self, source: StackSource) -> StackHandle {
        match source {
            StackSource::None => StackHandle::default(),
            StackSource::Thread => take(&mut self.staged_for_current_thread().1.stack),
            StackSource::Serial => take(&mut self.staged.serial_stack),
        }
    }
}
