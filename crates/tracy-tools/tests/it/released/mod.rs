//! What release 0.1.0 promised, held against today's executables.
//!
//! - `files` opens what that release wrote, which is in `tests/fixtures/`.
//! - `interface` and `variables` fail when a released name goes away, and pass when one is added.
//! - `output` has `insta` snapshots of what the commands print. Wording may change: run the tests
//!   with `INSTA_UPDATE=always`, and review the difference.

mod files;
mod interface;
mod output;
mod projects;
mod replay;
mod sandbox;
mod variables;
