//! Locks that show their waits and holds in the trace. They are used like those of [`std::sync`].
//!
//! ```
//! use tracy_instrument::sync::Mutex;
//!
//! static QUEUE: Mutex<Vec<u32>> = Mutex::named("queue", Vec::new());
//! QUEUE.lock().unwrap().push(7);
//! ```
//!
//! Tracy follows up to 64 threads for each lock.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::{self, LockResult, PoisonError, TryLockError, TryLockResult, WaitTimeoutResult};
use std::time::Duration;

use crate::client::locks::{Access, HeldLock, LockTracker};

macro_rules! lock {
    ($lock:ident) => {
        #[doc = concat!("A [`std::sync::", stringify!($lock), "`] that shows in the trace.")]
        pub struct $lock<T: ?Sized> {
            tracker: LockTracker,
            inner: sync::$lock<T>,
        }

        impl<T> $lock<T> {
            /// Makes a lock that the trace knows by the line of this call.
            #[track_caller]
            pub const fn new(value: T) -> Self {
                Self {
                    tracker: LockTracker::new(None, Location::caller()),
                    inner: sync::$lock::new(value),
                }
            }

            /// Makes a lock with a name.
            #[track_caller]
            pub const fn named(name: &'static str, value: T) -> Self {
                let tracker = LockTracker::new(Some(name), Location::caller());
                Self { tracker, inner: sync::$lock::new(value) }
            }

            /// Consumes the lock and returns its value.
            pub fn into_inner(self) -> LockResult<T> {
                self.inner.into_inner()
            }
        }

        impl<T: ?Sized> $lock<T> {
            /// Borrows the value without locking.
            pub fn get_mut(&mut self) -> LockResult<&mut T> {
                self.inner.get_mut()
            }

            /// Whether a thread panicked while it could change the value.
            pub fn is_poisoned(&self) -> bool {
                self.inner.is_poisoned()
            }

            /// Clears the poisoned state after such a panic.
            pub fn clear_poison(&self) {
                self.inner.clear_poison();
            }
        }

        impl<T: Default> Default for $lock<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $lock<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: ?Sized + fmt::Debug> fmt::Debug for $lock<T> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.inner.fmt(formatter)
            }
        }
    };
}

macro_rules! access {
    ($lock:ident, $access:ident, $guard:ident, $take:ident, $try_take:ident, $what:literal) => {
        impl<T: ?Sized> $lock<T> {
            #[doc = concat!("Waits for ", $what, ".")]
            pub fn $take(&self) -> LockResult<$guard<'_, T>> {
                let (hold, result) = self.tracker.wait(Access::$access, || self.inner.$take());
                map(result, |inner| $guard { hold, inner })
            }

            #[doc = concat!("Takes ", $what, " if that needs no wait.")]
            pub fn $try_take(&self) -> TryLockResult<$guard<'_, T>> {
                let taken = self.tracker.after_try_lock(Access::$access, self.inner.$try_take());
                let (hold, result) = taken.ok_or(TryLockError::WouldBlock)?;
                Ok(map(result, |inner| $guard { hold, inner })?)
            }
        }

        #[doc = concat!("Holds ", $what, " to a [`", stringify!($lock), "`] until it is dropped.")]
        #[must_use = "the lock is released at once if this is not kept"]
        pub struct $guard<'a, T: ?Sized> {
            #[allow(dead_code, reason = "it reports the release, so it is dropped first")]
            hold: HeldLock<'a>,
            inner: sync::$guard<'a, T>,
        }

        impl<T: ?Sized> Deref for $guard<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                &self.inner
            }
        }

        impl<T: ?Sized + fmt::Debug> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.inner.fmt(formatter)
            }
        }

        impl<T: ?Sized + fmt::Display> fmt::Display for $guard<'_, T> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.inner.fmt(formatter)
            }
        }
    };
}

lock!(Mutex);
lock!(RwLock);
access!(Mutex, Mutex, MutexGuard, lock, try_lock, "exclusive access");
access!(RwLock, Write, RwLockWriteGuard, write, try_write, "exclusive access");
access!(RwLock, Read, RwLockReadGuard, read, try_read, "shared access");

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

impl<T: ?Sized> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

/// A [`std::sync::Condvar`] for this module's [`Mutex`]. The trace shows the mutex as released
/// while a thread sleeps.
#[derive(Debug, Default)]
pub struct Condvar(sync::Condvar);

impl Condvar {
    /// Makes one that nobody waits on.
    pub const fn new() -> Self {
        Self(sync::Condvar::new())
    }

    /// Releases the mutex, sleeps until woken, and takes the mutex again. It may wake by itself.
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let (tracker, inner) = guard.report_release();
        map(self.0.wait(inner), |inner| MutexGuard { hold: tracker.acquired(Access::Mutex), inner })
    }

    /// Waits for as long as `condition` holds.
    pub fn wait_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> LockResult<MutexGuard<'a, T>> {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// Waits like [`wait`](Self::wait), for no longer than about `limit`.
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let (tracker, inner) = guard.report_release();
        map(self.0.wait_timeout(inner, limit), |(inner, timeout)| {
            (MutexGuard { hold: tracker.acquired(Access::Mutex), inner }, timeout)
        })
    }

    /// Wakes one waiting thread.
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    /// Wakes every waiting thread.
    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

impl<'a, T> MutexGuard<'a, T> {
    fn report_release(self) -> (&'a LockTracker, sync::MutexGuard<'a, T>) {
        (self.hold.tracker(), self.inner)
    }
}

fn map<A, B>(result: LockResult<A>, wrap: impl FnOnce(A) -> B) -> LockResult<B> {
    match result {
        Ok(guard) => Ok(wrap(guard)),
        Err(poisoned) => Err(PoisonError::new(wrap(poisoned.into_inner()))),
    }
}
