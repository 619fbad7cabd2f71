//! Every call into the Tracy client. Without a client each function is empty, so the rest of the
//! crate is the same code in every build.
//!
//! No function that names one of the client's is generic or `#[inline]`. A Rust `dylib` does not export the client's
//! symbols, so a call that was compiled into a crate outside that library would not link.

#![allow(unsafe_code)]
#![cfg_attr(not(feature = "tracy-remote"), allow(unused))]

#[cfg(feature = "tracy-remote")]
mod demangle;
pub mod locks;
#[cfg(feature = "tracy-remote")]
mod older;
#[cfg(feature = "tracy-remote")]
pub mod zones;

use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[cfg(feature = "tracy-remote")]
use tracy_client::sys;

/// The client aborts on a longer string.
const MAX_TEXT_BYTES: usize = u16::MAX as usize - 1;

/// Calls the client, if there is one.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        #[cfg(feature = "tracy-remote")]
        let result = {
            // Free, unless another crate turned on `manual-lifetime`.
            tracy_client::Client::start();
            #[allow(unused_imports)]
            use $crate::client::older::*;
            // SAFETY: the client is running. What it keeps a pointer to is `'static` or one of its
            // own handles, and what it copies comes with its true length.
            unsafe {
                #[allow(unused_imports)]
                use tracy_client::sys::*;
                $function($($argument),*)
            }
        };
        #[cfg(not(feature = "tracy-remote"))]
        let result = $crate::client::default_result();
        result
    }};
}
use call;

#[cfg(not(feature = "tracy-remote"))]
#[inline(always)]
fn default_result<T: Default>() -> T {
    T::default()
}

pub fn truncated(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

fn c_string(text: &str) -> CString {
    CString::new(truncated(&text.replace('\0', "\u{fffd}"))).unwrap_or_default()
}

/// A copy that the client can ask for at any time, even after a plug-in is unloaded.
pub fn leak_c_string(text: &str) -> &'static CStr {
    Box::leak(c_string(text).into_boxed_c_str())
}

/// The client counts its own frames and ours too. It takes 62 at most on some platforms.
#[inline]
fn depth(frames: u16) -> i32 {
    const OWN_FRAMES: u16 = 8;
    if frames == 0 { 0 } else { frames.saturating_add(OWN_FRAMES).min(62).into() }
}

