//! C and C++ projects, whose Tracy is in their own copy of its headers.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::support::{Ran, release, run, tools};

const HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

fn project() -> TempDir {
    let root = TempDir::with_prefix("native é ").unwrap();
    write(root.path(), "CMakeLists.txt", "project(game)");
    write(root.path(), "src/main.cpp", "");
    root
}

fn write(root: &Path, file: &str, text: &str) {
    fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
    fs::write(root.join(file), text).unwrap();
}

/// Puts a real client's headers in `client`.
fn vendor(root: &Path, client: &str, version: &str) {
    for header in ["common/TracyVersion.hpp", "common/TracyProtocol.hpp"] {
        let text = fs::read_to_string(test_support::client_source(release(version)).join(header));
        write(root, &format!("{client}/{header}"), &text.unwrap());
    }
}

fn which(folder: &Path) -> Ran {
    run(&mut tools(folder, &["which", "capture"]))
}

#[test]
fn the_copy_is_found_wherever_projects_keep_it() {
    let outside = TempDir::new().unwrap();
    vendor(outside.path(), "public", "0.12.2");
    let cache = format!(
        "// Value Computed by CMake\r\nTracy_SOURCE_DIR:STATIC={}\r\n",
        outside.path().display()
    );
    for (client, file, text) in [
        ("third_party/tracy/public", "README", ""),
        ("profiler", "README", ""),
        ("engine/core/support/instrumentation/public", "README", ""),
        (
            ".hidden/profiler/public",
            ".gitmodules",
            "[submodule \"p\"]\n\tpath = .hidden/profiler\n",
        ),
        ("out/build/x64/_deps/tracy-src/public", "out/build/x64/CMakeCache.txt", ""),
        ("", "release/CMakeCache.txt", &cache),
    ] {
        let root = project();
        write(root.path(), file, text);
        if !client.is_empty() {
            vendor(root.path(), client, "0.12.2");
        }
        which(&root.path().join("src")).says("0.12.2 comes from").says("common/TracyVersion.hpp");
        let checked = run(&mut tools(root.path(), &["check", "--format=json"])).exits(0).json();
        assert_eq!(
            (&checked["in_lockstep"], &checked["protocol"]),
            (&true.into(), &74.into()),
            "{client}"
        );
    }
}

#[test]
fn the_version_file_must_agree_and_can_choose_among_copies() {
    let root = project();
    let root = root.path();
    vendor(root, "vendor/tracy/public", "0.12.2");
    let lockstep =
        || run(&mut tools(root, &["doctor", "--format=json"])).json()["checks"][0]["ok"] == true;
    assert!(lockstep());
    write(root, ".tracy-version", "0.15.0 # ours\n");
    assert!(!lockstep());
    which(root).says("cannot talk to a program built with Tracy 0.12.2");
    run(&mut tools(root, &["check"])).exits(1).says("write 0.12.2");
    run(&mut tools(root, &["check", "--fix"])).exits(0).says("in lockstep");
    assert_eq!(fs::read_to_string(root.join(".tracy-version")).unwrap(), "0.12.2 # ours\n");

    vendor(root, "build/_deps/tracy-src/public", "0.13.1");
    which(root).says("0.12.2 comes from `.tracy-version`");
    run(&mut tools(root, &["check"])).exits(0).says("warning: the project has copies of Tracy");
    fs::remove_file(root.join(".tracy-version")).unwrap();
    which(root)
        .says("Tracy 0.13.1 (protocol 76) comes from")
        .says("Tracy 0.12.2 (protocol 74) comes from");
    let checked = run(&mut tools(root, &["check", "--format=json"])).exits(1).json();
    assert_eq!(checked["errors"][0]["code"], "several-copies");
}

#[test]
fn only_the_projects_own_copies_count() {
    let repository = TempDir::new().unwrap();
    let root = repository.path();
    for file in [".git/HEAD", "first/CMakeLists.txt", "second/CMakeLists.txt"] {
        write(root, file, "");
    }
    write(
        root,
        "rust/Cargo.toml",
        "[package]\nname = 'rust'\nedition = '2024'\n[lib]\npath = 'lib.rs'",
    );
    vendor(root, "first/engine/third_party/tracy/public", "0.12.2");
    which(&root.join("first")).says("0.12.2 comes from");
    for other in ["second", "rust"] {
        which(&root.join(other)).says("comes from the default");
    }

    vendor(root, "first/build/_deps/tracy-src/public", "0.13.1");
    run(&mut tools(&root.join("first"), &["check"])).exits(1).says("different protocols");
    let empty = TempDir::new().unwrap();
    run(&mut tools(empty.path(), &["check"])).exits(1).says("there is no project here");
}

#[test]
fn a_build_folder_outside_the_tree_goes_by_its_project() {
    let root = project();
    vendor(root.path(), "tracy/public", "0.12.2");
    let build = TempDir::new().unwrap();
    let sources = root.path().display();
    let cache = format!(
        "CMAKE_HOME_DIRECTORY:INTERNAL={sources}\nTracy_SOURCE_DIR:STATIC={sources}/tracy\n"
    );
    write(build.path(), "CMakeCache.txt", &cache);
    which(build.path()).says("0.12.2 comes from");
    write(root.path(), ".tracy-version", "0.14.0");
    which(build.path()).says("cannot talk to");
    run(&mut tools(build.path(), &["check"])).exits(1);
}

#[test]
fn a_commit_between_releases_gets_tools_that_can_be_installed() {
    let root = project();
    write(root.path(), "tracy/common/TracyVersion.hpp", "Major = 0\nMinor = 13\nPatch = 4");
    write(root.path(), "tracy/common/TracyProtocol.hpp", "ProtocolVersion = 82;");
    which(root.path()).says("cargo tracy install 0.14.0");
    write(root.path(), "tracy/common/TracyProtocol.hpp", "ProtocolVersion = 80;");
    which(root.path()).says("no release has the protocol");
}

#[test]
fn without_a_copy_nothing_is_called_in_lockstep() {
    let root = project();
    let ran = run(&mut tools(root.path(), &["check"])).exits(0).says("no copy of Tracy");
    assert!(!ran.stderr.contains("in lockstep"), "{ran:?}");

    // A home folder holds other people's projects.
    vendor(root.path(), "tracy/public", "0.12.2");
    run(tools(root.path(), &["which", "capture"]).env(HOME, root.path()))
        .says("comes from the default");
}

#[test]
fn a_large_tree_is_searched_only_so_far_but_its_usual_places_always() {
    let root = project();
    for number in 0..6000 {
        fs::create_dir_all(root.path().join(format!("assets/{number}"))).unwrap();
    }
    test_support::symlink(root.path(), root.path().join("lib"));
    run(&mut tools(root.path(), &["check"])).exits(0).says("the search ends after 5000 folders");
    vendor(root.path(), "vendor/tracy/public", "0.12.2");
    which(root.path()).says("0.12.2 comes from");
}
