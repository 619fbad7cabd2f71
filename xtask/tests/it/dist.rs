use std::fs;
use std::path::Path;
use std::process::Command;

use crate::checkout::{assert_contains, exits_with, succeeds};

/// Packs this repository, with small files in place of what takes minutes to build.
fn dist(folder: &Path, out: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(["dist", "--tracy-dir", "tracy", "--executables", "built", "--out-dir", out]);
    command.current_dir(folder).env("SOURCE_DATE_EPOCH", "1000000000");
    command
}

fn write_inputs(folder: &Path) {
    let package = format!(
        "prefix={}/tracy\nName: tracy\nDescription: client\nVersion: 1\nCflags: -I${{prefix}}/include\n",
        folder.display()
    );
    let executables = "cargo-tracy tracy-tools tracy-capture tracy-csvexport tracy-profiler";
    let files = executables.split(' ').map(|name| format!("built/{name}"));
    for file in files.chain(["tracy/include/Tracy.hpp".into(), "tracy/bin/tracy-capture".into()]) {
        fs::create_dir_all(folder.join(&file).parent().unwrap()).unwrap();
        fs::write(folder.join(&file), format!("#!/bin/sh\necho {file}\n")).unwrap();
    }
    fs::create_dir_all(folder.join("tracy/lib/pkgconfig")).unwrap();
    fs::write(folder.join("tracy/lib/pkgconfig/tracy.pc"), package).unwrap();
}

#[test]
fn archives_are_reproducible_checksummed_and_work_where_they_are_unpacked() {
    let first = tempfile::tempdir().unwrap();
    let second = tempfile::tempdir().unwrap();
    assert_contains(
        &exits_with(1, &mut dist(first.path(), "out")),
        "run `cargo xtask build-tracy` first",
    );
    let name = format!("tracy-tools-{}-v{}", tracy_install::HOST_TARGET, env!("CARGO_PKG_VERSION"));
    let archives =
        [format!("{name}.tar.gz"), format!("linux-{}.zip", tracy_versions::pinned().version)];
    let [from_first, from_second] = [&first, &second].map(|folder| {
        write_inputs(folder.path());
        succeeds(&mut dist(folder.path(), "out"));
        archives
            .each_ref()
            .map(|archive| fs::read(folder.path().join("out").join(archive)).unwrap())
    });
    assert!(from_first == from_second, "two folders gave different archives");

    let out = first.path().join("out");
    let in_out = |program: &str, arguments: &[&str]| {
        succeeds(Command::new(program).args(arguments).current_dir(&out))
    };
    for archive in &archives {
        in_out("sha256sum", &["--check", &format!("{archive}.sha256")]);
    }
    in_out("tar", &["-xf", &archives[0]]);
    let top = out.join(name);
    assert_eq!(succeeds(&mut Command::new(top.join("bin/tracy-capture"))), "built/tracy-capture\n");
    assert_eq!(
        succeeds(&mut Command::new(top.join("upstream/tracy-capture"))),
        "tracy/bin/tracy-capture\n"
    );
    assert_contains(&fs::read_to_string(top.join("licenses/INDEX.txt")).unwrap(), "zstd-sys");

    let mut pkg_config = Command::new("pkg-config");
    pkg_config.args(["--cflags", "tracy"]).env("PKG_CONFIG_PATH", top.join("lib/pkgconfig"));
    let flags = succeeds(&mut pkg_config);
    let include = Path::new(flags.trim().trim_start_matches("-I")).canonicalize().unwrap();
    assert_eq!(include, top.join("include").canonicalize().unwrap());
}
