//! A C or C++ project's own copy of Tracy: a submodule, a vendored folder, or what CMake fetched.
//!
//! The usual places are tried first, which takes a few directory reads. Only then is the rest of the tree
//! searched, level by level and up to a limit, since a shim waits for this.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use tracy_install::{ClientHeaders, Store};

use super::resolved::{Reason, Resolved};
use super::version_file::{VERSION_FILE, VersionFile};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::fs::{CMAKE_CACHE, cmake_source_folder, short_path, values_in};

pub const MAX_FOLDERS: usize = 5_000;
/// Files count too, since one folder can hold a million.
const MAX_ENTRIES: usize = 100_000;

/// Where CMake's FetchContent puts sources, in a build folder.
const FETCHED: &str = "_deps";
const BUILD_FILES: [&str; 10] = [
    "CMakeLists.txt",
    CMAKE_CACHE,
    "meson.build",
    "Makefile",
    "premake5.lua",
    "xmake.lua",
    "SConstruct",
    "MODULE.bazel",
    "build.zig",
    ".gitmodules",
];
const SOURCE_EXTENSIONS: [&str; 6] = ["c", "cc", "cpp", "cxx", "cu", "sln"];
/// Parts of the names of folders that hold libraries or builds.
const USUAL_NAMES: [&str; 13] = [
    "tracy",
    "party",
    "vendor",
    "ext",
    "dep",
    "lib",
    "modules",
    "subprojects",
    "contrib",
    "src",
    "source",
    "build",
    "out",
];

/// The copies of one project.
#[derive(Default)]
pub struct Copies {
    /// Nearest first.
    pub found: Vec<TracyCopy>,
    /// The project's outermost folder, if there is a project.
    pub root: Option<PathBuf>,
    /// Whether the search gave up before it had seen the whole project.
    pub is_cut_short: bool,
}

/// How far to search beyond the usual places.
#[derive(Clone, Copy)]
pub enum Effort {
    UsualPlaces,
    /// Only if neither they nor a `.tracy-version` give a version.
    UntilKnown,
    /// Unless they hold a copy that is part of the sources.
    Thorough,
}

pub struct TracyCopy {
    pub folder: PathBuf,
    pub tracy: Resolved,
}

impl Copies {
    /// Searches the project around `start`. With `inside`, that must be a project below this folder.
    pub fn find(start: &Path, inside: Option<&Path>, effort: Effort) -> Self {
        let folders = project_folders(start, inside);
        let Some(&root) = folders.last() else { return Self::default() };
        let mut search = Search::default();
        for folder in &folders {
            if search.found.is_empty() {
                search.walk(folder, Reach::UsualPlaces);
            }
        }
        let goes_on = match effort {
            Effort::UsualPlaces => false,
            Effort::UntilKnown => search.found.is_empty() && !root.join(VERSION_FILE).exists(),
            // What CMake fetched may be left over from before the project had a copy.
            Effort::Thorough => {
                search.found.iter().all(|copy| copy.folder.iter().any(|name| name == FETCHED))
            }
        };
        // A repository may hold other projects, and a Rust one is not worth the wait.
        let own = folders.iter().copied().rfind(|folder| has_build_file(folder));
        let own = own.or(Some(folders[0]).filter(|folder| !folder.join("Cargo.toml").exists()));
        if let Some(own) = own.filter(|_| goes_on) {
            search = Search { folders: 0, entries: 0, ..search };
            search.walk(own, Reach::Everywhere);
        }
        let is_cut_short = search.is_spent();
        Self { found: search.found, root: Some(root.into()), is_cut_short }
    }

    /// The `.tracy-version` that they must agree with. Without a copy, it is the nearest one up to `top`.
    pub fn version_file(&self, start: &Path, top: Option<&Path>) -> Result<Option<VersionFile>> {
        if self.found.is_empty() {
            return VersionFile::above(start, top);
        }
        let own = VersionFile::above(start, self.root.as_deref())?;
        // A build folder may lie outside its project.
        match cmake_source_folder(start).filter(|_| own.is_none()) {
            Some(sources) => VersionFile::read_in(&sources),
            None => Ok(own),
        }
    }

