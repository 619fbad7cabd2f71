//! Files and folders, with errors that name the path.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use tracy_trace::PendingFile;
use walkdir::{DirEntry, WalkDir};

use crate::digest::Digest;
use crate::error::{Action, Error, failed_to};

/// Returns the folder's absolute path, because CMake runs in another folder.
pub(crate) fn create_dir(path: &Path) -> Result<PathBuf, Error> {
    fs::create_dir_all(path).map_err(failed_to(Action::Create, path))?;
    absolute(path)
}

/// An absolute path without `..`, which CMake would drop from the paths that it reports.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf, Error> {
    let mut plain = PathBuf::new();
    for part in path::absolute(path).map_err(failed_to(Action::Find, path))?.components() {
        if part == path::Component::ParentDir {
            // The parent of a link is that of its target.
            plain = plain.canonicalize().unwrap_or(plain);
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    Ok(plain)
}

/// Removes a file or a folder, if there is one.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    let result = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.map_err(failed_to(Action::Remove, path)),
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(failed_to(Action::Read, path))
}

pub(crate) fn digest(path: &Path) -> Result<Digest, Error> {
    Digest::of_file(path).map_err(failed_to(Action::Read, path))
}

/// Makes `path` hold `contents`, atomically. If it does already, its modification time stays.
pub fn write_if_changed(path: &Path, contents: &[u8]) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let write = || {
        fs::create_dir_all(path.with_file_name(""))?;
        let mut file = PendingFile::create(path)?;
        file.write_all(contents)?;
        file.commit()
    };
    write().map_err(failed_to(Action::Write, path))
}

/// Waits for the exclusive lock on a file, which lasts while any process has the result open.
pub(crate) fn lock(path: &Path) -> Result<File, Error> {
    let file = File::create(path).map_err(failed_to(Action::Write, path))?;
    file.lock().map_err(failed_to(Action::Lock, path))?;
    Ok(file)
}

/// The files under `root`, sorted and relative to it, without Git's data and CMake's build folders.
///
/// A link counts as what it leads to. One that leads nowhere, or in a circle, is left out.
pub(crate) fn list_sources(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().min_depth(1);
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_source) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                files.extend(entry.path().strip_prefix(root).map(Path::to_owned));
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                if !path.is_symlink() {
                    return Err(failed_to(Action::Read, &path)(error.into()));
                }
            }
        }
    }
    Ok(files)
}

fn is_source(entry: &DirEntry) -> bool {
    let has = |name| entry.path().join(name).exists();
    let is_build = entry.file_type().is_dir() && has("CMakeCache.txt") && !has("CMakeLists.txt");
    entry.file_name() != ".git" && !is_build
}

/// Copies what [`list_sources`] finds in `from` to the same places in `to`.
pub(crate) fn copy_sources(from: &Path, to: &Path) -> Result<(), Error> {
    create_dir(to)?;
    list_sources(from)?.iter().try_for_each(|file| copy_file(&from.join(file), &to.join(file)))
}

fn copy_file(from: &Path, to: &Path) -> Result<(), Error> {
    create_dir(&to.with_file_name(""))?;
    fs::copy(from, to).map(drop).map_err(failed_to(Action::Write, to))
}

/// Makes the folder `path` unless it exists. `fill` creates it under another name, so that it
/// appears whole or not at all.
pub(crate) fn create_whole<E: From<Error>>(
    path: &Path,
    fill: impl FnOnce(&Path) -> Result<(), E>,
) -> Result<(), E> {
    if path.is_dir() {
        return Ok(());
    }
    let parent = create_dir(&path.with_file_name(""))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // A cache can be shared between stores.
    let _lock = lock(&parent.join(format!("{name}.lock")))?;
    if path.is_dir() {
        return Ok(());
    }
    let prefix = format!("{name}.partial.");
    for left in fs::read_dir(&parent).into_iter().flatten().flatten() {
        if left.file_name().to_string_lossy().starts_with(&prefix) {
            let _ = fs::remove_dir_all(left.path());
        }
    }
    let scratch = tempfile::Builder::new().prefix(&prefix).tempdir_in(&parent);
    let scratch = scratch.map_err(failed_to(Action::WriteTo, &parent))?;
    let draft = scratch.path().join("draft");
    fill(&draft)?;
    Ok(fs::rename(&draft, path).map_err(failed_to(Action::Write, path))?)
}

/// Text as one argument in CMake's language, whatever is in it.
pub(crate) fn cmake_word(text: &str) -> String {
    let backslash = |c| matches!(c, '\\' | '"' | '$').then_some('\\');
    let escaped: String = text.chars().flat_map(|c| backslash(c).into_iter().chain([c])).collect();
    format!("\"{escaped}\"")
}

/// A path with the slashes that CMake and pkg-config expect.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/")
}
