//! The client's view of one lock.

use std::ffi::c_void;
use std::panic::Location as Caller;
use std::sync::{LockResult, OnceLock, TryLockError, TryLockResult};

use super::call;

/// What kind of lock it is, and how it is taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Mutex,
    Write,
    Read,
}

/// Announces its lock on first use, so that the lock can be a `static`.
pub struct LockTracker {
    #[cfg(feature = "tracy-remote")]
    name: Option<&'static str>,
    #[cfg(feature = "tracy-remote")]
    created_at: &'static Caller<'static>,
    #[cfg(feature = "tracy-remote")]
    handle: OnceLock<Handle>,
}

/// A lock that the trace shows as held. Drop it before the real guard, or the next holder could
/// be reported first.
pub struct HeldLock<'a> {
    tracker: &'a LockTracker,
    access: Access,
}

impl LockTracker {
    #[inline]
    pub const fn new(name: Option<&'static str>, created_at: &'static Caller<'static>) -> Self {
        Self {
            #[cfg(feature = "tracy-remote")]
            name,
            #[cfg(feature = "tracy-remote")]
            created_at,
            #[cfg(feature = "tracy-remote")]
            handle: OnceLock::new(),
        }
    }

    /// Reports the wait for `lock`, and the hold that follows.
    #[inline]
    pub fn wait<G>(
        &self,
        access: Access,
        lock: impl FnOnce() -> LockResult<G>,
    ) -> (HeldLock<'_>, LockResult<G>) {
        let is_reported = self.before_lock(access);
        let guard = lock();
        if is_reported {
            self.after_lock(access);
        }
        (HeldLock { tracker: self, access }, guard)
    }

    #[cfg_attr(not(feature = "tracy-remote"), inline)]
    fn before_lock(&self, access: Access) -> bool {
        let handle = self.handle(access);
        let reported: i32 = match access {
            Access::Mutex => call!(___tracy_before_lock_lockable_ctx(handle.cast())),
            Access::Write => call!(___tracy_before_lock_shared_lockable_ctx(handle.cast())),
            Access::Read => call!(___tracy_before_lock_shared_shared_lockable_ctx(handle.cast())),
        };
        reported != 0
    }

    #[cfg_attr(not(feature = "tracy-remote"), inline)]
    fn after_lock(&self, access: Access) {
        let handle = self.handle(access);
        match access {
            Access::Mutex => call!(___tracy_after_lock_lockable_ctx(handle.cast())),
            Access::Write => call!(___tracy_after_lock_shared_lockable_ctx(handle.cast())),
            Access::Read => call!(___tracy_after_lock_shared_shared_lockable_ctx(handle.cast())),
        }
    }

    /// Reports a hold, if `attempt` got the lock.
    #[inline]
    pub fn after_try_lock<G>(
        &self,
        access: Access,
        attempt: TryLockResult<G>,
    ) -> Option<(HeldLock<'_>, LockResult<G>)> {
        let guard = match attempt {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Err(poisoned),
            Err(TryLockError::WouldBlock) => return None,
        };
        Some((self.acquired(access), guard))
    }

    /// Reports a hold that followed no wait.
    #[cfg_attr(not(feature = "tracy-remote"), inline)]
    pub fn acquired(&self, access: Access) -> HeldLock<'_> {
        let handle = self.handle(access);
        let () = match access {
            Access::Mutex => call!(___tracy_after_try_lock_lockable_ctx(handle.cast(), 1)),
            Access::Write => call!(___tracy_after_try_lock_shared_lockable_ctx(handle.cast(), 1)),
            // The client's own call for this reports an exclusive hold.
            Access::Read => return self.wait(access, || Ok(())).0,
        };
        HeldLock { tracker: self, access }
    }

    #[inline]
    fn handle(&self, access: Access) -> *mut c_void {
        #[cfg(feature = "tracy-remote")]
        return self.handle.get_or_init(|| Handle::announce(self, access)).raw;
        #[cfg(not(feature = "tracy-remote"))]
        std::ptr::null_mut()
    }
}

// It is there without a client too, as a destructor changes what constants may do.
impl Drop for LockTracker {
    #[cfg_attr(not(feature = "tracy-remote"), inline)]
    fn drop(&mut self) {
        #[cfg(feature = "tracy-remote")]
        match self.handle.take() {
            Some(Handle { raw, shared: true }) => {
                call!(___tracy_terminate_shared_lockable_ctx(raw.cast()))
            }
            Some(Handle { raw, .. }) => call!(___tracy_terminate_lockable_ctx(raw.cast())),
            None => {}
        }
    }
}

impl<'a> HeldLock<'a> {
    pub fn tracker(&self) -> &'a LockTracker {
        self.tracker
    }
}

impl Drop for HeldLock<'_> {
    #[cfg_attr(not(feature = "tracy-remote"), inline)]
    fn drop(&mut self) {
        let handle = self.tracker.handle(self.access);
        match self.access {
            Access::Mutex => call!(___tracy_before_unlock_lockable_ctx(handle.cast())),
            Access::Write => call!(___tracy_before_unlock_shared_lockable_ctx(handle.cast())),
            Access::Read => call!(___tracy_before_unlock_shared_shared_lockable_ctx(handle.cast())),
        }
    }
}

struct Handle {
    raw: *mut c_void,
    shared: bool,
}

// SAFETY: the client's lock functions may be called from any thread.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

#[cfg(feature = "tracy-remote")]
impl Handle {
    #[cold]
    fn announce(tracker: &LockTracker, access: Access) -> Self {
        use std::collections::BTreeMap;
        use std::sync::Mutex;

        use super::Location;

        // A trace has room for few locations, and a program can make any number of locks.
        static LOCATIONS: Mutex<BTreeMap<(&str, &str, u32), Location>> =
            Mutex::new(BTreeMap::new());
        let shared = access != Access::Mutex;
        let name = tracker.name.unwrap_or(if shared { "RwLock" } else { "Mutex" });
        let file = tracker.created_at.file();
        let line = tracker.created_at.line();
        let _unreported = crate::overhead::Unreported::begin();
        let location = *crate::lock_ignoring_poison(&LOCATIONS)
            .entry((name, file, line))
            .or_insert_with(|| Location::new(None, name, file, line, 0));
        let raw = if shared {
            call!(___tracy_announce_shared_lockable_ctx(location.0)).cast()
        } else {
            call!(___tracy_announce_lockable_ctx(location.0)).cast()
        };
        Self { raw, shared }
    }
}
