//! A small CMake tree with the folders, options and targets of upstream's.

use std::fs;
use std::path::Path;

use tracy_versions::Release;

use crate::client::{client_source, copy_folder};

/// Writes a tree to `root` that configures as `release` does and builds in a second.
///
/// It has the release's real client. `stand-in/cmake/common.cmake` describes the rest.
pub fn write_stand_in_tree(root: &Path, release: &Release) {
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("stand-in"), root);
    copy_folder(&client_source(release), &root.join("public"));
}

/// Makes pkg-config find `module`, with no flags, when it searches `folder`.
pub fn write_pkg_config_file(folder: &Path, module: &str, version: &str) {
    fs::create_dir_all(folder).expect("create a pkg-config folder");
    let text = format!("Name: {module}\nDescription: A stand-in\nVersion: {version}\n");
    fs::write(folder.join(format!("{module}.pc")), text).expect("write a pkg-config file");
}
