//! `install --tools client`.

use super::*;
use crate::support::{record, release};

const PROJECT: &str = "cmake_minimum_required(VERSION 3.16)
project(game C)
find_package(Tracy 0.14 QUIET)
if(Tracy_FOUND)
    message(FATAL_ERROR \"0.13.1 was taken for 0.14\")
endif()
find_package(Tracy 0.13 REQUIRED)
add_executable(static game.c)
target_link_libraries(static Tracy::TracyClient)
add_executable(shared game.c)
target_link_libraries(shared Tracy::TracyClientShared)
";
const PROGRAM: &str = r#"#include <tracy/TracyC.h>
#if !defined(TRACY_FIBERS) || !defined(TRACY_ONLY_LOCALHOST) || defined(TRACY_TIMER_FALLBACK)
#error
#endif
int main(void) {
    for (int i = 0; i < 7; i++) {
        TracyCZoneN(zone, ZONE_NAME, 1);
        TracyCZoneEnd(zone);
    }
}
"#;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "builds and links the client as on Linux")]
fn a_cmake_project_finds_the_client_from_the_crate_and_is_recorded() {
    // This makes sure that Cargo has the crate.
    test_support::client_source(release("0.13.1"));
    let user = User::new();
    fs::write(user.path(".tracy-version"), "0.13.1").unwrap();
    let which = || run(&mut user.tools(&["which", "client"]));
    which().exits(1).says("`cargo tracy install 0.13.1 --tools client`");

    let name = "a; $<b> é";
    let define = format!("ZONE_NAME=\"{name}\"");
    let options =
        ["--define", "TRACY_FIBERS", "--define", &define, "--undefine", "TRACY_TIMER_FALLBACK"];
    let install = || run(user.tools(&["install", "--tools", "client"]).args(options)).exits(0);
    install().says("Installed tracy-client 0.13.1");
    install().says("Present");
    assert_eq!(user.list()[0]["origin"]["kind"], "crate");
    let prefix = which().exits(0).stdout.trim_end().to_owned();
    assert!(Path::new(&prefix).join("lib/pkgconfig/tracy.pc").is_file());

    fs::write(user.path("CMakeLists.txt"), PROJECT).unwrap();
    fs::write(user.path("game.c"), PROGRAM).unwrap();
    for arguments in [["-Bbuild", &format!("-DCMAKE_PREFIX_PATH={prefix}")], ["--build", "build"]] {
        run(Command::new(test_support::cmake()).args(arguments).current_dir(user.path("")))
            .exits(0);
    }

    // Other defines get another prefix, and what was linked with the first goes on working.
    user.tree("0.13.1");
    let typo = ["install", "--tools", "client", "--define", "TRACY_FIBER"];
    run(user.tools(&typo).args(["--source", "tree"])).exits(0).says("has no option `TRACY_FIBER`");
    assert_ne!(which().stdout.trim_end(), prefix);
    for program in ["build/static", "build/shared"] {
        run(&mut record(&user.path(""), &["--sampler", "none", "-o", "t.tracy", "--", program]))
            .exits(0);
        let report = run(&mut user.tools(&["report", "t.tracy", "--format", "json"])).json();
        assert_eq!(report["zones"][0]["name"], name);
        assert_eq!(report["zones"][0]["count"], 7);
    }

    // A store that was moved gets pkg-config files for its new place.
    fs::rename(user.path("store"), user.path("moved")).unwrap();
    run(user.tools(&typo).env("TRACY_TOOLS_HOME", "moved")).exits(0).says("Installed");
    fs::rename(user.path("moved"), user.path("store")).unwrap();

    // The store is inside the project, and its headers are no copy of the project's.
    fs::remove_file(user.path(".tracy-version")).unwrap();
    fs::remove_dir_all(user.path("tree")).unwrap();
    which().exits(1).says("or use 0.13.1, which is installed");
    let mut with_capture = user.tools(&["install", "0.13.1", "--tools", "capture,client"]);
    run(with_capture.args(options).env("CARGO", "false")).exits(1).says("Installed tracy-client");
    run(user.tools(&["install", "0.13.1", "--tools", "client"]).args(options))
        .exits(0)
        .says("`.tracy-version`");

    run(&mut user.tools(&["uninstall", "0.13.1", "--tools", "client"])).exits(0);
    assert_eq!(user.contents("0.13.1"), ["cache"]);
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_client_that_cannot_be_built_says_why_and_leaves_nothing() {
    let user = User::new();
    let install = |version| user.tools(&["install", version, "--tools", "client"]);
    run(&mut user.tools(&["install", "--define", "A"])).exits(2).says("add `--tools client`");
    run(&mut install("0.12.1")).exits(1).says("no `tracy-client-sys` holds Tracy 0.12.1");
    run(install("0.15.0").env("CARGO_HOME", user.path("empty")))
        .exits(1)
        .says("v0.15.0.tar.gz`: offline mode is on")
        .says("cannot get `tracy-client-sys` 0.31.0");
    run(install("0.15.0").env("CXX", "false")).exits(1).says("install a C++ compiler");
    let tree = user.tree("0.15.0");
    fs::write(tree.join("public/TracyClient.cpp"), "#error broken\n").unwrap();
    run(install("0.15.0").args(["--source", "tree"])).exits(1).says("error: #error broken");
    assert_eq!(user.contents("0.15.0"), ["cache"]);
}
