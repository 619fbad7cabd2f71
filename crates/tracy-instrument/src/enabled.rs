//! The back end with the `tracy` feature.
//!
//! `Client::start` is free, as the client starts before `main`. It only has work to do when
//! another crate turned on `manual-lifetime`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Arguments;
use std::sync::{Mutex, OnceLock, PoisonError};

pub use tracy_client::span_location;
use tracy_client::{Client, FrameName, PlotName, Span, SpanLocation};

/// The client aborts on a longer string.
const MAX_TEXT_BYTES: usize = u16::MAX as usize - 1;

#[doc(hidden)]
#[macro_export]
macro_rules! __zone_site {
    ($($name:expr)?) => {
        $crate::__private::span_location!($($name)?)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __series {
    ($name:expr) => {{
        static SERIES: $crate::__private::Series = $crate::__private::Series::new($name);
        &SERIES
    }};
}

pub struct Zone {
    _span: Span,
}

impl Zone {
    #[inline]
    pub fn begin(site: &'static SpanLocation) -> Self {
        Self { _span: Client::start().span(site, 0) }
    }
}

/// One call site's handle on a plot or a series of frames.
pub struct Series {
    name: &'static str,
    interned: OnceLock<(PlotName, FrameName)>,
}

impl Series {
    pub const fn new(name: &'static str) -> Self {
        Self { name, interned: OnceLock::new() }
    }

    /// Tracy tells series apart by the address of the name, and equal literals need not share one.
    #[inline]
    fn interned(&self) -> (PlotName, FrameName) {
        static ALL: Mutex<BTreeMap<&str, (PlotName, FrameName)>> = Mutex::new(BTreeMap::new());
        *self.interned.get_or_init(|| {
            let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
            *all.entry(self.name).or_insert_with(|| {
                (PlotName::new_leak(self.name.into()), FrameName::new_leak(self.name.into()))
            })
        })
    }
}

#[inline]
pub fn frame_mark() {
    Client::start().frame_mark();
}

#[inline]
pub fn named_frame_mark(series: &Series) {
    let (_, name) = series.interned();
    Client::start().secondary_frame_mark(name);
}

#[inline]
pub fn plot(series: &Series, value: f64) {
    let (name, _) = series.interned();
    Client::start().plot(name, value);
}

pub fn message(text: Arguments<'_>) {
    let text = text.as_str().map_or_else(|| Cow::Owned(text.to_string()), Cow::Borrowed);
    Client::start().message(clipped(&text), 0);
}

pub fn set_thread_name(name: Arguments<'_>) {
    let name = name.to_string().replace('\0', "\u{fffd}");
    Client::start().set_thread_name(clipped(&name));
}

fn clipped(text: &str) -> &str {
    let mut end = text.len().min(MAX_TEXT_BYTES);
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    &text[..end]
}
