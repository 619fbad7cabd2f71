//! What the two ways of sampling have in common.

use std::path::Path;
use std::time::Duration;

use super::programs::Programs;

pub trait Source {
    /// Takes what has happened, and returns how long to wait until the next call.
    fn poll(&mut self, programs: &mut Programs) -> Duration;

    /// Takes all that has happened up to this very moment.
    fn catch_up(&mut self, programs: &mut Programs);

    /// Says that this thread has started a child, whose exit status someone else will collect.
    fn started(&mut self, _child: u32, _command: &Path) {}

    /// Lists processes below that child, for a source that is not told of them by the kernel.
    fn follow(&mut self, _processes: &[u32]) {}

    fn sees_kernel(&self) -> bool;
}
