//! The result of one of `doctor`'s checks.

/// `Ok` says what was seen, and `Err` what is wrong and how to fix it.
pub type Answer = Result<String, String>;
