//! Handles for threads, texts and places.
//!
//! A source that knows everything at once calls `thread`, `label` and `location`. One that learns names
//! later declares each under a key of its own, and defines it when it can. What is never defined gets a
//! placeholder, and the trace a warning.

use super::state::Builder;
use crate::handles::{Label, Location, LocationHandle, TextHandle, ThreadHandle};

impl Builder {
    /// The thread with this system id. The file lists threads in the order of their first mention.
    pub fn thread(&mut self, id: u32) -> ThreadHandle {
        self.find_thread(id).unwrap_or_else(|| {
            self.add_thread_to_parts();
            self.threads.add(id.into())
        })
    }

    /// The thread with this system id, if it was mentioned before.
    #[inline]
    pub fn find_thread(&self, id: u32) -> Option<ThreadHandle> {
        self.threads.find(id.into())
    }

    /// The id that the file has for a thread or a fiber.
    pub fn thread_id(&self, thread: ThreadHandle) -> u64 {
        self.threads.get(thread).id
    }

    /// A new fiber, which has zones and a name as a thread does.
    pub fn add_fiber(&mut self) -> ThreadHandle {
        self.add_thread_to_parts();
        self.threads.add_fiber()
    }

    fn add_thread_to_parts(&mut self) {
        self.zones.add_thread();
        self.messages.add_thread();
        self.samples.add_thread();
    }

    /// Names a thread or a fiber.
    pub fn set_thread_name(&mut self, thread: ThreadHandle, name: &[u8]) {
        self.threads.get_mut(thread).name = Some(name.into());
    }

    /// Tracy's viewer shows threads of one group together.
    pub fn set_thread_group(&mut self, thread: ThreadHandle, group: i32) {
        self.threads.get_mut(thread).group = group;
    }

    /// Stores a name, of which a program has a limited number. Room for these is kept when texts fill the file.
    pub fn name(&mut self, name: &[u8]) -> TextHandle {
        TextHandle(self.strings.name(name))
    }

    /// Stores a text, of which a program may make any number.
    pub fn text(&mut self, text: &[u8]) -> TextHandle {
        TextHandle(self.strings.text(text))
    }

    /// The label with this text. Labels stay in memory, so they are for names, not for data.
    pub fn label(&mut self, text: &[u8]) -> Label {
        self.labels.with_text(text)
    }

    /// The label that was declared with `key`. The key 0 is that of [`Label::DEFAULT`].
    #[inline]
    pub fn find_label(&self, key: u64) -> Option<Label> {
        self.labels.find(key)
    }

    /// A label whose text comes later. Keys are shared by all sources, and those from 2^62 up are reserved
    /// for [`Self::label`].
    pub fn declare_label(&mut self, key: u64) -> Label {
        self.labels.declare(key)
    }

    /// A label's text, once it has one.
    pub fn label_text(&self, label: Label) -> Option<&[u8]> {
        self.labels.text(label)
    }

    /// The texts of the location that was declared with `key`, once it has them.
    pub fn declared_location(&self, key: u64) -> Option<Location<&[u8]>> {
        self.locations.fixed_texts(self.locations.find_fixed(key)?, &self.labels)
    }

    /// Gives a label its text.
    pub fn define_label(&mut self, label: Label, text: &[u8]) {
        self.labels.define(label, text, &mut self.files);
    }

    /// The handle for a place. Equal places share one.
    pub fn location(&mut self, location: Location<&[u8]>) -> LocationHandle {
        self.locations.dynamic(location, &mut self.strings, &mut self.files, &mut self.faults)
    }

    /// The location that was declared with `key`.
    #[inline(always)]
    pub fn find_location(&self, key: u64) -> Option<LocationHandle> {
        self.locations.find_fixed(key).map(LocationHandle::new)
    }

    /// A location that is defined later. There is none if the file has no room, or for the key 0.
    pub fn declare_location(&mut self, key: u64) -> Option<LocationHandle> {
        self.locations.declare_fixed(key, &mut self.faults).map(LocationHandle::new)
    }

    /// Says what a declared location is.
    pub fn define_location(&mut self, handle: &LocationHandle, location: Location<Option<Label>>) {
        self.locations.define_fixed(handle.id, location, &mut self.strings);
        if let Some(file) = location.file {
            self.labels.mark_as_file(file, &mut self.files);
        }
    }

    /// The location for whatever has no other.
    pub fn fallback_location(&mut self) -> LocationHandle {
        LocationHandle::new(self.locations.overflow(&mut self.strings, &mut self.files))
    }
}