    /// The copy that decides. Among several protocols, only a requested version can choose.
    pub fn choose(&self, requested: Option<&Resolved>) -> Result<Option<&TracyCopy>> {
        let agrees =
            |copy: &&TracyCopy| requested.is_some_and(|it| it.is_compatible_with(&copy.tracy));
        match (self.found.iter().find(agrees), self.conflict()) {
            (None, Some(conflict)) => Err(conflict),
            (chosen, _) => Ok(chosen.or(self.found.first())),
        }
    }

    /// The error for copies that cannot all talk to the same tools.
    pub fn conflict(&self) -> Option<Diagnostic> {
        let first = &self.found.first()?.tracy;
        self.found.iter().find(|copy| !copy.tracy.is_compatible_with(first))?;
        let origins = self
            .found
            .iter()
            .map(|TracyCopy { tracy, .. }| format!("{} comes from {}", tracy.name(), tracy.reason));
        let error = Diagnostic::error("the project has copies of Tracy with different protocols");
        Some(error.with_code(Code::SeveralCopies).notes(origins).hint(
            "remove the one that is out of date, such as an old build folder, or choose in `.tracy-version`",
        ))
    }
}

impl TracyCopy {
    /// The version whose tools serve it. A commit between two releases has a number that cannot be installed.
    pub fn for_tools(&self) -> Resolved {
        let mut tracy = self.tracy.clone();
        let Some(protocol) = tracy.protocol else { return tracy };
        if tracy.is_catalogued()
            || Store::from_env().is_ok_and(|store| store.versions().contains(&tracy.version))
        {
            return tracy;
        }
        if let Some(release) = tracy_versions::earliest_with_protocol(protocol) {
            let reason = format!("the protocol of {}, which is {}", tracy.reason, tracy.version);
            return Resolved::new(release.version, Reason::Client(reason));
        }
        let message = format!("no release has the protocol of {}, {protocol}", tracy.reason);
        tracy.warnings.push(Diagnostic::warning(message).hint(format!(
            "move the copy to a release, or build its own tools and run `cargo tracy link PATH --as {}`",
            tracy.version
        )));
        tracy
    }
}

/// The folders from `start` upwards that are a project's, nearest first. A home folder is none, and a
/// `.tracy-version` marks the top.
fn project_folders<'a>(start: &'a Path, inside: Option<&Path>) -> Vec<&'a Path> {
    let mut folders = Vec::new();
    let home = std::env::home_dir().unwrap_or_default();
    for folder in start.ancestors() {
        if Some(folder) == inside || folder.parent().is_none() || home.starts_with(folder) {
            break;
        }
        let is_repository = folder.join(".git").exists();
        let is_native = has_build_file(folder) || folder == start && has_sources(folder);
        let is_only_rust = folders.is_empty() && !is_native && folder.join("Cargo.toml").exists();
        if is_repository || is_native || is_only_rust {
            folders.push(folder);
        }
        if is_repository || is_only_rust || folder.join(VERSION_FILE).exists() {
            break;
        }
    }
    folders
}

fn has_build_file(folder: &Path) -> bool {
    BUILD_FILES.iter().any(|name| folder.join(name).is_file())
}

