use std::sync::{Mutex, MutexGuard, PoisonError};

/// Our locks guard nothing that a panic could leave half changed.
pub fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
