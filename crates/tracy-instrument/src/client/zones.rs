//! Each thread's open zones.
//!
//! Tracy ends whichever zone is innermost. So ending a zone first ends those still open inside it,
//! and their own ends then do nothing. What is open when the thread exits ends there.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::cell::Cell;
use std::ptr::null_mut;

use tracy_client::sys::{self, ___tracy_c_zone_context as ZoneContext};

use super::{Location, call, depth, truncated};

#[derive(Clone, Copy)]
struct OpenZone {
    id: u64,
    context: ZoneContext,
}

/// Not a `Vec`: the global allocator may itself open zones, and a thread-local with a destructor
/// costs a check on each use.
struct Stack {
    /// Room for `capacity` zones, of which the first `len` are set. Their ids increase.
    zones: Cell<*mut OpenZone>,
    len: Cell<usize>,
    capacity: Cell<usize>,
    last_id: Cell<u64>,
}

struct EndAtExit;

thread_local! {
    static STACK: Stack = const {
        Stack {
            zones: Cell::new(null_mut()),
            len: Cell::new(0),
            capacity: Cell::new(0),
            last_id: Cell::new(0),
        }
    };
    static END_AT_EXIT: EndAtExit = const { EndAtExit };
}

/// Returns the id that ends the zone.
#[inline(always)]
pub fn begin(location: Location, stack_frames: u16) -> u64 {
    let context = if stack_frames == 0 {
        call!(ZONE_BEGIN(location.0, 1))
    } else {
        emit_begin_with_stack(location, stack_frames)
    };
    STACK.with(|stack| stack.push(context))
}

// Inlined code reaches the client through these, which is a jump less than through a function of ours.
static ZONE_BEGIN: unsafe extern "C" fn(
    *const sys::___tracy_source_location_data,
    i32,
) -> ZoneContext = sys::___tracy_emit_zone_begin;
static ZONE_END: unsafe extern "C" fn(ZoneContext) = sys::___tracy_emit_zone_end;

#[cold]
fn emit_begin_with_stack(location: Location, stack_frames: u16) -> ZoneContext {
    call!(___tracy_emit_zone_begin_callstack(location.0, depth(stack_frames), 1))
}

#[inline]
pub fn end(id: u64) {
    STACK.with(|stack| match stack.innermost() {
        Some(open) if open.id == id => stack.pop(open),
        _ => stack.end_from(id),
    });
}

pub fn set_name(name: &str) {
    let name = truncated(name);
    annotate(|zone| call!(___tracy_emit_zone_name(zone, name.as_ptr().cast(), name.len())));
}

pub fn add_text(text: &str) {
    let text = truncated(text);
    annotate(|zone| call!(___tracy_emit_zone_text(zone, text.as_ptr().cast(), text.len())));
}

pub fn add_value(value: u64) {
    annotate(|zone| call!(___tracy_emit_zone_value(zone, value)));
}

pub fn set_color(color: u32) {
    annotate(|zone| call!(___tracy_emit_zone_color(zone, color)));
}

fn annotate(send: impl FnOnce(ZoneContext)) {
    if let Some(open) = STACK.with(Stack::innermost) {
        send(open.context);
    }
}

impl Stack {
    #[inline]
    fn push(&self, context: ZoneContext) -> u64 {
        let len = self.len.get();
        let id = self.last_id.get() + 1;
        if len == self.capacity.get() {
            return self.grow_and_push(context);
        }
        // SAFETY: `len` is below the capacity.
        unsafe { self.zones.get().add(len).write(OpenZone { id, context }) };
        self.len.set(len + 1);
        self.last_id.set(id);
        id
    }

    #[inline]
    fn innermost(&self) -> Option<OpenZone> {
        // SAFETY: the first `len` zones are set.
        self.len.get().checked_sub(1).map(|last| unsafe { self.zones.get().add(last).read() })
    }

    #[inline]
    fn pop(&self, innermost: OpenZone) {
        self.len.set(self.len.get() - 1);
        call!(ZONE_END(innermost.context))
    }

    /// Ends the zone with this id and those inside it, unless it has ended already.
    #[cold]
    fn end_from(&self, id: u64) {
        // SAFETY: the first `len` zones are set.
        let id_at = |index| unsafe { (*self.zones.get().add(index)).id };
        if let Some(index) = (0..self.len.get()).rfind(|&index| id_at(index) == id) {
            self.truncate(index);
        }
    }

    fn truncate(&self, len: usize) {
        while let Some(open) = self.innermost().filter(|_| self.len.get() > len) {
            self.pop(open);
        }
    }

    /// In one call, so that the usual path has no registers to save.
    #[cold]
    #[inline(never)]
    fn grow_and_push(&self, context: ZoneContext) -> u64 {
        let capacity = (self.capacity.get() * 2).max(64);
        // SAFETY: the size is not zero.
        let zones = unsafe { System.alloc(layout(capacity)) }.cast::<OpenZone>();
        if zones.is_null() {
            handle_alloc_error(layout(capacity));
        }
        if self.len.get() > 0 {
            // SAFETY: the old block has `len` zones set, and the new one is larger.
            unsafe { zones.copy_from_nonoverlapping(self.zones.get(), self.len.get()) };
        }
        self.replace_block(zones, capacity);
        // This follows the thread's first event, so it is destroyed before the client's own state.
        let _ = END_AT_EXIT.try_with(|_| ());
        self.push(context)
    }

    fn replace_block(&self, zones: *mut OpenZone, capacity: usize) {
        let old = self.zones.replace(zones);
        let old_capacity = self.capacity.replace(capacity);
        if old_capacity > 0 {
            // SAFETY: `grow_and_push` allocated it with this layout.
            unsafe { System.dealloc(old.cast(), layout(old_capacity)) };
        }
    }
}

fn layout(capacity: usize) -> Layout {
    Layout::array::<OpenZone>(capacity).expect("half as many zones fit in memory")
}

impl Drop for EndAtExit {
    fn drop(&mut self) {
        STACK.with(|stack| {
            stack.truncate(0);
            stack.replace_block(null_mut(), 0);
        });
    }
}
