//! Setting a tool up once, however many tests and processes ask for it at the same time.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::paths::tools_dir;

/// Waits until no other test holds the lock `name`, and holds it until the file is dropped.
///
/// Unlike a `Mutex`, it also works when each test is a process of its own, as under nextest.
#[must_use]
pub fn lock(name: &str) -> File {
    fs::create_dir_all(tools_dir()).expect("create the test tools folder");
    let file = File::create(tools_dir().join(format!("{name}.lock"))).expect("create a lock file");
    file.lock().expect("lock a file");
    file
}

/// Returns the folder `name`, which `fill` completes the first time any process asks for it.
pub(crate) fn once(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let folder = tools_dir().join(name);
    // A marker instead of a rename, because Python environments cannot be moved.
    let marker = folder.join(".complete");
    if marker.exists() {
        return folder;
    }
    let _lock = lock(name);
    if !marker.exists() {
        if folder.exists() {
            fs::remove_dir_all(&folder).expect("remove an unfinished set-up");
        }
        fs::create_dir(&folder).expect("create a test tool's folder");
        fill(&folder);
        File::create(marker).expect("mark a set-up as complete");
    }
    folder
}

/// A short name for a set of inputs.
pub(crate) fn hash(inputs: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Runs a set-up step, which must succeed, and returns its standard output.
pub(crate) fn run_step(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} ended with {}:\n{stderr}", output.status);
    output.stdout
}
