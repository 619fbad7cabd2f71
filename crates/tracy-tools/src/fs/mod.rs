//! Files as several commands need them: paths, text that users typed, atomic writes, and traces.

mod atomic;
mod paths;
mod text;
pub mod traces;

pub use atomic::write_atomically;
pub use paths::{current_dir, project_folders, relative_path, short_path};
pub use text::read_text;