/// A source location as the client reads it. It is never changed or freed.
#[cfg(feature = "tracy-remote")]
#[derive(Clone, Copy)]
pub struct Location(&'static sys::___tracy_source_location_data);

// SAFETY: it points only at immutable, leaked strings.
#[cfg(feature = "tracy-remote")]
unsafe impl Send for Location {}
// SAFETY: as for `Send`.
#[cfg(feature = "tracy-remote")]
unsafe impl Sync for Location {}

#[cfg(feature = "tracy-remote")]
impl Location {
    pub fn new(name: Option<&str>, function: &str, file: &str, line: u32, color: u32) -> Self {
        let _unreported = crate::overhead::Unreported::begin();
        Self(Box::leak(Box::new(sys::___tracy_source_location_data {
            name: name.map_or(std::ptr::null(), |name| leak_c_string(name).as_ptr()),
            function: leak_c_string(function).as_ptr(),
            file: leak_c_string(file).as_ptr(),
            line,
            color,
        })))
    }
}

/// Identifies the recording that events go to now. An on-demand client must not send the end of
/// something whose start went to another recorder, or to none.
///
/// The client does not expose its count of connections, so a gap shows only if a call falls in it.
pub fn recording_id() -> Option<u64> {
    #[cfg(feature = "tracy-remote")]
    {
        static GAPS: AtomicU64 = AtomicU64::new(0);
        // Any crate can turn the mode on. Newer clients then add the connection to a zone's context.
        let on_demand =
            cfg!(feature = "on-demand") || size_of::<sys::___tracy_c_zone_context>() > 8;
        if !on_demand || call!(___tracy_connected()) != 0 {
            return Some(GAPS.load(Relaxed));
        }
        GAPS.fetch_add(1, Relaxed);
    }
    None
}

pub fn message(text: &str, severity: i8, color: u32, stack: u16) {
    let text = truncated(text);
    call!(___tracy_emit_logString(
        severity,
        color as i32,
        depth(stack),
        text.len(),
        text.as_ptr().cast()
    ))
}

pub fn app_info(text: &str) {
    let text = truncated(text);
    call!(___tracy_emit_message_appinfo(text.as_ptr().cast(), text.len()))
}

pub fn set_thread_name(name: &str) {
    call!(___tracy_set_thread_name(c_string(name).as_ptr()))
}

#[cfg_attr(not(feature = "tracy-remote"), inline)]
pub fn plot(name: &'static CStr, value: f64) {
    call!(___tracy_emit_plot(name.as_ptr(), value))
}

/// How the viewer draws a plot.
pub struct PlotConfig {
    pub format: i32,
    pub step: bool,
    pub fill: bool,
    pub color: u32,
}

pub fn configure_plot(name: &'static CStr, config: PlotConfig) {
    let PlotConfig { format, step, fill, color } = config;
    call!(___tracy_emit_plot_config(name.as_ptr(), format, step.into(), fill.into(), color))
}

#[cfg_attr(not(feature = "tracy-remote"), inline)]
pub fn frame_mark(name: Option<&'static CStr>) {
    call!(___tracy_emit_frame_mark(name.map_or(std::ptr::null(), CStr::as_ptr)))
}

pub fn frame_start(name: &'static CStr) {
    call!(___tracy_emit_frame_mark_start(name.as_ptr()))
}

pub fn frame_end(name: &'static CStr) {
    call!(___tracy_emit_frame_mark_end(name.as_ptr()))
}

#[derive(Clone, Copy, PartialEq)]
pub enum RowOrder {
    TopDown,
    BottomUp,
}

pub fn frame_image(rgba: &[u8], width: u16, height: u16, rows: RowOrder) {
    let flip = rows == RowOrder::BottomUp;
    assert_eq!(rgba.len(), usize::from(width) * usize::from(height) * 4);
    call!(___tracy_emit_frame_image(rgba.as_ptr().cast(), width, height, 0, flip.into()))
}

pub fn name_section_category(category: u16, name: &str) {
    call!(___tracy_section_setup(category, c"%s".as_ptr(), c_string(name).as_ptr()))
}

pub fn enter_section(category: u16, text: &str) -> u32 {
    call!(___tracy_section_enter(category, c"%s".as_ptr(), c_string(text).as_ptr()))
}

pub fn leave_section(id: u32) {
    call!(___tracy_section_leave(id))
}

#[cfg_attr(not(feature = "tracy-remote"), inline)]
pub fn allocated(address: usize, size: usize, stack: u16) {
    call!(emit_alloc(address as _, size, depth(stack)))
}

#[cfg_attr(not(feature = "tracy-remote"), inline)]
pub fn freed(address: usize, stack: u16) {
    call!(emit_free(address as _, depth(stack)))
}

pub fn allocated_in(pool: &'static CStr, address: usize, size: usize, stack: u16) {
    call!(emit_alloc_named(address as _, size, depth(stack), pool.as_ptr()))
}

pub fn freed_in(pool: &'static CStr, address: usize, stack: u16) {
    call!(emit_free_named(address as _, depth(stack), pool.as_ptr()))
}

// GPU events all take the serial queue, which keeps their order across threads.

pub fn gpu_context(context: u8, name: &str, api: u8, timestamp: i64, period: f32) {
    let name = truncated(name);
    let () = call!(___tracy_emit_gpu_new_context_serial(sys::___tracy_gpu_new_context_data {
        gpuTime: timestamp,
        period,
        context,
        flags: 0,
        type_: api,
    }));
    call!(___tracy_emit_gpu_context_name_serial(sys::___tracy_gpu_context_name_data {
        context,
        name: name.as_ptr().cast(),
        len: name.len() as u16,
    }))
}

pub fn gpu_begin(context: u8, query: u16, name: &str, file: &str, line: u32) {
    // The whole location has to fit in 64 KiB.
    let [name, file] = [name, file].map(|text| c_string(&text[..text.floor_char_boundary(4096)]));
    let location: u64 = call!(___tracy_alloc_srcloc(
        line,
        file.as_ptr(),
        file.count_bytes(),
        name.as_ptr(),
        name.count_bytes(),
        0
    ));
    call!(___tracy_emit_gpu_zone_begin_alloc_serial(sys::___tracy_gpu_zone_begin_data {
        srcloc: location,
        queryId: query,
        context,
    }))
}

pub fn gpu_end(context: u8, query: u16) {
    call!(___tracy_emit_gpu_zone_end_serial(sys::___tracy_gpu_zone_end_data {
        queryId: query,
        context
    }))
}

pub fn gpu_time(context: u8, query: u16, timestamp: i64) {
    call!(___tracy_emit_gpu_time_serial(sys::___tracy_gpu_time_data {
        gpuTime: timestamp,
        queryId: query,
        context,
    }))
}

pub fn gpu_sync(context: u8, timestamp: i64) {
    call!(___tracy_emit_gpu_time_sync_serial(sys::___tracy_gpu_time_sync_data {
        gpuTime: timestamp,
        context
    }))
}
