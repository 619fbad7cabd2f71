//! Every call into the Tracy client.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString};

use tracy_client::sys;
use tracy_instrument::gpu::Api;
use tracy_instrument::memory::Pool;

/// The report knows launches and their work by this file name.
const FILE: &CStr = c"<cuda>";
const POOL: Pool = Pool::new("CUDA device memory");
const MAX_NAME_BYTES: usize = 4096;

macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        tracy_client::Client::start();
        // SAFETY: the client is running. What it keeps a pointer to is `'static`, and what it
        // copies comes with its true length.
        unsafe { sys::$function($($argument),*) }
    }};
}

pub type Zone = sys::___tracy_c_zone_context;

/// The address of a source location that is never changed or freed.
#[derive(Clone, Copy)]
pub struct Location(usize);

impl Location {
    pub fn new(name: &str) -> Self {
        let name = CString::new(truncated(name)).unwrap_or_default().into_raw();
        let data = sys::___tracy_source_location_data {
            name,
            function: name,
            file: FILE.as_ptr(),
            line: 0,
            color: 0,
        };
        Self(Box::into_raw(Box::new(data)).expose_provenance())
    }
}

fn truncated(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// False while an on-demand client has no recorder.
pub fn is_recording() -> bool {
    // Any crate can turn the mode on. It adds the connection to a zone's context.
    let on_demand = size_of::<Zone>() > 8;
    let is_connected = call!(___tracy_connected()) != 0;
    !on_demand || is_connected
}

pub fn begin_launch(location: Location, number: u16) -> Zone {
    let zone = call!(___tracy_emit_zone_begin(std::ptr::with_exposed_provenance(location.0), 1));
    call!(___tracy_emit_zone_value(zone, number.into()));
    zone
}

pub fn end_launch(zone: Zone) {
    call!(___tracy_emit_zone_end(zone))
}

pub fn allocated(address: u64, size: usize) {
    POOL.allocated(address as usize, size);
}

pub fn freed(address: u64) {
    POOL.freed(address as usize);
}

pub fn warn(code: &str, message: &str) {
    let text = format!("tracy-tools warning v1 {code}: {message}");
    let text = &text[..text.floor_char_boundary(2 * MAX_NAME_BYTES)];
    call!(___tracy_emit_message_appinfo(text.as_ptr().cast(), text.len()))
}

// GPU events all take the serial queue, which keeps their order across threads.

pub fn new_timeline(context: u8, name: &str, now: i64) {
    let name = truncated(name);
    call!(___tracy_emit_gpu_new_context_serial(sys::___tracy_gpu_new_context_data {
        gpuTime: now,
        period: 1.0,
        context,
        flags: 0,
        type_: Api::Cuda as u8,
    }));
    call!(___tracy_emit_gpu_context_name_serial(sys::___tracy_gpu_context_name_data {
        context,
        name: name.as_ptr().cast(),
        len: name.len() as u16,
    }))
}

pub fn synchronize(context: u8, now: i64) {
    let data = sys::___tracy_gpu_time_sync_data { gpuTime: now, context };
    call!(___tracy_emit_gpu_time_sync_serial(data))
}

/// The times follow at once, so both query ids are free again for the next zone.
pub fn gpu_zone(context: u8, location: Location, launch: u16, start: i64, end: i64) {
    let end_query = launch.wrapping_add(1);
    call!(___tracy_emit_gpu_zone_begin_serial(sys::___tracy_gpu_zone_begin_data {
        srcloc: location.0 as u64,
        queryId: launch,
        context,
    }));
    let data = sys::___tracy_gpu_zone_end_data { queryId: end_query, context };
    call!(___tracy_emit_gpu_zone_end_serial(data));
    for (query, time) in [(launch, start), (end_query, end)] {
        let data = sys::___tracy_gpu_time_data { gpuTime: time, queryId: query, context };
        call!(___tracy_emit_gpu_time_serial(data));
    }
}
