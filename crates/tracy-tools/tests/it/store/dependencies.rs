//! The libraries that Tracy's build downloads.

use super::server::{Answer::Complete, Server};
use super::*;
use crate::support::Ran;

const UNPATCHED: &str = "#error this library needs its patches";

fn fetched(ran: &Ran) -> Vec<&str> {
    let lines = ran.stderr.lines();
    lines.filter_map(|line| line.trim().strip_prefix("Fetching ")?.split(' ').next()).collect()
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn all_that_is_missing_is_reported_at_once_and_nothing_compiles() {
    let user = User::new();
    user.tree("0.14.0");
    let ran = run(&mut user.tools(&["install", "--source", "tree", "--tools", "capture,profiler"]))
        .exits(1)
        .says("`tracy-profiler` cannot be built without OpenSSL, Wayland")
        .says("cannot get capstone v1 from `file://")
        .says("PPQSort.git`: offline mode is on")
        .says("ImGui.git`, for `tracy-profiler`: offline mode is on")
        .says("cannot get wayland-protocols v1")
        .says("`cargo tracy install 0.14.0 --tools capture,profiler --pack FILE`");
    assert!(!ran.stderr.contains("Building"), "{}", ran.stderr);

    user.cut_off_upstream();
    let ran = run(&mut user.build("capture")).exits(1).says("cannot get capstone v1");
    let ran = ran.says("PPQSort.git' does not appear to be a git repository");
    assert!(!ran.stderr.contains("Building"), "{}", ran.stderr);

    // Without the source, too, one message has it all.
    run(user.tools(&["install", "0.14.0"]).env("CMAKE", "false"))
        .exits(1)
        .says("v0.14.0.tar.gz`: offline mode is on")
        .says("cannot be built without CMake 3.19 or later");
    run(user.build("capture").env("CXX", "false")).exits(1).says("can be checked only once");
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn the_advice_to_use_copies_leads_to_a_build_that_leaves_them_as_they_were() {
    let user = User::new();
    user.tree("0.14.0");
    let single_file = fs::read(user.path("tree.upstream/CPM.cmake")).unwrap();
    user.cut_off_upstream();
    let mut install = user.tools(&["install", "--source", "tree"]);
    let between = |text: &str, start: &str, end: &str| -> Vec<String> {
        let pieces = text.split(start).skip(1);
        pieces.map(|piece| piece.split(end).next().unwrap().to_owned()).collect()
    };
    let mut followed = Vec::new();
    // A package says what it needs only once it is there.
    for _ in 0..3 {
        let ran = run(&mut install);
        for name in between(&ran.stderr, "--cmake-arg -DCPM_", "_SOURCE=DIR") {
            test_support::write_stand_in_library(&name, &user.path(&name));
            install.args(["--cmake-arg", &format!("-DCPM_{name}_SOURCE={name}")]);
            followed.push(name);
        }
        for path in between(&ran.stderr, "CPM.cmake` as `", "`") {
            fs::write(path, &single_file).unwrap();
            followed.push("a file".into());
        }
    }
    followed.sort();
    assert_eq!(followed, ["PPQSort", "PackageProject.cmake", "a file", "capstone"]);
    run(&mut install).exits(0);
    assert_eq!(user.installed(), ["0.14.0 tracy-capture", "0.14.0 tracy-csvexport"]);
    assert!(fs::read_to_string(user.path("PPQSort/PPQSort.h")).unwrap().contains(UNPATCHED));
    assert_eq!(fs::read_dir(user.path("PPQSort")).unwrap().count(), 2);
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_copy_may_have_the_patches_already_but_must_fit_them() {
    let user = User::new();
    user.tree("0.14.0");
    test_support::write_stand_in_library("PPQSort", &user.path("mine"));
    let header = user.path("mine/PPQSort.h");
    let original = fs::read_to_string(&header).unwrap();
    let build = |variable: &str, folder: &str| {
        let copy = format!("-D{variable}={folder}");
        run(user.build("csvexport").args(["--force", "--cmake-arg", &copy]))
    };
    for (variable, state) in [
        ("CPM_PPQSort_SOURCE", "// It is patched."),
        ("CPM_PPQSort_SOURCE:PATH", "#error this library needs its second patch"),
        ("FETCHCONTENT_SOURCE_DIR_PPQSORT", UNPATCHED),
    ] {
        let text = original.replace(UNPATCHED, state);
        fs::write(&header, &text).unwrap();
        assert!(!fetched(&build(variable, "mine").exits(0)).contains(&"PPQSort"));
        assert_eq!(fs::read_to_string(&header).unwrap(), text);
    }
    // With this, CPM itself would take the copy and patch it.
    let mut local_only = user.build("csvexport");
    local_only.arg(format!("--cmake-arg=-DCPM_PPQSort_SOURCE={}", user.path("mine").display()));
    run(local_only.args(["--force", "--cmake-arg", "-DCPM_LOCAL_PACKAGES_ONLY=ON"])).exits(0);
    assert_eq!(fs::read_to_string(&header).unwrap(), original);

    fs::write(&header, "// Another version.\n").unwrap();
    build("CPM_PPQSort_SOURCE", "mine")
        .exits(1)
        .says("`first.patch` does not apply to")
        .says("PPQSort v1");
    build("CPM_PPQSort_SOURCE", "absent").exits(1).says("absent` is not a folder with files");
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn each_library_is_downloaded_once_and_the_guis_only_for_the_gui() {
    let user = User::new();
    let tree = user.tree("0.13.1");
    let archive = source_archive(&tree);
    let server = Server::new("v0.13.1.tar.gz", &archive, &[Complete]);
    let install = |tool| {
        user.online(
            &server.url,
            &["install", "0.13.1", "--tools", tool, "--sha256", &digest(&archive)],
        )
    };
    let first = run(&mut install("capture")).exits(0);
    assert_eq!(fetched(&first), ["capstone", "PPQSort", "PackageProject.cmake"]);

    user.cut_off_upstream();
    assert_eq!(fetched(&run(&mut install("csvexport")).exits(0)), [""; 0]);
    // The same tree in another folder has its patches at other paths.
    run(user.build("capture").args(["--force", "--offline"])).exits(0);
    assert!(!user.path("store/v1/0.13.1/cache/build").exists());
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "builds the stand-in for Tracy's tree, which is for Linux"
)]
fn a_cache_that_cpm_filled_serves_offline_whatever_was_done_to_its_files() {
    let user = User::new();
    user.tree("0.14.0");
    let mut cmake = Command::new(test_support::cmake());
    cmake.args(["-S", "tree/csvexport", "-B", "by-hand"]).current_dir(user.path(""));
    run(cmake.arg(format!("-DCPM_SOURCE_CACHE={}", user.path("cpm").display()))).exits(0);
    user.cut_off_upstream();
    let checkout = fs::read_dir(user.path("cpm/capstone")).unwrap().next().unwrap().unwrap().path();
    let install = || run(user.build("csvexport").arg("--offline").env("CPM_SOURCE_CACHE", "cpm"));

    fs::write(checkout.join("capstone.h"), "#error the patch of another project\n").unwrap();
    let hidden = user.path("hidden");
    fs::rename(checkout.join(".git/objects"), &hidden).unwrap();
    install().exits(1).says("cannot get capstone");
    fs::rename(hidden, checkout.join(".git/objects")).unwrap();
    install().exits(0);
}
