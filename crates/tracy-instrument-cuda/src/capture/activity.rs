//! Turning CUPTI on and off, and taking its buffers.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::sync::{Mutex, OnceLock};
use std::{mem, ptr};

use super::buffers;
use super::calls::{Calls, on_call};
use super::library::{Cupti, Subscriber};
use super::lock::lock_ignoring_poison;
use super::order::Work;
use super::records::KINDS;
use crate::Error;

/// Bounds memory if the GPU outruns the collecting thread.
const MAX_PENDING: usize = 1 << 20;
const FLUSH_FORCED: u32 = 1;
const NO_MORE_RECORDS: u32 = 12;

/// CUPTI's buffer callbacks carry no pointer of ours.
static SOURCE: OnceLock<Source> = OnceLock::new();

pub struct Source {
    pub cupti: Cupti,
    calls: Calls,
    pending: Mutex<Batch>,
}

#[derive(Default)]
pub struct Batch {
    pub works: Vec<Work>,
    pub dropped: u64,
}

/// CUPTI records until this is dropped.
pub struct Subscription {
    source: &'static Source,
    subscriber: Subscriber,
}

macro_rules! checked {
    ($cupti:expr, $function:ident($($argument:expr),*)) => {
        $cupti.check(stringify!($function), ($cupti.$function)($($argument),*))
    };
}

impl Source {
    pub fn get() -> Result<&'static Self, Error> {
        if let Some(source) = SOURCE.get() {
            return Ok(source);
        }
        let cupti = Cupti::load()?;
        let calls = Calls::new(&cupti);
        if calls.callbacks().next().is_none() {
            return Err(Error::NoCupti { cause: "it lists no CUDA calls".into() });
        }
        Ok(SOURCE.get_or_init(|| Self { cupti, calls, pending: Mutex::default() }))
    }

    pub fn subscribe(&'static self) -> Result<Subscription, Error> {
        let cupti = &self.cupti;
        let mut subscriber = 0;
        let calls = ptr::from_ref(&self.calls).cast_mut().cast();
        // SAFETY: the callbacks and what they use live for ever, and the subscriber is CUPTI's.
        unsafe {
            checked!(cupti, cuptiSubscribe(&mut subscriber, on_call, calls))?;
            let subscription = Subscription { source: self, subscriber };
            checked!(
                cupti,
                cuptiActivityRegisterCallbacks(on_buffer_requested, on_buffer_completed)
            )?;
            // CUPTI names some calls that it no longer traces, so only refusing all is an error.
            let enable = |(domain, id)| (cupti.cuptiEnableCallback)(1, subscriber, domain, id);
            let best = self.calls.callbacks().map(enable).min();
            cupti.check("cuptiEnableCallback", best.unwrap_or(0))?;
            self.calls.open();
            KINDS.into_iter().try_for_each(|kind| checked!(cupti, cuptiActivityEnable(kind)))?;
            Ok(subscription)
        }
    }

    /// Has CUPTI hand over the buffers whose work has all finished.
    pub fn flush(&self) {
        // SAFETY: it takes only a flag, and this is not inside a callback.
        unsafe { (self.cupti.cuptiActivityFlushAll)(0) };
    }

    pub fn take(&self) -> Batch {
        let mut dropped = 0;
        // SAFETY: null asks for the global count.
        unsafe { (self.cupti.cuptiActivityGetNumDroppedRecords)(ptr::null_mut(), 0, &mut dropped) };
        let mut batch = mem::take(&mut *lock_ignoring_poison(&self.pending));
        batch.dropped += dropped as u64;
        batch
    }

    /// # Safety
    /// CUPTI has filled the first `used` bytes of `buffer`.
    unsafe fn read(&self, buffer: *mut u8, used: usize) {
        let mut pending = lock_ignoring_poison(&self.pending);
        let mut record = ptr::null_mut();
        loop {
            // SAFETY: `record` is null or the last one that CUPTI gave for this buffer.
            match unsafe { (self.cupti.cuptiActivityGetNextRecord)(buffer, used, &mut record) } {
                0 => {}
                NO_MORE_RECORDS => return,
                _ => {
                    pending.dropped += 1;
                    return;
                }
            }
            // SAFETY: CUPTI just gave this record.
            let Some(work) = (unsafe { self.cupti.layouts.read(record) }) else { continue };
            // A time of 0 means that the work had not finished, or that CUPTI could not time it.
            if work.start == 0 || work.end < work.start || pending.works.len() >= MAX_PENDING {
                pending.dropped += 1;
            } else {
                pending.works.push(Work { launch: self.calls.launch_of(work.launch), ..work });
            }
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let cupti = &self.source.cupti;
        self.source.flush();
        // SAFETY: these take plain numbers, and the subscriber is not used again.
        unsafe {
            for kind in KINDS {
                (cupti.cuptiActivityDisable)(kind);
            }
            self.source.calls.close();
            (cupti.cuptiActivityFlushAll)(FLUSH_FORCED);
            (cupti.cuptiUnsubscribe)(self.subscriber);
        }
    }
}

unsafe extern "system" fn on_buffer_requested(
    buffer: *mut *mut u8,
    size: *mut usize,
    limit: *mut usize,
) {
    // SAFETY: CUPTI passes three outputs. It takes null as a refusal, and counts what it drops.
    unsafe {
        let new = buffers::allocate();
        *buffer = new.data;
        *size = new.size;
        *limit = new.max_records;
    }
}

unsafe extern "system" fn on_buffer_completed(
    _: *mut c_void,
    _: u32,
    buffer: *mut u8,
    size: usize,
    used: usize,
) {
    let Some(source) = SOURCE.get().filter(|_| !buffer.is_null()) else { return };
    // SAFETY: it came from `on_buffer_requested`, and CUPTI is done with it.
    unsafe {
        if used > 0 {
            source.read(buffer, used);
        }
        buffers::free(buffer, size);
    }
}
