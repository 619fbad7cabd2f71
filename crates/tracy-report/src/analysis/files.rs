//! Which paths name the same file, which files are the user's, and where their text is.
//!
//! A zone has its path as the compiler was given it, often relative, while debug information has the
//! absolute one.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::{LocalSource, SourceRoots};

use super::paths::{
    in_registry, is_absolute, is_library, is_placeholder, looks_like_library, normalized, suffixes,
};
use crate::model::{File, Options};
use crate::source::Source;

const NEWER_SOURCE_NOTE: &str = "The trace does not hold this file, and the copy shown is newer than \
    the program, so lines may have moved.";
const MISSING_SOURCE_NOTE: &str =
    "The source is neither in the trace nor in the project. Give its folder with `--source-root`.";

pub struct Files {
    pub files: Vec<File>,
    by_name: FxHashMap<String, usize>,
    /// The relative paths that zones are declared in, by the absolute path of the same file.
    aliases: FxHashMap<String, String>,
    declared: FxHashSet<String>,
    /// Folders that the project is known to have been in, shortest first, each ending in a slash.
    project_folders: Vec<String>,
    /// By name.
    embedded: FxHashMap<String, Vec<u8>>,
    roots: SourceRoots,
    built: Option<SystemTime>,
}

/// Whose code a path is.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    ThirdParty,
    Unknown,
    User,
}

/// The contents of the files that the trace holds, by normalized path.
type Embedded = FxHashMap<String, Vec<u8>>;

/// Where the project was when the program was built.
struct ProjectLayout {
    /// Each ends in a slash.
    folders: BTreeSet<String>,
    aliases: FxHashMap<String, String>,
}

impl ProjectLayout {
    fn from_source_roots(roots: &[PathBuf]) -> Self {
        let folder =
            |root: &PathBuf| Some(normalized(dunce::canonicalize(root).ok()?.to_str()?) + "/");
        Self { folders: roots.iter().filter_map(folder).collect(), aliases: FxHashMap::default() }
    }

    /// Those of `paths` that are absolute and may be the project's, shortest first.
    fn candidates(&self, mut paths: Vec<String>) -> Vec<String> {
        let is_inside = |path: &str| self.folders.iter().any(|folder| path.starts_with(folder));
        paths.retain(|path| is_absolute(path) && (!looks_like_library(path) || is_inside(path)));
        paths.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        paths.dedup();
        paths
    }

    /// Matches each relative path in `declared` with the first candidate that ends in it. What comes before
    /// that ending is a folder of the project.
    fn match_paths(
        &mut self,
        declared: &FxHashSet<String>,
        candidates: Vec<String>,
        embedded: &Embedded,
    ) {
        let mut unmatched: FxHashMap<&str, &String> = declared
            .iter()
            .filter(|path| !is_absolute(path))
            .map(|path| (path.trim_start_matches("../"), path))
            .collect();
        for absolute in candidates {
            let has_other_content = |relative: &String| {
                let both = embedded.get(relative).zip(embedded.get(&absolute));
                both.is_some_and(|(one, other)| one != other)
            };
            let suffix = suffixes(&absolute).find(|suffix| {
                unmatched.get(suffix).is_some_and(|relative| !has_other_content(relative))
            });
            if let Some(suffix) = suffix
                && let Some(relative) = unmatched.remove(suffix)
            {
                self.folders.insert(absolute[..absolute.len() - suffix.len()].into());
                self.aliases.insert(absolute, relative.clone());
            }
        }
    }
}

/// The latest time at which the program can have been built. The date is rounded down, and 0 when unknown.
fn build_time(executable_date: u64) -> Option<SystemTime> {
    if executable_date == 0 {
        return None;
    }
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(executable_date.saturating_add(1)))
}

