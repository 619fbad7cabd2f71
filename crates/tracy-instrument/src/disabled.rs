//! The back end without the `tracy` feature: only signatures, for the compiler to check against.

use std::fmt::Arguments;
use std::marker::PhantomData;

#[doc(hidden)]
#[macro_export]
macro_rules! __zone_site {
    ($($name:expr)?) => {
        $crate::__private::Site
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __series {
    ($name:expr) => {
        $name
    };
}

pub struct Site;

/// Like a real zone, it is neither `Send` nor `Sync`.
pub struct Zone(PhantomData<*mut ()>);

impl Zone {
    #[inline(always)]
    pub fn begin(_: Site) -> Self {
        Self(PhantomData)
    }
}

pub fn frame_mark() {}

pub fn named_frame_mark(_: &str) {}

pub fn plot(_: &str, _: f64) {}

pub fn message(_: Arguments<'_>) {}

pub fn set_thread_name(_: Arguments<'_>) {}
