//! The folders of the project that a command runs in.

use std::path::{Path, PathBuf};

use super::text::read_text;

pub const CMAKE_CACHE: &str = "CMakeCache.txt";

/// The current folder, the Cargo packages and workspace around it, and the sources of a CMake build there. A home
/// folder or the file system's root is no project: it contains more than a trace should ever embed.
pub fn project_folders() -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let home = std::env::home_dir().unwrap_or_default();
    here.ancestors()
        .filter(|&folder| folder == here || folder.join("Cargo.toml").is_file())
        .map(PathBuf::from)
        .chain(cmake_source_folder(&here))
        .filter(|folder| folder.parent().is_some() && !home.starts_with(folder))
        .collect()
}

/// The project that the CMake build folder around `start` was configured from.
pub fn cmake_source_folder(start: &Path) -> Option<PathBuf> {
    let cache =
        start.ancestors().map(|folder| folder.join(CMAKE_CACHE)).find(|file| file.is_file())?;
    let folder =
        PathBuf::from(values_in(&cache, |key| key.starts_with("CMAKE_HOME_DIRECTORY:")).pop()?);
    folder.join("CMakeLists.txt").is_file().then_some(folder)
}

/// The values of a file's `KEY=VALUE` lines with the wanted keys.
pub fn values_in(file: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let text = read_text(file).ok().flatten().unwrap_or_default();
    let wanted = text
        .lines()
        .filter_map(|line| line.split_once('='))
        .filter(|(key, _)| is_wanted(key.trim()));
    wanted.map(|(_, value)| value.trim().trim_matches('"').to_owned()).collect()
}
