//! Memory that is never freed, so any thread can read it without a lock.
//!
//! It comes straight from the system, as the global allocator may itself contain a zone.

#![allow(unsafe_code, reason = "std's containers use the global allocator, or need a lock")]

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

/// An atomic `Option<&'static T>`.
pub struct AtomicRef<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> Default for AtomicRef<T> {
    fn default() -> Self {
        Self(AtomicPtr::default(), PhantomData)
    }
}

impl<T> AtomicRef<T> {
    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: `set` stores only null or a `&'static T`, and its release pairs with this.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    #[inline]
    pub fn set(&self, target: Option<&'static T>) {
        let pointer = target.map_or(std::ptr::null(), std::ptr::from_ref);
        self.0.store(pointer.cast_mut(), Ordering::Release);
    }
}

/// An array that grows without moving: each page is twice as long as the one before.
pub struct PagedArray<T: 'static>([OnceLock<&'static [T]>; PAGES]);

const PAGES: usize = 32;

impl<T: Default> PagedArray<T> {
    pub const fn new() -> Self {
        Self([const { OnceLock::new() }; PAGES])
    }

    /// Indices start at 1.
    #[inline]
    pub fn at(&self, index: u32) -> &'static T {
        let page = (index | 1).ilog2();
        let items = self.0[page as usize].get_or_init(|| leak_defaults(1 << page));
        &items[(index ^ (1 << page)) as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static T> {
        self.0.iter().filter_map(OnceLock::get).copied().flatten()
    }
}

impl<T: Default> Default for PagedArray<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[cold]
fn leak_defaults<T: Default>(count: usize) -> &'static [T] {
    let layout = Layout::array::<T>(count).expect("fewer sites and threads than bytes of memory");
    assert!(layout.size() > 0);
    // SAFETY: the layout is not empty. The block is checked, holds `count` items, is filled before
    // it is shared, and is never freed.
    unsafe {
        let items = System.alloc(layout).cast::<T>();
        if items.is_null() {
            handle_alloc_error(layout);
        }
        (0..count).for_each(|index| items.add(index).write(T::default()));
        std::slice::from_raw_parts(items, count)
    }
}
