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
