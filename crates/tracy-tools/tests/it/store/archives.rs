//! What is inside an archive or a tree.

use std::io::{self, Read};

use tar::EntryType::{self, Link, Regular, Symlink};

use super::server::{Answer::Complete, Server};
use super::*;
use crate::support::Ran;

fn install(user: &User, name: &str, archive: &[u8]) -> Ran {
    run(&mut user.install(&Server::new(name, archive, &[Complete]).url, archive))
}

/// Written by hand, because `tar` refuses to make such entries.
fn header(kind: EntryType, name: &str, target: &str, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header
}

#[test]
fn archives_stay_in_their_folder() {
    let user = User::new();
    let top = user.path("").display().to_string();
    let absolute = user.path("out").display().to_string();
    for entries in [
        &[(Regular, "../../../../../out", "")][..],
        &[(Regular, &absolute, "")],
        &[(Symlink, "a", &top), (Regular, "a/out", "")],
        &[(Symlink, "a", "../../../../.."), (Regular, "a/out", "")],
        &[(Link, "a", "../../../../../out"), (Regular, "a", "")],
    ] {
        let archive = tar(|builder| {
            for &(kind, name, target) in entries {
                builder.append(&header(kind, name, target, 0), io::empty()).unwrap();
            }
        });
        install(&user, SOURCE, &archive).exits(1).says("outside its folder");
    }
    install(&user, PREBUILT, &zip(&[("../../../../../out", "")]))
        .exits(1)
        .says("outside its folder");
    assert!(!user.path("out").exists());
    assert_eq!(user.contents("0.15.0"), ["cache"]);
}

#[test]
fn archives_cannot_expand_without_bound() {
    let size = 48 << 20;
    let zeros = io::repeat(0).take(size);
    let archive = tar(|builder| builder.append(&header(Regular, "a", "", size), zeros).unwrap());
    install(&User::new(), SOURCE, &archive).exits(1).says("it expands to more than");
    install(&User::new(), PREBUILT, b"no zip")
        .exits(1)
        .says(&format!("cannot unpack `{PREBUILT}`"));
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn only_what_passes_its_check_is_installed() {
    let user = User::new();
    install(&user, PREBUILT, &prebuilt(66))
        .exits(1)
        .says("(protocol 66), which cannot talk to")
        .says(&format!("error: `{PREBUILT}/tracy-capture` is"));
    let tree = user.tree("0.14.0");
    let other_version = tar(|builder| builder.append_dir_all("t", &tree).unwrap());
    install(&user, SOURCE, &other_version).exits(1).says("error: `v0.15.0.tar.gz` is Tracy 0.14.0");
    let broken = zip(&[("tracy-capture", "#!/bin/sh\necho GLIBC_2.38 not found; exit 1")]);
    install(&user, PREBUILT, &broken)
        .exits(1)
        .says("does not run here")
        .says("GLIBC_2.38")
        .says("source archive: cannot get");
    assert_eq!(user.contents("0.15.0"), ["cache"]);
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_link_inside_an_archive_works_and_a_failed_build_keeps_its_log() {
    let user = User::new();
    let tree = user.tree("0.15.0");
    fs::remove_file(tree.join("capture/CMakeLists.txt")).unwrap();
    fs::write(tree.join("real.txt"), "message(FATAL_ERROR \"read through the link\")").unwrap();
    let archive = tar(|builder| {
        builder.append_dir_all("t", &tree).unwrap();
        let link = header(Symlink, "t/capture/CMakeLists.txt", "../real.txt", 0);
        builder.append(&link, io::empty()).unwrap();
    });
    let log = user.path("store/v1/0.15.0/cache/tracy-capture.log");
    install(&user, SOURCE, &archive)
        .exits(1)
        .says("read through the link")
        .says(&format!("(log: {})", log.display()))
        .says(&format!("is in `{}`", log.display()));
    assert!(log.is_file() && user.list().is_empty());
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_local_tree_is_built_for_the_desktop_in_use() {
    let user = User::new();
    user.tree("0.11.1");
    let install = |tools| user.build(tools);
    user.has_libraries(&["x11", "xrandr", "glfw3", "dbus-1"]);

    // The missing library costs only the GUI.
    let ran = run(install("csvexport,profiler").env("DISPLAY", ":9").arg("--wayland")).exits(1);
    let (before_compiling, _) = ran.stderr.split_once("Building").unwrap();
    assert!(before_compiling.contains("`tracy-profiler` cannot be built without Wayland"));
    assert_eq!(user.installed(), ["0.11.1 tracy-csvexport"]);
    run(install("profiler").env("DISPLAY", ":9").args(["--cmake-arg", "-DMINE=1"])).exits(0);
    let options = user.list()[1]["build_options"].to_string();
    assert!(options.contains("-DLEGACY=ON") && options.contains("-DMINE=1"), "{options}");

    run(install("capture").arg("0.15.0")).exits(1).says("is Tracy 0.11.1, but 0.15.0 is needed");
    run(&mut install("merge")).exits(1).says("Tracy 0.11.1 has no `tracy-merge`");
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_digest_admits_all_tools_of_a_release_newer_than_the_catalog() {
    let user = User::new();
    let real = capture(83);
    let script = |tool: tracy_install::Tool| match tool.short_name() {
        "capture" => format!("#!/bin/sh\nexec '{}' \"$@\"", real.display()),
        _ => format!("#!/bin/sh\necho {tool} 9.0.0; echo Usage:"),
    };
    let scripts: Vec<_> = tracy_install::Tool::ALL.iter().map(|&t| (t.name(), script(t))).collect();
    let archive = zip(&scripts.iter().map(|(name, text)| (*name, &**text)).collect::<Vec<_>>());
    let server = Server::new(&prebuilt_of("9.0.0"), &archive, &[Complete]);
    let mut install = user.online(&server.url, &["install", "--tools", "all"]);
    run(install.env("TRACY_TOOLS_VERSION", "9.0.0")).exits(1).says("9.0.0 is not in the catalog");
    run(install.args(["--sha256", &digest(&archive)])).exits(0);
    assert_eq!(user.installed().len(), 8);
}
