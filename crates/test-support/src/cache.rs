use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Returns the folder `name`, which `fill` completes the first time any process asks for it.
pub(crate) fn once(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let tools = crate::tools_dir();
    let folder = tools.join(name);
    // A marker instead of a rename, because Python environments cannot be moved.
    let marker = folder.join(".complete");
    if marker.exists() {
        return folder;
    }
    fs::create_dir_all(&tools).expect("create the test tools folder");
    let lock = File::create(tools.join(format!("{name}.lock"))).expect("create a lock file");
    lock.lock().expect("lock the test tools folder");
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
pub(crate) fn key(inputs: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Runs a set-up step and returns its standard output.
pub(crate) fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} ended with {}:\n{stderr}", output.status);
    output.stdout
}
