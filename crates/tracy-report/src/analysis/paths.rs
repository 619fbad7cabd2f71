//! What the text of a path says. It may come from another machine or system, so `std::path` is no help.

/// A path that holds one of these belongs to a standard library, a dependency or the profiler.
const THIRD_PARTY_FOLDERS: [&str; 14] = [
    "/rustc/",
    "/rust/deps/",
    "/lib/rustlib/",
    "/registry/src/",
    "/git/checkouts/",
    "/usr/include/",
    "/usr/lib/",
    "/usr/local/include/",
    "/include/c++/",
    "/Program Files",
    "/tracy-instrument/src/",
    "/tracy-instrument-cuda/src/",
    "/libbacktrace/",
    "/_deps/",
];
const STANDARD_CRATES: [&str; 3] = ["library/core/", "library/std/", "library/alloc/"];

/// With forward slashes, and without `.` and `..` where they can go.
pub fn normalized(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "." => {}
            "" if !parts.is_empty() => {}
            ".." if parts.last().is_some_and(|&last| last != ".." && !last.is_empty()) => {
                _ = parts.pop()
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

pub fn is_third_party(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_client = name.starts_with("tracy_")
        || (name.starts_with("Tracy") && name.contains(".hpp"))
        || path.contains("/client/Tracy")
        || path.contains("/common/Tracy");
    is_client
        || THIRD_PARTY_FOLDERS.iter().any(|part| path.contains(part))
        || STANDARD_CRATES.iter().any(|start| path.starts_with(start))
}

/// Clients write `[unknown]`, `<kernel>` and the like where they have no path.
pub fn is_placeholder(path: &str) -> bool {
    path.is_empty() || path == "???" || path.starts_with(['[', '<', '('])
}

/// What follows each slash, longest first.
pub fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[slash + 1..])
}
