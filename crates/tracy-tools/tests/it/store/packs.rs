//! `install --pack` and `install --from`.

use super::server::{Answer::Complete, Server};
use super::*;

const NAME: &str = "tracy-0.14.0-pack.tar.gz";

/// The bytes of a pack for these tools, made where pkg-config finds `modules`. Its maker is gone.
fn pack(version: &str, tools: &str, modules: &[&str]) -> Vec<u8> {
    let maker = User::new();
    let tree = maker.tree(version);
    // One download goes to the build folder, and one package is an archive.
    fs::write(
        maker.path("tree.upstream/tool.tar.gz"),
        tar(|it| it.append_dir_all("a", tree.join("capture")).unwrap()),
    )
    .unwrap();
    let more = "CPMAddPackage(NAME tool URL ${UPSTREAM}/tool.tar.gz DOWNLOAD_ONLY YES)\n\
                file(READ ${tool_SOURCE_DIR}/capture.cpp ignored)\n\
                file(DOWNLOAD ${UPSTREAM_URL}/CPM.cmake ${CMAKE_BINARY_DIR}/data/file EXPECTED_HASH MD5=";
    let md5 = run(Command::new("md5sum").arg(maker.path("tree.upstream/CPM.cmake"))).stdout;
    add_to_capture_project(&tree, &format!("{more}{})\n", &md5[..32]));
    maker.has_libraries(modules);

    let ran = run(maker
        .build(tools)
        .args(["--pack", "out é.tar.gz"])
        .env("TRACY_TOOLS_HOME", "tree/../store"))
    .exits(0);
    let bytes = fs::read(maker.path("out é.tar.gz")).unwrap();
    assert_eq!(ran.stdout, format!("{}  out é.tar.gz\n", digest(&bytes)));
    assert!(maker.list().is_empty());
    bytes
}

/// A pack that is unpacked, changed and packed again.
fn edited(pack: &[u8], edit: impl FnOnce(&Path)) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(pack)).unpack(folder.path()).unwrap();
    let top = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    edit(&top);
    tar(|builder| builder.append_dir_all("pack", &top).unwrap())
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_pack_builds_on_a_machine_with_other_libraries_and_no_network() {
    let wayland = ["wayland-client", "wayland-egl", "wayland-cursor", "egl", "xkbcommon"];
    let modules = [&wayland[..], &["capstone", "freetype2", "dbus-1", "openssl"]].concat();
    let pack = pack("0.14.0", "capture,profiler", &modules);

    let user = User::new();
    user.has_libraries(&["x11", "xrandr", "xinerama", "xcursor", "xi", "dbus-1", "openssl"]);
    fs::write(user.path("p.zip"), &pack).unwrap();
    run(&mut user.online("file:///", &["install", "--from", "p.zip", "--x11"])).exits(0);
    assert_eq!(user.installed(), ["0.14.0 tracy-capture", "0.14.0 tracy-profiler"]);
    let origin = serde_json::json!({"kind": "pack", "archive": "p.zip", "sha256": digest(&pack)});
    assert_eq!(user.list()[0]["origin"], origin);

    edited(&pack, |top| {
        let manifest: Value =
            serde_json::from_slice(&fs::read(top.join("manifest.json")).unwrap()).unwrap();
        assert_eq!(manifest["schema"], 1);
        let header = fs::read(top.join("packages/PPQSort/PPQSort.h")).unwrap();
        assert!(String::from_utf8_lossy(&header).contains("// It is patched."));
        assert_eq!(manifest["files"]["packages/PPQSort/PPQSort.h"], digest(&header));
    });
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_pack_is_checked_and_a_mirror_cannot_vouch_for_one() {
    let pack = pack("0.14.0", "capture", &[]);
    let user = User::new();
    let from = |bytes: &[u8], arguments: &[&str]| {
        fs::write(user.path("p"), bytes).unwrap();
        run(user.tools(&["install", "--from", "p"]).args(arguments)).exits(1)
    };
    let write =
        |file: &str, text: &str| edited(&pack, |top| fs::write(top.join(file), text).unwrap());
    let header = "packages/capstone/capstone.h";
    from(&write(header, "changed"), &[]).says("capstone.h` does not have the digest");
    from(&write("source/extra", ""), &[]).says("`source/extra` is not in its manifest");
    from(&edited(&pack, |top| fs::remove_file(top.join(header)).unwrap()), &[])
        .says("capstone.h` is missing");
    from(&write("manifest.json", r#"{"schema": 2}"#), &[])
        .says("format 2, from a newer tracy-tools");
    from(&write("manifest.json", "{"), &[]).says("its manifest is damaged");
    from(&source_archive(&user.tree("0.14.0")), &[]).says("it has no `manifest.json`");
    from(b"<html>", &[]).says("it is not a whole `.tar.gz` archive");
    from(&pack[..pack.len() / 2], &[]).says("it is damaged or cut short");
    from(&pack, &["0.13.1"]).says("`p` is Tracy 0.14.0, but 0.13.1 is needed");
    from(&pack, &["--sha256", &digest(b"")]).says("has the wrong SHA-256 digest");
    from(&pack, &["--tools", "profiler"]).says("ImGui.git`: `p` does not hold it");
    assert!(user.list().is_empty());

    let server = Server::new(NAME, &pack, &[Complete]);
    let mut install = user.online(&server.url, &["install", "0.14.0", "--tools", "capture"]);
    run(&mut install).exits(1).says("hint: the mirror has a pack, but cannot vouch for it");
    run(install.args(["--sha256", &digest(&pack)])).exits(0);
    assert_eq!(user.list()[0]["origin"]["archive"], NAME);

    let mut client = user.tools(&["install", "0.14.0", "--tools", "client", "--define", "A=b c"]);
    run(client.env("CARGO_HOME", user.path("empty")))
        .exits(1)
        .says(&format!("--define 'A=b c' --from FILE` with the pack that you have, `{NAME}`"));
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_pack_is_written_only_if_it_needs_no_network() {
    let user = User::new();
    let tree = user.tree("0.11.1");
    user.cut_off_upstream();
    fs::write(user.path("p"), "an older pack").unwrap();
    let pack = |file| run(user.build("capture").args(["--pack", file]));
    pack("absent/p").exits(1).says("cannot write `absent/p`");
    pack("p").exits(1).says("cannot pack `tracy-capture` 0.11.1").says("cannot get capstone");
    assert_eq!(fs::read(user.path("p")).unwrap(), b"an older pack");

    for module in ["capstone", "tbb"] {
        test_support::write_pkg_config_file(&user.path("pkgconfig"), module, "5.0");
    }
    let first = pack("p").exits(0).says("warning: the pack lacks capstone v1");
    test_support::symlink(user.path("pkgconfig"), tree.join("private"));
    fs::write(tree.join("p"), "an older pack").unwrap();
    let second = pack("tree/p").exits(0).says("outside their folder, such as").says("private");
    assert_eq!(second.stdout[..64], first.stdout[..64], "the same contents give the same bytes");

    // This stands for a download by some means that we do not see.
    add_to_capture_project(&tree, "file(READ ${ROOT}/../p ignored)\n");
    pack("q").exits(1).says("would not build without a network");
    assert!(!user.path("q").exists());
}
