//! What clients older than the newest lack, in terms of what they have.
//!
//! These functions have the names of the newest client's. `call!` imports the client's own in an
//! inner block, which hides these, so one is used only where the client has none of that name.

#![allow(dead_code, non_snake_case, unused_imports, reason = "it depends on the client")]

use std::ffi::{c_char, c_void};
use std::mem::transmute;
use std::ptr::null_mut;

use tracy_client::sys;

/// Whether the client's bindings have this function.
macro_rules! has {
    ($function:ident) => {{
        #[allow(non_upper_case_globals)]
        const $function: u8 = 0;
        {
            use tracy_client::sys::*;
            size_of_val(&$function) == 0
        }
    }};
}

/// 0.14 brought the severity of messages, and dropped the `secure` argument of memory events.
const IS_BEFORE_0_14: bool = !has!(___tracy_emit_logString);

/// The severity is lost.
pub unsafe fn ___tracy_emit_logString(
    _: i8,
    color: i32,
    depth: i32,
    size: usize,
    text: *const c_char,
) {
    unsafe fn ___tracy_emit_message(_: *const c_char, _: usize, _: i32) {}
    unsafe fn ___tracy_emit_messageC(_: *const c_char, _: usize, _: u32, _: i32) {}
    // SAFETY: the caller's.
    unsafe {
        use tracy_client::sys::*;
        match color {
            0 => ___tracy_emit_message(text, size, depth),
            _ => ___tracy_emit_messageC(text, size, color.cast_unsigned(), depth),
        }
    }
}

// Before 0.15 there are no sections.

pub unsafe fn ___tracy_section_setup(_: u16, _: *const c_char, _: *const c_char) {}

pub unsafe fn ___tracy_section_enter(_: u16, _: *const c_char, _: *const c_char) -> u32 {
    0
}

pub unsafe fn ___tracy_section_leave(_: u32) {}

/// Before 0.15 the release of a lock has another name.
macro_rules! renamed {
    ($($new:ident => $old:ident,)*) => {$(
        pub unsafe fn $new(lock: *mut c_void) {
            unsafe fn $old(_: *mut c_void) {}
            // SAFETY: the caller's.
            unsafe {
                use tracy_client::sys::*;
                $old(lock.cast())
            }
        }
    )*};
}

renamed! {
    ___tracy_before_unlock_lockable_ctx => ___tracy_after_unlock_lockable_ctx,
    ___tracy_before_unlock_shared_lockable_ctx => ___tracy_after_unlock_shared_lockable_ctx,
    ___tracy_before_unlock_shared_shared_lockable_ctx => ___tracy_after_unlock_shared_shared_lockable_ctx,
}

// Before 0.14 the C interface has no shared locks, so an `RwLock` is not in the trace.

pub unsafe fn ___tracy_announce_shared_lockable_ctx(
    _: &sys::___tracy_source_location_data,
) -> *mut c_void {
    null_mut()
}

pub unsafe fn ___tracy_terminate_shared_lockable_ctx(_: *mut c_void) {}

pub unsafe fn ___tracy_before_lock_shared_lockable_ctx(_: *mut c_void) -> i32 {
    0
}

pub unsafe fn ___tracy_before_lock_shared_shared_lockable_ctx(_: *mut c_void) -> i32 {
    0
}

pub unsafe fn ___tracy_after_lock_shared_lockable_ctx(_: *mut c_void) {}

pub unsafe fn ___tracy_after_lock_shared_shared_lockable_ctx(_: *mut c_void) {}

pub unsafe fn ___tracy_after_try_lock_shared_lockable_ctx(_: *mut c_void, _: i32) {}

/// Defines a memory event for every client. `$before` and `$after` surround its depth.
///
/// The same name has one more argument in older clients, so the call goes through a pointer. These
/// also have a function of their own for an event with no stack.
macro_rules! memory_event {
    ($name:ident = $plain:ident | $with_stack:ident($($before:ident: $b:ty),*; $($after:ident: $a:ty)?)) => {
        #[inline]
        pub unsafe fn $name($($before: $b,)* depth: i32, $($after: $a)?) {
            type Address = *const ();
            let plain = sys::$plain as Address;
            let with_stack = sys::$with_stack as Address;
            const NOT_SECURE: i32 = 0;
            // SAFETY: the caller's, and each branch has the signature that this client declares.
            unsafe {
                if !IS_BEFORE_0_14 {
                    let call = transmute::<Address, unsafe extern "C" fn($($b,)* i32, $($a)?)>(with_stack);
                    call($($before,)* depth, $($after)?)
                } else if depth == 0 {
                    let call = transmute::<Address, unsafe extern "C" fn($($b,)* i32, $($a)?)>(plain);
                    call($($before,)* NOT_SECURE, $($after)?)
                } else {
                    let call = transmute::<Address, unsafe extern "C" fn($($b,)* i32, i32, $($a)?)>(with_stack);
                    call($($before,)* depth, NOT_SECURE, $($after)?)
                }
            }
        }
    };
}

memory_event!(emit_alloc = ___tracy_emit_memory_alloc | ___tracy_emit_memory_alloc_callstack(address: *const c_void, size: usize;));
memory_event!(emit_free = ___tracy_emit_memory_free | ___tracy_emit_memory_free_callstack(address: *const c_void;));
memory_event!(emit_alloc_named = ___tracy_emit_memory_alloc_named
    | ___tracy_emit_memory_alloc_callstack_named(address: *const c_void, size: usize; pool: *const c_char));
memory_event!(emit_free_named = ___tracy_emit_memory_free_named
    | ___tracy_emit_memory_free_callstack_named(address: *const c_void; pool: *const c_char));
