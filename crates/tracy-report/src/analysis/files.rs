//! Which paths name the same file, which files are the user's, and where their text is.
//!
//! A zone has its path as the compiler was given it, often relative, while debug information has the
//! absolute one.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::SourceRoots;

use crate::model::{File, Options};
use crate::source::Source;

/// A path that holds one of these belongs to a standard library, a dependency or the profiler.
const FOREIGN: [&str; 14] = [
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

pub struct Files {
    pub files: Vec<File>,
    by_name: FxHashMap<String, usize>,
    /// The relative paths that zones are declared in, by the absolute path of the same file.
    aliases: FxHashMap<String, String>,
    declared: FxHashSet<String>,
    /// Folders that the project is known to have been in, shortest first, each ending in a slash.
    homes: Vec<String>,
    /// By name.
    embedded: FxHashMap<String, Vec<u8>>,
    roots: SourceRoots,
    built: Option<SystemTime>,
}

/// How sure it is that a path is the user's own code.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Owner {
    Others,
    Unknown,
    User,
}

/// With forward slashes, and without `.` and `..` where they can go.
fn normalized(path: &str) -> String {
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

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

fn is_foreign(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_client = name.starts_with("tracy_")
        || (name.starts_with("Tracy") && name.contains(".hpp"))
        || path.contains("/client/Tracy")
        || path.contains("/common/Tracy");
    is_client
        || FOREIGN.iter().any(|part| path.contains(part))
        || STANDARD_CRATES.iter().any(|start| path.starts_with(start))
}

/// Clients write `[unknown]`, `<kernel>` and the like where they have no path.
pub fn is_placeholder(path: &str) -> bool {
    path.is_empty() || path == "???" || path.starts_with(['[', '<', '('])
}

/// What follows each slash, longest first.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[slash + 1..])
}

