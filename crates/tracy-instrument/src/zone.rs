//! What `zone!` and `#[profile]` expand to: a Tracy zone, a timing, both or nothing.

use std::fmt::Arguments;
use std::marker::PhantomData;
#[cfg(feature = "tracy-remote")]
use std::sync::OnceLock;

#[cfg(feature = "tracy-remote")]
use crate::client::{Location, zones};
#[cfg(feature = "timings")]
use crate::timings;

/// The options of `zone!`.
#[derive(Clone, Copy)]
pub struct ZoneOptions {
    pub color: u32,
    pub stack: u16,
}

impl ZoneOptions {
    pub const DEFAULT: Self = Self { color: 0, stack: 0 };
}

/// A zone's name, place and options, as written in the source.
#[derive(Clone, Copy)]
pub struct Source {
    pub name: Option<&'static str>,
    pub function: fn() -> &'static str,
    pub file: &'static str,
    pub line: u32,
    pub options: ZoneOptions,
}

/// The path of the function in which the type `Marker` is declared.
pub fn function_name<Marker>() -> &'static str {
    let path = std::any::type_name::<Marker>();
    path.rsplit_once("::").map_or(path, |(function, _)| function).trim_end_matches("::{{closure}}")
}

/// One place in the source that opens zones.
pub struct Site {
    #[cfg(feature = "tracy-remote")]
    source: Source,
    #[cfg(feature = "tracy-remote")]
    location: OnceLock<Location>,
    #[cfg(feature = "tracy-remote")]
    latency_plot: OnceLock<&'static std::ffi::CStr>,
    #[cfg(feature = "timings")]
    timings: timings::Site,
}

impl Site {
    #[allow(unused_variables, reason = "without a feature")]
    pub const fn new(source: Source) -> Self {
        Self {
            #[cfg(feature = "tracy-remote")]
            source,
            #[cfg(feature = "tracy-remote")]
            location: OnceLock::new(),
            #[cfg(feature = "tracy-remote")]
            latency_plot: OnceLock::new(),
            #[cfg(feature = "timings")]
            timings: match source.name {
                Some(name) => timings::Site::new(name, source.file, source.line),
                None => timings::Site::lazy(source.function, source.file, source.line),
            },
        }
    }

    /// Opens a zone.
    #[inline(always)]
    pub fn enter(&'static self) -> Zone {
        Zone {
            #[cfg(feature = "tracy-remote")]
            id: zones::begin(self.location(), self.source.options.stack),
            #[cfg(feature = "timings")]
            _timing: self.timings.enter(),
            _this_thread: PhantomData,
        }
    }

    /// Opens a zone that continues a call which is counted already.
    #[inline(always)]
    pub fn resume(&'static self) -> Zone {
        Zone {
            #[cfg(feature = "tracy-remote")]
            id: zones::begin(self.location(), self.source.options.stack),
            #[cfg(feature = "timings")]
            _timing: self.timings.resume(),
            _this_thread: PhantomData,
        }
    }

    #[cfg(feature = "tracy-remote")]
    #[inline]
    fn location(&self) -> Location {
        *self.location.get_or_init(|| {
            let Source { name, function, file, line, options } = self.source;
            Location::new(name, function(), file, line, options.color)
        })
    }

    /// Reports find the plot by this name.
    #[cfg(feature = "tracy-remote")]
    pub(crate) fn report_latency(&self, latency: std::time::Duration) {
        let plot = self.latency_plot.get_or_init(|| {
            let Source { name, function, file, line, .. } = self.source;
            let name = name.unwrap_or_else(function);
            let _unreported = crate::overhead::Unreported::begin();
            crate::series::interned(&format!("latency ns: {name} @ {file}:{line}")).name
        });
        crate::client::plot(plot, latency.as_nanos() as f64);
    }
}

/// An open zone. In every build it is neither `Send` nor `Sync`.
pub struct Zone {
    #[cfg(feature = "tracy-remote")]
    id: u64,
    #[cfg(feature = "timings")]
    _timing: timings::Entered,
    _this_thread: PhantomData<*mut ()>,
}

#[cfg(feature = "tracy-remote")]
impl Drop for Zone {
    #[inline]
    fn drop(&mut self) {
        zones::end(self.id);
    }
}

/// What can be added to the innermost zone once it is open.
pub enum Note<'a> {
    Name(Arguments<'a>),
    Text(Arguments<'a>),
    Value(u64),
    Color(u32),
}

#[allow(unused_variables, reason = "without a client")]
pub fn annotate(note: Note<'_>) {
    #[cfg(feature = "tracy-remote")]
    match note {
        Note::Name(name) => zones::set_name(&crate::overhead::Text::new(name)),
        Note::Text(text) => zones::add_text(&crate::overhead::Text::new(text)),
        Note::Value(value) => zones::add_value(value),
        Note::Color(color) => zones::set_color(color),
    }
}
