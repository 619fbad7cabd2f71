//! Where the workspace and the tests' tools are.

use std::path::{Path, PathBuf};

/// The root folder of this workspace.
pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in `crates/`")
}

/// The folder that holds the tools. Tests may keep caches of their own in it.
pub fn tools_dir() -> PathBuf {
    let target = std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    workspace_root().join(target).join("test-tools")
}

/// Makes a symbolic link. Windows allows that only to an administrator, or in developer mode.
#[track_caller]
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) {
    #[cfg(unix)]
    let outcome = std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    let outcome = if link.as_ref().with_file_name("").join(&target).is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    };
    outcome.expect("create a symbolic link");
}
