//! The CMake package `Tracy`. It finds its files from its own place, so the prefix can be moved.

use tracy_versions::Version;

use super::layout::{SYSTEM_LIBRARIES, shared_name, static_name};
use crate::files::cmake_word;

/// Each file's path under the prefix, and its text.
pub(super) fn package_files(version: Version, defines: &[String]) -> [(String, String); 2] {
    let defines: Vec<_> = defines.iter().map(|define| list_item(define)).collect();
    let config = include_str!("TracyConfig.cmake")
        .replace("@STATIC@", &static_name())
        .replace("@SHARED@", &shared_name().unwrap_or_default())
        .replace("@SYSTEM_LIBRARIES@", &SYSTEM_LIBRARIES.join(";"))
        .replace("@DEFINES@", &cmake_word(&defines.join(";")));
    let version_check = include_str!("TracyConfigVersion.cmake")
        .replace("@VERSION@", &version.to_string())
        .replace("@SERIES@", &format!("{}.{}", version.major, version.minor));
    [
        ("lib/cmake/Tracy/TracyConfig.cmake".into(), config),
        ("lib/cmake/Tracy/TracyConfigVersion.cmake".into(), version_check),
    ]
}

/// Keeps a define from being read as a list or as a generator expression.
fn list_item(define: &str) -> String {
    define.replace("$<", "$<1:$><").replace(';', "\\;")
}
