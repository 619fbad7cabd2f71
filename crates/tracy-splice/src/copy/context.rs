//! What every kind of record needs: the builder, and handles for the file's ids.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use tracy_builder::{Builder, Label, LocationHandle, StackEntry, StackHandle, ThreadHandle};
use tracy_trace::part::ActiveThread;
use tracy_trace::records::CallStack;
use tracy_trace::{LocationId, Record, StackId, StringRef};

use super::locations::Locations;
use super::role::{Role, Shared};
use crate::input::{Input, Thread};

pub struct Context<'a> {
    pub input: &'a Input,
    pub role: Role,
    pub shared: &'a mut Shared,
    pub builder: &'a mut Builder,
    pub locations: Locations,
    /// The id of the thread whose records are coming, and its handle.
    pub current: Option<(u64, ThreadHandle)>,
    /// By the input's id.
    threads: FxHashMap<u64, ThreadHandle>,
    /// By id, once used.
    stacks: Vec<Option<StackHandle>>,
}

impl<'a> Context<'a> {
    pub fn new(
        input: &'a Input,
        role: Role,
        shared: &'a mut Shared,
        builder: &'a mut Builder,
    ) -> Self {
        let mut context = Self {
            input,
            role,
            shared,
            builder,
            locations: Locations::default(),
            current: None,
            threads: FxHashMap::default(),
            stacks: vec![None; input.survey.stack_count() + 1],
        };
        input.survey.threads.iter().for_each(|thread| _ = context.add_thread(thread));
        if context.role.owner.is_none() {
            for id in input.active_threads() {
                let id = context.thread_id(id);
                context.builder.add_info(&ActiveThread(id).to_app_info());
            }
        }
        context
    }

    pub fn observe(&mut self, record: &Record) {
        match record {
            Record::Locations(all) => {
                self.locations = Locations::new(all, self.input, self.shared, self.builder)
            }
            Record::Thread(thread) => self.current = Some((thread.id, self.thread(thread.id))),
            _ => {}
        }
    }

    #[inline(always)]
    pub fn time(&self, time: i64) -> i64 {
        self.role.map.apply(time)
    }

    /// For an allocation or a plot's point. One that is in the input only for the state that it left must not count in
    /// another input's time either.
    pub fn state_time(&self, time: i64) -> i64 {
        self.role.before_all.filter(|_| time < self.own_start()).unwrap_or_else(|| self.time(time))
    }

    /// For a lock's event. Among several inputs, a hold or a wait counts only within its own.
    pub fn lock_time(&self, time: i64) -> i64 {
        self.time(if self.role.owner.is_some() { time.max(self.own_start()) } else { time })
    }

    fn own_start(&self) -> i64 {
        self.input.survey.part.map_or(0, |part| part.from)
    }

    /// The end of something that may have none. Among several processes, it then ends with its own.
    pub fn end_time(&self, time: i64) -> Option<i64> {
        let exit =
            self.role.owner.as_ref().map(|_| self.input.run.end.exit.min(self.input.times().end));
        (time >= 0).then_some(time).or(exit).map(|time| self.time(time))
    }

    pub fn text(&self, reference: impl Into<StringRef>) -> Option<Cow<'a, str>> {
        self.input.survey.names.text(reference)
    }

    /// The label for a name of the process's own.
    pub fn label(&mut self, name: &str) -> Label {
        self.builder.label(self.role.qualify(name).as_bytes())
    }

    #[inline(always)]
    pub fn location(&mut self, id: LocationId) -> LocationHandle {
        self.locations.handle(id, &self.input.survey.names, self.builder)
    }

    pub fn thread(&mut self, id: u64) -> ThreadHandle {
        let unlisted = Thread { id, is_fiber: false, group: 0, is_active: false };
        self.threads.get(&id).copied().unwrap_or_else(|| self.add_thread(&unlisted))
    }

    /// The id that the trace has for one of the input's threads.
    pub fn thread_id(&mut self, id: u64) -> u64 {
        let thread = self.thread(id);
        self.builder.thread_id(thread)
    }

    /// The same for a thread that may be another process's, which keeps its id.
    pub fn any_thread_id(&self, id: u64) -> u64 {
        self.threads.get(&id).map_or(id, |&thread| self.builder.thread_id(thread))
    }

    pub fn is_own_thread(&self, id: u64) -> bool {
        self.threads.contains_key(&id)
    }

    fn add_thread(&mut self, thread: &Thread) -> ThreadHandle {
        let survey = &self.input.survey;
        let handle = match thread.is_fiber {
            true => self.builder.add_fiber(),
            false => self.builder.thread(self.shared.thread_id(thread.id)),
        };
        let name = self.role.thread_name(&survey.names.thread(thread.id));
        self.builder.set_thread_name(handle, name.as_bytes());
        self.builder.set_thread_group(handle, thread.group);
        if let Some(owner) = &self.role.owner {
            let process = owner.process(survey.thread_processes.get(&thread.id).copied());
            self.builder.set_thread_process(self.builder.thread_id(handle), process.id);
        }
        self.threads.insert(thread.id, handle);
        handle
    }

    pub fn stack(&mut self, id: StackId) -> StackHandle {
        let Some(&known) = self.stacks.get(id.0 as usize) else { return StackHandle::default() };
        known.unwrap_or_else(|| {
            let entries: Vec<_> =
                self.input.survey.stack(id).map(|frame| self.entry(frame)).collect();
            *self.stacks[id.0 as usize].insert(self.builder.stack(&entries))
        })
    }

    fn entry(&mut self, frame: u64) -> StackEntry {
        if frame & CallStack::SCRIPTED == 0 {
            return StackEntry::at(self.frame_address(frame));
        }
        let line = self.input.survey.script_lines.get(&frame).cloned().unwrap_or_default();
        let [function, file] = [line.name, line.file].map(|id| self.text(id).unwrap_or_default());
        self.builder.script_line(function.as_bytes(), file.as_bytes(), line.line)
    }

    /// Where the trace has the instruction that a frame stands for.
    pub fn frame_address(&self, frame: u64) -> u64 {
        self.role.code_address(StackEntry::at(frame).address().unwrap_or(0))
    }
}