impl Files {
    /// `declared` has the zones' paths, and `sources` the files that the trace holds.
    pub fn new<'a>(
        declared: impl Iterator<Item = &'a str>,
        in_stacks: Vec<String>,
        sources: Vec<(String, Vec<u8>)>,
        options: &Options,
        executable_date: u64,
    ) -> Self {
        let declared: FxHashSet<String> = declared.map(normalized).collect();
        let embedded: Embedded =
            sources.into_iter().map(|(path, content)| (normalized(&path), content)).collect();

        let mut layout = ProjectLayout::from_source_roots(&options.source_roots);
        let paths = in_stacks.iter().map(|path| normalized(path)).chain(embedded.keys().cloned());
        let candidates = layout.candidates(paths.collect());
        layout.match_paths(&declared, candidates, &embedded);
        let mut project_folders: Vec<String> =
            layout.folders.into_iter().filter(|folder| folder != "/").collect();
        project_folders.sort_by_key(String::len);

        let mut files = Self {
            files: Vec::new(),
            by_name: FxHashMap::default(),
            aliases: layout.aliases,
            declared: FxHashSet::default(),
            project_folders,
            embedded: FxHashMap::default(),
            roots: SourceRoots::new(&options.source_roots),
            built: build_time(executable_date),
        };
        files.declared = declared.iter().map(|path| files.name_of(path)).collect();
        files.embedded =
            embedded.into_iter().map(|(path, content)| (files.name_of(&path), content)).collect();
        files
    }

    /// One name for all paths of a file: relative to the project where that is known.
    fn name_of(&self, path: &str) -> String {
        let path = normalized(path);
        let within_project = || {
            self.project_folders
                .iter()
                .find_map(|folder| path.strip_prefix(folder))
                .map(String::from)
        };
        self.aliases.get(&path).cloned().or_else(within_project).unwrap_or(path)
    }

    pub fn owner(&self, path: &str) -> Owner {
        let name = self.name_of(path);
        if is_placeholder(path) || is_library(&name) {
            Owner::ThirdParty
        } else if self.declared.contains(&name) {
            Owner::User
        } else if looks_like_library(&name) {
            Owner::ThirdParty
        } else if !is_absolute(&name) || self.embedded.contains_key(&name) {
            Owner::User
        } else {
            Owner::Unknown
        }
    }

    /// Whether more than a relative path shows a file to be the user's: it has zones, or lies in the project.
    pub fn is_in_project(&self, path: &str) -> bool {
        let name = self.name_of(path);
        let was_shortened = is_absolute(&normalized(path)) && !is_absolute(&name);
        self.owner(path) == Owner::User && (was_shortened || self.declared.contains(&name))
    }

    /// The path as reports show it. A dependency's is long, and starts with someone's home folder.
    pub fn shown_path(&self, path: &str) -> String {
        let name = self.name_of(path);
        in_registry(&name).unwrap_or(&name).into()
    }

    /// The names of the files that the trace holds, and that no one has asked for yet.
    pub fn embedded_names(&self) -> impl Iterator<Item = &str> {
        self.embedded.keys().map(String::as_str)
    }

    /// A file's text, without making it one of `files`.
    pub fn peek(&self, name: &str) -> Option<Source> {
        match self.embedded.get(name) {
            Some(content) => Some(Source::new(name, content)),
            None => Some(Source::new(name, &self.roots.read(name)?.content)),
        }
    }

    /// The file's position in `files`. Its source is loaded on first use.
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
        let mut file = File { path: self.shown_path(path), ..File::default() };
        let content = self.embedded.remove(name).or_else(|| {
            let local = self.read_from_roots(path, name)?;
            if self.built.is_some_and(|built| local.modified > built) {
                file.notes.push(NEWER_SOURCE_NOTE.into());
            }
            Some(local.content)
        });
        file.source = content.map(|content| Source::new(name, &content));
        match &file.source {
            Some(source) => file.notes.extend_from_slice(source.notes()),
            None => file.notes.push(MISSING_SOURCE_NOTE.into()),
        }
        file
    }

    fn read_from_roots(&self, path: &str, name: &str) -> Option<LocalSource> {
        // The checkout may be elsewhere than where it was built.
        let moved = suffixes(name).filter(|_| is_absolute(name) && !looks_like_library(name));
        [path, name].into_iter().chain(moved).find_map(|path| self.roots.read(path))
    }
}

#[test]
fn paths_of_one_file_are_merged_and_other_files_with_its_name_are_not() {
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
            == [Owner::User, Owner::User, Owner::ThirdParty, Owner::Unknown]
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
