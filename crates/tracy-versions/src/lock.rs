//! Finds the Tracy clients in a `Cargo.lock`.
//!
//! The shims do this each time they start, so it is one pass over the lines and no TOML parser.

use std::collections::VecDeque;
use std::ops::Range;

const CLIENT_SYS: &str = "tracy-client-sys";
const CLIENT: &str = "tracy-client";
/// Our library, which works with any client.
pub const LIBRARY_CRATE: &str = "tracy-instrument";

/// Whether it is our library, or one of the crates beside it that name a client.
pub fn is_library_crate(name: &str) -> bool {
    matches!(name.strip_prefix(LIBRARY_CRATE), Some("" | "-cuda" | "-wait-stacks"))
}

/// One `tracy-client-sys` in a lock file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LockedClient<'a> {
    /// The crate's version, which is not Tracy's.
    pub version: &'a str,
    /// Where it comes from, such as `registry+URL` or `git+URL#COMMIT`. A path has no source.
    pub source: Option<&'a str>,
    /// The dependency that brings it in, unless the project names it itself.
    pub through: Option<&'a str>,
    /// Whether nothing but our library asks for it.
    pub is_only_for_library: bool,
}

/// Every `tracy-client-sys` in the text of a lock file of version 2 or later, in the file's order.
///
/// A second copy that our library names only for a feature is no client.
///
/// ```
/// let lock = "[[package]]\nname = \"tracy-client-sys\"\nversion = \"0.31.0\"\n";
/// assert_eq!(tracy_versions::locked_clients(lock)[0].version, "0.31.0");
/// ```
pub fn locked_clients(lock_file: &str) -> Vec<LockedClient<'_>> {
    if !contains(lock_file, CLIENT_SYS) {
        return Vec::new();
    }
    let lock = Lock::scan(lock_file);
    let mut clients = Vec::from_iter(
        lock.packages.iter().enumerate().filter(|(_, package)| package.name == CLIENT_SYS),
    );
    if clients.len() > 1 {
        clients.retain(|(_, client)| !lock.is_named_only_by_library(client));
    }
    (clients.into_iter())
        .map(|(index, package)| LockedClient {
            version: package.version,
            source: package.source,
            through: lock.through(index),
            is_only_for_library: lock.is_only_for_library(package),
        })
        .collect()
}

/// Whether a package from a path, such as a member of the workspace, depends on the crate `name`.
pub fn is_direct_dependency(lock_file: &str, name: &str) -> bool {
    if !contains(lock_file, &format!("\"{name}\"")) {
        return false;
    }
    let lock = Lock::scan(lock_file);
    let named = lock.packages.iter().filter(|package| package.name == name);
    named
        .flat_map(|package| lock.dependents(package))
        .any(|user| lock.packages[user].source.is_none())
}

/// The number of the first line that is a merge's conflict marker. With one, [`locked_clients`] would mix
/// the two sides.
///
/// ```
/// assert_eq!(tracy_versions::conflict_marker_line("version = 4\n<<<<<<< HEAD\n"), Some(2));
/// assert_eq!(tracy_versions::conflict_marker_line("# <<<<<<< HEAD\n"), None);
/// ```
pub fn conflict_marker_line(lock_file: &str) -> Option<usize> {
    const MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];
    // Searching the whole text is far quicker than splitting it into lines.
    if !MARKERS.iter().any(|marker| contains(lock_file, marker)) {
        return None;
    }
    let is_marker = |line: &str| MARKERS.iter().any(|marker| line.trim_start().starts_with(marker));
    lock_file.lines().position(is_marker).map(|index| index + 1)
}

#[derive(Default)]
struct Lock<'a> {
    packages: Vec<Package<'a>>,
    /// Each is `name`, `name version` or `name version (source)`.
    dependencies: Vec<&'a str>,
}

#[derive(Default)]
struct Package<'a> {
    name: &'a str,
    version: &'a str,
    source: Option<&'a str>,
    dependencies: Range<usize>,
}

