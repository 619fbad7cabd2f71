//! A small CMake tree with the folders, options, targets and downloads of upstream's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use tracy_versions::Release;

use crate::cache::{hash, once, run_step};
use crate::client::{client_source, copy_folder};

const LIBRARIES: [&str; 9] = [
    "capstone",
    "freetype",
    "glfw",
    "ImGui",
    "nfd",
    "PackageProject.cmake",
    "PPQSort",
    "tbb",
    "wayland-protocols",
];
const IN_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'%');

/// Writes a tree to `root` that configures as `release` does and builds in a second.
///
/// It has the release's real client. `stand-in/cmake/common.cmake` describes the rest. It downloads
/// from Git repositories in the folder that is returned, so removing that cuts it off.
pub fn write_stand_in_tree(root: &Path, release: &Release) -> PathBuf {
    for folder in ["capture", "cmake", "csvexport", "profiler"] {
        copy_folder(&stand_in().join(folder), &root.join(folder));
    }
    copy_folder(&client_source(release), &root.join("public"));

    let upstream = root.with_added_extension("upstream");
    let _ = fs::remove_dir_all(&upstream);
    copy_folder(&repositories(), &upstream);
    let path = upstream.to_str().expect("a test's folder has a name in UTF-8");
    let url = utf8_percent_encode(path, IN_URL);
    let text = format!("set(UPSTREAM [[file://{path}]])\nset(UPSTREAM_URL [[file://{url}]])\n");
    fs::write(root.join("cmake/upstream.cmake"), text).expect("write a file");
    upstream
}

/// Writes the files of one of the libraries that the tree downloads, unpatched.
pub fn write_stand_in_library(name: &str, folder: &Path) {
    fs::create_dir_all(folder).expect("create a folder");
    fs::write(folder.join(format!("{name}.h")), "").expect("write a file");
    let own_files = stand_in().join("libraries").join(name);
    if own_files.is_dir() {
        copy_folder(&own_files, folder);
    }
}

fn stand_in() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("stand-in")
}

/// A repository with the tag `v1` for each library, and the one single file.
fn repositories() -> PathBuf {
    let files_of =
        |name| fs::read_dir(stand_in().join("libraries").join(name)).into_iter().flatten();
    let mut texts: Vec<_> = (LIBRARIES.into_iter().flat_map(files_of).flatten())
        .map(|file| fs::read(file.path()).expect("read a file"))
        .collect();
    texts.sort();
    once(&format!("stand-in-libraries-{}", hash((LIBRARIES, texts))), |folder| {
        fs::write(folder.join("CPM.cmake"), "# Loaded already.\n").expect("write a file");
        for name in LIBRARIES {
            let repository = folder.join(format!("{name}.git"));
            write_stand_in_library(name, &repository);
            for arguments in ["init --quiet --template=", "add .", "commit --quiet -m 1", "tag v1"]
            {
                let mut git = Command::new("git");
                git.args(["-c", "user.name=test", "-c", "user.email=test@localhost"]);
                git.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
                run_step(git.args(arguments.split(' ')).current_dir(&repository));
            }
        }
    })
}

/// Makes pkg-config find `module`, with no flags, when it searches `folder`.
pub fn write_pkg_config_file(folder: &Path, module: &str, version: &str) {
    fs::create_dir_all(folder).expect("create a pkg-config folder");
    let text = format!("Name: {module}\nDescription: A stand-in\nVersion: {version}\n");
    fs::write(folder.join(format!("{module}.pc")), text).expect("write a pkg-config file");
}
