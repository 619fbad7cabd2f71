//! What the text of a path says. It may come from another machine or system, so `std::path` is no help.

/// A path that holds one of these belongs to a standard library, a dependency or the profiler.
const LIBRARY_FOLDERS: [&str; 10] = [
    "/rust/deps/",
    "/lib/rustlib/",
    "/git/checkouts/",
    "/lib/gcc/",
    "/lib/clang/",
    "/include/c++/",
    "/tracy-instrument/src/",
    "/tracy-instrument-cuda/src/",
    "/libbacktrace/",
    "/_deps/",
];
const STANDARD_CRATES: [&str; 4] =
    ["/rustc/", "library/core/src/", "library/std/src/", "library/alloc/src/"];
/// Both libraries and users' own programs are installed under these.
const INSTALL_FOLDERS: [&str; 5] =
    ["/usr/include/", "/usr/local/include/", "/usr/lib", "/nix/store/", "/Program Files"];
const CLIENT_FOLDERS: [&str; 3] = ["client", "common", "tracy"];
/// The client's files that hold code. A user's own may start with `Tracy` too.
const CLIENT_FILES: &str = "Tracy TracyAlign TracyAlloc TracyC TracyCallstack TracyCUDA TracyD3D11 TracyD3D12 \
    TracyDxt1 TracyFastVector TracyKCore TracyLock TracyLua TracyMetal TracyOpenCL TracyOpenGL TracyOverride \
    TracyProfiler TracyQueue TracyRingBuffer TracyRocprof TracyScoped TracySocket TracyString TracyStringHelpers \
    TracySysPower TracySystem TracySysTime TracySysTrace TracyTaggedUserlandAddress TracyThread TracyVulkan \
    TracyWebGPU TracyYield tracy_concurrentqueue tracy_lz4 tracy_rpmalloc tracy_SPSCQueue";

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

/// Whether a file surely is part of a standard library, a dependency or the profiler.
pub fn is_library(path: &str) -> bool {
    LIBRARY_FOLDERS.iter().any(|part| path.contains(part))
        || STANDARD_CRATES.iter().any(|start| path.starts_with(start))
        || in_registry(path).is_some()
}

/// The same, and also a file that only its place or its name suggests to be.
pub fn looks_like_library(path: &str) -> bool {
    is_library(path) || is_installed_header(path) || is_client_file(path)
}

/// For a file of a package that Cargo downloaded, its path from the package's folder on.
pub fn in_registry(path: &str) -> Option<&str> {
    let (_, rest) = path.split_once("/registry/src/")?;
    let in_package = suffixes(rest).next()?;
    let (package, _) = in_package.split_once('/')?;
    let is_version =
        |text: &str| text.starts_with(|c: char| c.is_ascii_digit()) && text.contains('.');
    package.split('-').skip(1).any(is_version).then_some(in_package)
}

fn is_installed_header(path: &str) -> bool {
    INSTALL_FOLDERS.iter().any(|folder| path.contains(folder))
        && (path.to_ascii_lowercase().contains("/include/") || path.contains("/VC/Tools/"))
}

fn is_client_file(path: &str) -> bool {
    let mut parts = path.rsplit('/');
    let stem = parts.next().and_then(|name| name.split('.').next());
    CLIENT_FILES.split(' ').any(|known| stem == Some(known))
        && parts.next().is_none_or(|folder| CLIENT_FOLDERS.contains(&folder))
}

/// Clients write `[unknown]`, `<kernel>` and the like where they have no path.
pub fn is_placeholder(path: &str) -> bool {
    path.is_empty() || path == "???" || path.starts_with(['[', '<', '('])
}

/// What follows each slash, longest first.
pub fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[slash + 1..])
}
