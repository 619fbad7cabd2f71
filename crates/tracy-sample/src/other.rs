//! What `linux` offers, for systems that cannot be sampled from outside.

use std::io;
use std::process::{Child, Command};

use crate::feed::Feed;
use crate::options::{Method, Options, Refusal, Refusals};

/// Whether this system can be sampled at all.
pub const IS_SUPPORTED: bool = false;

fn unsupported() -> Refusal {
    Refusal {
        cause: "the built-in sampler needs Linux on x86-64 or AArch64".into(),
        fix: "here, build the program with a Tracy client".into(),
    }
}

/// No method works here.
pub fn try_method(_: Method) -> Result<(), Refusal> {
    Err(unsupported())
}

/// There is none here.
pub enum Sampler {}

#[allow(missing_docs, reason = "they are documented for Linux, and none can be called here")]
impl Sampler {
    pub fn new(_: Options) -> Result<Self, Refusals> {
        Err(Refusals(vec![unsupported()]))
    }

    pub fn attach(_: u32, options: Options) -> Result<Self, Refusals> {
        Self::new(options)
    }

    pub fn spawn(&self, _: Command) -> io::Result<Child> {
        match *self {}
    }

    pub fn fallback(&self) -> Option<(&Refusal, u32)> {
        match *self {}
    }

    pub fn follow(&self, _: &[u32]) {}

    pub fn catch_up(&self) {}

    pub fn take_feeds(&self) -> Vec<Feed> {
        match *self {}
    }
}
