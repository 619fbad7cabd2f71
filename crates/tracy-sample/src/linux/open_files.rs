//! Our limit of open files. We keep every library of a program open, and may need an event for each of its threads.

use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

fn first_limit() -> Rlimit {
    static FIRST: OnceLock<Rlimit> = OnceLock::new();
    *FIRST.get_or_init(|| getrlimit(Resource::Nofile))
}

pub fn raise_limit() {
    let limit = first_limit();
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

/// For starting the program, which must get the limit that it would have had without us.
pub fn with_first_limit<T>(start: impl FnOnce() -> T) -> T {
    let _ = setrlimit(Resource::Nofile, first_limit());
    let result = start();
    raise_limit();
    result
}