impl Files {
    pub fn new<'a>(
        declared: impl Iterator<Item = &'a str>,
        in_stacks: Vec<String>,
        sources: Vec<(String, Vec<u8>)>,
        options: &Options,
        executable_date: u64,
    ) -> Self {
        let declared: FxHashSet<String> = declared.map(normalized).collect();
        let sources: FxHashMap<String, Vec<u8>> =
            sources.into_iter().map(|(path, content)| (normalized(&path), content)).collect();
        let roots = options
            .source_roots
            .iter()
            .filter_map(|root| Some(normalized(root.canonicalize().ok()?.to_str()?) + "/"));
        let mut homes: BTreeSet<String> = roots.collect();

        let mut absolutes: Vec<String> =
            in_stacks.iter().map(|path| normalized(path)).chain(sources.keys().cloned()).collect();
        absolutes.retain(|path| {
            is_absolute(path)
                && (!is_foreign(path) || homes.iter().any(|home| path.starts_with(home)))
        });
        absolutes.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        absolutes.dedup();
        let mut unmatched: FxHashMap<&str, &String> = declared
            .iter()
            .filter(|path| !is_absolute(path))
            .map(|path| (path.trim_start_matches("../"), path))
            .collect();
        let mut aliases = FxHashMap::default();
        for absolute in absolutes {
            let differs = |relative: &String| {
                sources
                    .get(relative)
                    .zip(sources.get(&absolute))
                    .is_some_and(|(one, other)| one != other)
            };
            let suffix = suffixes(&absolute)
                .find(|suffix| unmatched.get(suffix).is_some_and(|relative| !differs(relative)));
            if let Some((suffix, relative)) =
                suffix.and_then(|suffix| unmatched.remove_entry(suffix))
            {
                homes.insert(absolute[..absolute.len() - suffix.len()].into());
                aliases.insert(absolute, relative.clone());
            }
        }
        let mut homes: Vec<String> = homes.into_iter().filter(|home| home != "/").collect();
        homes.sort_by_key(String::len);

        // The date is rounded down to a second, and 0 when unknown.
        let built = SystemTime::UNIX_EPOCH
            .checked_add(Duration::from_secs(executable_date.saturating_add(1)))
            .filter(|_| executable_date != 0);
        let (files, by_name, embedded) = Default::default();
        let mut all = Self {
            files,
            by_name,
            aliases,
            declared: FxHashSet::default(),
            homes,
            embedded,
            roots: SourceRoots::new(&options.source_roots),
            built,
        };
        all.declared = declared.iter().map(|path| all.name_of(path)).collect();
        all.embedded =
            sources.into_iter().map(|(path, content)| (all.name_of(&path), content)).collect();
        all
    }

    /// One name for all spellings of a file: relative to the project where that is known.
    fn name_of(&self, path: &str) -> String {
        let path = normalized(path);
        let within_home =
            || self.homes.iter().find_map(|home| path.strip_prefix(home)).map(String::from);
        self.aliases.get(&path).cloned().or_else(within_home).unwrap_or(path)
    }

    pub fn owner(&self, path: &str) -> Owner {
        let name = self.name_of(path);
        if is_placeholder(path) || is_foreign(&name) {
            Owner::Others
        } else if !is_absolute(&name)
            || self.declared.contains(&name)
            || self.embedded.contains_key(&name)
            || self.by_name.contains_key(&name)
        {
            Owner::User
        } else {
            Owner::Unknown
        }
    }

    /// The file's position in `files`. Its source is loaded at first sight.
    pub fn position(&mut self, path: &str) -> usize {
        let name = self.name_of(path);
        if let Some(&position) = self.by_name.get(&name) {
            return position;
        }
        let file = self.load(path, &name);
        self.files.push(file);
        self.by_name.insert(name, self.files.len() - 1);
        self.files.len() - 1
    }

    fn load(&mut self, path: &str, name: &str) -> File {
        // A dependency's path is long, and starts with someone's home folder.
        let in_registry =
            name.split_once("/registry/src/").and_then(|(_, rest)| suffixes(rest).next());
        let mut file = File { path: in_registry.unwrap_or(name).into(), ..File::default() };
        let content = self.embedded.remove(name).or_else(|| {
            // The checkout may be elsewhere than where it was built.
            let moved = suffixes(name).filter(|_| is_absolute(name) && !is_foreign(name));
            let local = [path, name].into_iter().chain(moved).find_map(|path| self.roots.read(path))?;
            if self.built.is_some_and(|built| local.modified > built) {
                file.notes.push("The trace does not hold this file, and the copy shown is newer than the program, so lines may have moved.".into());
            }
            Some(local.content)
        });
        file.source = content.map(|content| Source::new(name, &content));
        match &file.source {
            Some(source) => file.notes.extend_from_slice(source.notes()),
            None => file.notes.push("The source is neither in the trace nor in the project. Give its folder with `--source-root`.".into()),
        }
        file
    }
}

#[test]
fn spellings_of_one_file_meet_and_namesakes_do_not() {
    let in_stacks = [
        "/ws/crates/b/src/lib.rs",
        "/ws/./x/../src/lib.rs",
        "/home/u/.cargo/registry/src/index/dep-1.0.0/src/lib.rs",
        "/elsewhere/a.c",
    ];
    let mut files = Files::new(
        ["src\\lib.rs"].into_iter(),
        in_stacks.map(String::from).into(),
        Vec::new(),
        &Options::default(),
        0,
    );
    assert!(
        in_stacks.map(|path| files.owner(path))
            == [Owner::User, Owner::User, Owner::Others, Owner::Unknown]
    );
    assert_eq!(
        (files.position("src/lib.rs"), in_stacks.map(|path| files.position(path))),
        (0, [1, 0, 2, 3])
    );
    let paths: Vec<_> = files.files.iter().map(|file| &file.path).collect();
    assert_eq!(
        paths,
        ["src/lib.rs", "crates/b/src/lib.rs", "dep-1.0.0/src/lib.rs", "/elsewhere/a.c"]
    );
}
