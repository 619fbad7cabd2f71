//! Keeps this crate's own tables and texts out of the memory that the global allocator reports.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::{self, Write};
use std::ops::Deref;

use crate::ENABLED;

thread_local! {
    static IS_UNREPORTED: Cell<bool> = const { Cell::new(false) };
}

/// While it lives, this thread's allocations and frees are not reported.
///
/// Tracy needs them to pair up. So what is allocated under one is freed under one, or never.
pub struct Unreported {
    was: bool,
}

impl Unreported {
    #[inline]
    pub fn begin() -> Self {
        Self { was: ENABLED && IS_UNREPORTED.replace(true) }
    }
}

impl Drop for Unreported {
    #[inline]
    fn drop(&mut self) {
        if ENABLED {
            IS_UNREPORTED.set(self.was);
        }
    }
}

#[inline]
pub fn is_reported() -> bool {
    ENABLED && !IS_UNREPORTED.get()
}

/// A formatted text whose buffer is not reported. What the user's `Display` code allocates still is.
pub struct Text(Cow<'static, str>);

impl Text {
    pub fn new(arguments: fmt::Arguments<'_>) -> Self {
        if let Some(literal) = arguments.as_str() {
            return Self(literal.into());
        }
        let mut text = Self("".into());
        // A `Display` that fails leaves what it wrote.
        _ = text.write_fmt(arguments);
        text
    }
}

impl Write for Text {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        let _unreported = Unreported::begin();
        self.0.to_mut().push_str(part);
        Ok(())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        let _unreported = Unreported::begin();
        self.0 = "".into();
    }
}
