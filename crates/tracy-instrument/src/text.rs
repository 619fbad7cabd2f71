//! Messages, sections and the other events that carry a line of text.

use std::fmt::Arguments;
use std::marker::PhantomData;
use std::sync::Mutex;

use crate::overhead::Text;
use crate::{ENABLED, client, lock_ignoring_poison};

/// How much a [`message!`](crate::message) matters. The viewer filters by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// A step of the program's flow.
    Trace,
    /// A detail for finding faults.
    Debug,
    /// Ordinary progress. This is the default.
    Info,
    /// Something that may be wrong.
    Warning,
    /// A failure that the program survives.
    Error,
    /// A failure that ends the program.
    Fatal,
}

/// The options of `message!`.
pub struct MessageOptions {
    pub severity: Severity,
    pub color: u32,
    pub stack: u16,
}

impl MessageOptions {
    pub const DEFAULT: Self = Self { severity: Severity::Info, color: 0, stack: 0 };
}

pub fn message(options: MessageOptions, text: Arguments<'_>) {
    client::message(&Text::new(text), options.severity as i8, options.color, options.stack);
}

pub fn app_info(text: Arguments<'_>) {
    client::app_info(&Text::new(text));
}

pub fn set_thread_name(name: Arguments<'_>) {
    client::set_thread_name(&Text::new(name));
}

/// Tracy's names are C strings, so a NUL would cut one short.
pub const fn checked_name(name: &'static str) -> &'static str {
    let mut index = 0;
    while index < name.len() {
        assert!(name.as_bytes()[index] != 0, "a name cannot hold a NUL character");
        index += 1;
    }
    name
}

/// It stays on its thread, as an end sent from another could arrive before the start.
pub struct Section {
    id: u32,
    recording: Option<u64>,
    _this_thread: PhantomData<*mut ()>,
}

impl Section {
    pub fn enter(category: Option<&'static str>, text: Arguments<'_>) -> Self {
        let recording = client::recording_id();
        let id = client::enter_section(category.map_or(0, category_id), &Text::new(text));
        Self { id, recording, _this_thread: PhantomData }
    }
}

impl Drop for Section {
    #[inline]
    fn drop(&mut self) {
        if ENABLED && self.recording.is_some() && self.recording == client::recording_id() {
            client::leave_section(self.id);
        }
    }
}

fn category_id(name: &'static str) -> u16 {
    static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let _unreported = crate::overhead::Unreported::begin();
    let mut names = lock_ignoring_poison(&NAMES);
    let known = names.iter().position(|&known| known == name);
    let id = u16::try_from(known.unwrap_or(names.len()) + 1).unwrap_or(u16::MAX);
    if known.is_none() {
        names.push(name);
        client::name_section_category(id, name);
    }
    id
}