fn has_sources(folder: &Path) -> bool {
    let mut paths = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .take(MAX_FOLDERS)
        .map(|entry| entry.path());
    paths.any(|path| {
        path.extension().is_some_and(|own| SOURCE_EXTENSIONS.iter().any(|it| own == *it))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    UsualPlaces,
    Everywhere,
}

#[derive(Default)]
struct Search {
    found: Vec<TracyCopy>,
    /// Their real paths, as there may be several ways to one.
    real_paths: BTreeSet<PathBuf>,
    folders: usize,
    entries: usize,
}

impl Search {
    fn is_spent(&self) -> bool {
        self.folders >= MAX_FOLDERS || self.entries >= MAX_ENTRIES
    }

    fn walk(&mut self, root: &Path, reach: Reach) {
        for submodule in submodules(root) {
            self.try_folder(&submodule);
        }
        // A CI job may keep it in the project.
        let store = Store::from_env().ok();
        // With each folder, whether to go into it.
        let mut pending = VecDeque::from([(root.to_owned(), true)]);
        while let Some((folder, is_entered)) = pending.pop_front().filter(|_| !self.is_spent()) {
            self.folders += 1;
            if store.as_ref().is_some_and(|store| store.root() == folder)
                || self.try_folder(&folder)
            {
                continue;
            }
            let is_build = folder.join(CMAKE_CACHE).is_file();
            if is_build {
                // It also knows a copy that is outside the project, as in CPM's cache.
                configured_folders(&folder).iter().for_each(|copy| _ = self.try_folder(copy));
            }
            if is_build && folder != root {
                pending.push_front((folder.join(FETCHED), true));
            } else if is_entered {
                self.add_children(&folder, reach, &mut pending);
            }
        }
    }

    fn add_children(
        &mut self,
        folder: &Path,
        reach: Reach,
        pending: &mut VecDeque<(PathBuf, bool)>,
    ) {
        // Cargo's target folder has this mark.
        if folder.join("CACHEDIR.TAG").exists() {
            return;
        }
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut children = Vec::new();
        for entry in entries.take(MAX_ENTRIES.saturating_sub(self.entries)) {
            self.entries += 1;
            if let Some(kind) = entry.file_type().ok().filter(|kind| !kind.is_file()) {
                children.push((entry.file_name(), kind.is_dir()));
            }
        }
        // So that the answer does not depend on the file system.
        children.sort();
        for (name, is_real_folder) in children {
            let lower_case = name.to_string_lossy().to_lowercase();
            if lower_case.starts_with('.') || ["node_modules", "cmakefiles"].contains(&&*lower_case)
            {
                continue;
            }
            let is_usual = USUAL_NAMES.iter().any(|part| lower_case.contains(part));
            let child =
                (folder.join(name), is_real_folder && (is_usual || reach == Reach::Everywhere));
            if lower_case.contains("tracy") || is_usual && reach == Reach::Everywhere {
                pending.push_front(child);
            } else {
                pending.push_back(child);
            }
        }
    }

    /// Whether it is Tracy's repository, or the client's folder alone.
    fn try_folder(&mut self, folder: &Path) -> bool {
        let clients = [folder.join("public"), folder.into()];
        let client =
            clients.iter().find(|client| client.join(ClientHeaders::VERSION_FILE).is_file());
        let Some((client, Ok(headers))) =
            client.map(|client| (client, ClientHeaders::read(client)))
        else {
            return false;
        };
        if self.real_paths.insert(client.canonicalize().unwrap_or_else(|_| client.clone())) {
            let header = client.join(ClientHeaders::VERSION_FILE);
            let reason = Reason::Client(format!("`{}`", short_path(&header)));
            let tracy = Resolved::from_headers(headers, reason);
            self.found.push(TracyCopy { folder: folder.into(), tracy });
        }
        true
    }
}

/// The paths in `.gitmodules`.
fn submodules(root: &Path) -> Vec<PathBuf> {
    values_in(&root.join(".gitmodules"), |key| key == "path")
        .iter()
        .map(|path| root.join(path))
        .collect()
}

/// Where a build folder's project took Tracy from.
fn configured_folders(build: &Path) -> Vec<PathBuf> {
    let is_source = |key: &str| key.to_lowercase().contains("tracy_source_dir:");
    values_in(&build.join(CMAKE_CACHE), is_source)
        .into_iter()
        .map(|path| build.join(path))
        .collect()
}