impl<'a> Lock<'a> {
    fn scan(text: &'a str) -> Self {
        let mut lock = Self::default();
        let mut in_package = false;
        for line in lines(text.trim_start_matches('\u{feff}')).map(str::trim_ascii) {
            if let Some(header) = line.strip_prefix('[') {
                // `[[patch.unused]]` has the same keys, but is not built.
                in_package = header.trim_start_matches(['[', ' ']).starts_with("package");
                if in_package {
                    let dependencies = lock.dependencies.len()..lock.dependencies.len();
                    lock.packages.push(Package { dependencies, ..Package::default() });
                }
                continue;
            }
            let Some(package) = lock.packages.last_mut().filter(|_| in_package) else { continue };
            let mut strings = quoted_strings(line);
            if line.starts_with(['"', '\'']) || line.starts_with("dependencies") {
                lock.dependencies.extend(strings);
                package.dependencies.end = lock.dependencies.len();
            } else if line.starts_with("name") {
                package.name = strings.next().unwrap_or_default();
            } else if line.starts_with("version") {
                package.version = strings.next().unwrap_or_default();
            } else if line.starts_with("source") {
                package.source = strings.next();
            }
        }
        lock
    }

    fn is_named_only_by_library(&self, client: &Package) -> bool {
        let users = self.dependents(client);
        !users.is_empty() && users.iter().all(|&user| is_library_crate(self.packages[user].name))
    }

    fn is_only_for_library(&self, client: &Package) -> bool {
        let users = self.dependents(client);
        let mut users = users.iter().map(|&user| &self.packages[user]).peekable();
        let is_ours = |user: &Package| {
            is_library_crate(user.name)
                || user.name == CLIENT && self.is_named_only_by_library(user)
        };
        users.peek().is_some() && users.all(is_ours)
    }

    /// The outermost published crate between the project and the client, else the innermost local.
    fn through(&self, client: usize) -> Option<&'a str> {
        let chain = self.chain_to(client);
        let between = chain.get(1..chain.len() - 1)?.iter().map(|&index| &self.packages[index]);
        let mut others = between.clone().filter(|package| package.name != CLIENT);
        let published = others.clone().find(|package| package.source.is_some());
        published.or(others.next_back()).or(between.clone().next()).map(|package| package.name)
    }

    /// A shortest chain from a package that nothing depends on, down to `target`.
    fn chain_to(&self, target: usize) -> Vec<usize> {
        let mut seen = vec![false; self.packages.len()];
        let mut pending = VecDeque::from([vec![target]]);
        let mut chain = vec![target];
        while let Some(next) = pending.pop_front() {
            chain = next;
            let dependents = self.dependents(&self.packages[chain[0]]);
            if dependents.is_empty() {
                break;
            }
            for dependent in dependents {
                if !std::mem::replace(&mut seen[dependent], true) {
                    pending.push_back([&[dependent], &chain[..]].concat());
                }
            }
        }
        chain
    }

    fn dependents(&self, wanted: &Package) -> Vec<usize> {
        let is_wanted = |entry: &&str| {
            entry.strip_prefix(wanted.name).is_some_and(|rest| {
                rest.is_empty() || rest.split(' ').take(2).eq(["", wanted.version])
            })
        };
        (0..self.packages.len())
            .filter(|&index| {
                self.dependencies[self.packages[index].dependencies.clone()].iter().any(is_wanted)
            })
            .collect()
    }
}

// These two are quicker than the standard library's.

fn contains(text: &str, part: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some()
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
}

/// The strings on a line. Cargo writes none with an escape.
fn quoted_strings(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let start = rest.bytes().position(|byte| matches!(byte, b'"' | b'\'' | b'#'))?;
        let quote = Some(rest.as_bytes()[start]).filter(|&mark| mark != b'#')?;
        let inside = &rest[start + 1..];
        let string = &inside[..memchr::memchr(quote, inside.as_bytes())?];
        rest = &inside[string.len() + 1..];
        Some(string)
    })
}
