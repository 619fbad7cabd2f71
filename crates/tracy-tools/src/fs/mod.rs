//! Files as several commands need them: paths, text that users typed, atomic writes, traces and their pages.
//!
//! Each function returns a diagnostic that names the file and the fix, so that commands need not add their own.

mod atomic;
pub mod derived;
pub mod executables;
pub mod pages;
mod paths;
mod project;
mod text;
pub mod traces;

pub use atomic::write_atomically;
pub use paths::{create_folder, current_dir, has_extension, relative_path, shell_word, short_path};
pub use project::{CMAKE_CACHE, cmake_source_folder, project_folders, values_in};
pub use text::read_text;
