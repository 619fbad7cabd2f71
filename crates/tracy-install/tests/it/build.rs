use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::Command;

use tracy_install::{Digest, Error, Installer, Progress, SourceTree, Store, Tool};

use crate::machine::{Machine, release};

#[test]
fn the_0_11_layout_uses_system_libraries_and_needs_none_of_the_guis() {
    let machine = Machine::new("0.11.1", &[("capstone", "4.0.2"), ("tbb", "2021.8")]);
    let expected = "lto, capstone: system, tbb: system";
    assert_eq!(machine.decisions(Tool::Capture), expected);
}

#[test]
fn the_0_14_layout_ignores_an_old_capstone() {
    let machine = Machine::new("0.14.0", &[("capstone", "5.0.1")]);
    assert_eq!(machine.decisions(Tool::Capture), "capstone: source, PPQSort: source");
}

#[test]
fn the_gui_falls_back_to_x11_and_gtk() {
    let modules = ["glfw3", "x11", "xrandr", "gtk+-3.0", "freetype2"].map(|module| (module, "3"));
    let machine = Machine::new("0.11.1", &modules);
    let decisions = machine.decisions(Tool::Profiler);
    assert!(decisions.ends_with("glfw: system, freetype: system, gtk"), "{decisions}");
}

#[test]
fn a_missing_glfw_costs_only_the_gui() {
    let modules = ["tbb", "freetype2", "x11", "xrandr", "dbus-1", "capstone"];
    let mut machine = Machine::new("0.11.1", &modules.map(|module| (module, "5.0")));
    machine.builder.offline = true;
    machine.builder.cmake_args = vec!["-DLEGACY=ON".into()];
    let shortfall = machine.shortfall(&[Tool::Capture, Tool::Profiler]);
    assert_eq!(shortfall.missing_for(Tool::Profiler), ["Xinerama", "Xcursor", "XInput", "glfw v1"]);
    assert!(shortfall.advice("")[0].contains("libglfw3-dev"));
    assert_eq!(
        machine.decisions(Tool::Capture),
        "lto, capstone: system, tbb: system, freetype: system"
    );
}

#[test]
fn the_users_own_project_include_still_runs() {
    let mut machine = Machine::new("0.14.0", &[]);
    let file = machine.dir.path().join("mine.cmake");
    fs::write(&file, "set(NO_ISA_EXTENSIONS OFF)").unwrap();
    machine.builder.cmake_args = vec![format!("-DCMAKE_PROJECT_INCLUDE={}", file.display()).into()];
    assert_eq!(machine.decisions(Tool::Capture), "native, capstone: source, PPQSort: source");
}

#[test]
fn the_outlook_lists_the_downloads_of_an_archive_that_is_here() {
    let machine = Machine::new("0.14.0", &[]);
    let dir = machine.dir.path();
    let mut tar = Command::new("tar");
    test_support::run(tar.args(["czf", "v0.14.0.tar.gz", "tree"]).current_dir(dir)).exits(0);
    let mut installer = Installer::new(release("0.14.0").version, &[Tool::Capture]);
    installer.sha256 = Some(Digest::of_file(&dir.join("v0.14.0.tar.gz")).unwrap());
    installer.worker_args = machine.builder.worker_args.clone();
    installer.environment = machine.builder.environment.clone();
    installer.environment.set("TRACY_TOOLS_MIRROR", format!("file://{}", dir.display()));
    installer.environment.set("TRACY_TOOLS_OFFLINE", "").set("CARGO_NET_OFFLINE", "");
    let store = Store::at(&dir.join("store")).unwrap();
    let missing = |installer: &Installer| {
        installer.outlook(&store).unwrap().missing_for(Tool::Capture).join(", ")
    };

    assert_eq!(missing(&installer), "");
    installer.offline = true;
    assert_eq!(missing(&installer), "capstone v1, PPQSort v1");
    installer.offline = false;
    fs::remove_dir_all(dir.join("tree.upstream/capstone.git")).unwrap();
    assert_eq!(missing(&installer), "capstone v1");
    assert!(!store.root().exists());
}

#[test]
fn rebuilds_only_after_a_change_and_forgets_old_arguments() {
    let mut machine = Machine::new("0.14.0", &[]);
    machine.builder.cmake_args =
        vec!["-DNO_ISA_EXTENSIONS=OFF".into(), "-DDOWNLOAD_CAPSTONE=OFF".into()];
    test_support::write_pkg_config_file(&machine.dir.path().join("pkgconfig"), "capstone", "5.0");
    let build = || {
        let mut steps = Vec::new();
        let mut note = |step: Progress<'_>| steps.push(format!("{step:?}"));
        (
            machine.build_with_progress(Tool::CsvExport, &mut note).unwrap().unchanged,
            steps.join(" "),
        )
    };
    let (unchanged, steps) = build();
    assert!(!unchanged && steps.starts_with("Configuring") && steps.contains("PPQSort"), "{steps}");
    assert!(steps.ends_with("Compiling { percent: 100 }"), "{steps}");
    assert_eq!(build(), (true, String::new()));
    assert_eq!(machine.decisions(Tool::CsvExport), "native, capstone: system, PPQSort: source");

    machine.builder.cmake_args.clear();
    assert_eq!(machine.decisions(Tool::CsvExport), "capstone: source, PPQSort: source");
}

#[test]
fn a_failure_quotes_the_first_error_and_can_be_repaired() {
    let machine = Machine::new("0.14.0", &[]);
    let file = machine.source_file("csvexport/csvexport.cpp");
    let good = fs::read(&file).unwrap();
    fs::write(&file, "#error first\n\n\n\n#error second\n").unwrap();
    let Err(Error::BuildFailed { first_error, log, .. }) = machine.build(Tool::CsvExport) else {
        panic!("the build should fail");
    };
    assert!(
        first_error.contains("csvexport.cpp:1") && !first_error.contains("second"),
        "{first_error}"
    );
    assert!(fs::read_to_string(log).unwrap().contains("second"));
    fs::write(&file, good).unwrap();
    machine.build(Tool::CsvExport).unwrap();
}

#[test]
fn offline_stops_a_projects_own_download() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let mut machine = Machine::new("0.14.0", &[]);
    machine.builder.offline = true;
    let project = format!(
        "cmake_minimum_required(VERSION 3.16)\nproject(tracy-capture NONE)\n\
         file(DOWNLOAD http://{}/pandoc archive TIMEOUT 2 STATUS status)\n\
         message(FATAL_ERROR \"download: ${{status}}\")\n",
        server.local_addr().unwrap()
    );
    fs::write(machine.source_file("capture/CMakeLists.txt"), project).unwrap();
    let error = machine.build(Tool::Capture).unwrap_err().to_string();
    assert!(error.contains("download:"), "{error}");
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn refuses_a_tree_of_another_release_or_of_none() {
    let machine = Machine::new("0.11.1", &[]);
    let refusal = |path: &str, version| {
        SourceTree::open(&machine.source_file(path), release(version)).unwrap_err().to_string()
    };
    assert!(refusal("", "0.14.0").ends_with("is Tracy 0.11.1, but 0.14.0 is needed"));
    assert!(refusal("capture", "0.11.1").contains("is not Tracy's source"));
    assert!(refusal("absent", "0.11.1").starts_with("cannot open"));

    let header = "// ProtocolVersion = 69\r\nenum : uint32_t { ProtocolVersion = 72 };\r\n";
    fs::write(machine.source_file("public/common/TracyProtocol.hpp"), header).unwrap();
    assert!(refusal("", "0.11.1").contains("between 0.11.1 and 0.12.0 (protocol 72)"));
}
