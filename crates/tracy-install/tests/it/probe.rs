use tracy_install::{Need, PackageManager, Probe, Tool};

use crate::machine::Machine;

fn missing(probe: &Probe, need: Need) -> Vec<&'static str> {
    probe.missing().filter(|status| status.need == need).map(|status| status.name).collect()
}

#[test]
fn each_version_looks_for_its_own_libraries() {
    for (version, expected) in
        [("0.11.1", &["capstone 4 or 5", "TBB"][..]), ("0.13.1", &["capstone 6"])]
    {
        let probe = Machine::new(version, &[]).builder.probe(&[Tool::Capture]);
        assert_eq!(missing(&probe, Need::SavesDownload), expected, "{version}");
        assert_eq!(missing(&probe, Need::Required), [""; 0], "{version}");
    }
}

#[test]
fn capstone_6_is_too_new_for_0_11() {
    let probe = Machine::new("0.11.1", &[("capstone", "6.0.0")]).builder.probe(&[Tool::Capture]);
    assert!(missing(&probe, Need::SavesDownload).contains(&"capstone 4 or 5"));
}

#[test]
fn missing_gui_libraries_block_only_the_gui() {
    let machine = Machine::new("0.14.0", &[]);
    let probe = machine.builder.probe(Tool::ALL);
    assert_eq!(probe.blockers(Tool::Capture).count(), 0);
    let missing = missing(&probe, Need::Required);
    assert!(["Wayland", "EGL", "xkbcommon", "D-Bus"].iter().all(|name| missing.contains(name)));
}

#[test]
fn the_x11_gui_needs_xrandr_and_nothing_of_wayland() {
    let modules = ["glfw3", "x11", "dbus-1", "openssl"].map(|module| (module, "3"));
    let mut machine = Machine::new("0.14.0", &modules);
    machine.builder.environment.set("DISPLAY", ":9");
    assert_eq!(missing(&machine.builder.probe(&[Tool::Profiler]), Need::Required), ["Xrandr"]);
    test_support::write_pkg_config_file(&machine.dir.path().join("pkgconfig"), "xrandr", "1");
    assert!(machine.decisions(Tool::Profiler).ends_with("nfd: source"));
}

#[test]
fn each_gui_asks_for_its_own_cmake_and_apt_only_if_that_has_it() {
    for (version, expected) in [
        ("0.11.1", None),
        ("0.12.2", Some("for CMake 3.21 or later (apt has only 3.18), get it from cmake.org")),
        ("0.13.1", Some("for CMake 3.25 or later (apt has only 3.18), get it from cmake.org")),
    ] {
        let mut machine = Machine::new(version, &[]);
        let cmake = machine.dir.path().join("old-cmake");
        test_support::write_executable(&cmake, "#!/bin/sh\necho cmake version 3.18.4\n");
        machine.builder.environment.set("CMAKE", cmake);
        machine.apt_offers("*) echo 'Candidate: 1:3.18.4-2+deb11u1';;");
        let advice = machine.builder.probe(&[Tool::Profiler]).advice();
        assert!(!advice[0].contains("cmake"), "{advice:?}");
        let about_cmake = advice.iter().find(|line| line.contains("CMake"));
        assert_eq!(about_cmake.and_then(|line| line.split(" or with").next()), expected);
    }
}

#[test]
fn advice_names_no_package_that_would_not_help() {
    let mut machine = Machine::new("0.11.1", &[]);
    machine.builder.environment.set("WAYLAND_DISPLAY", "wayland-0");
    let advice = |machine: &Machine| machine.builder.probe(&[Tool::Profiler]).advice().join("\n");
    assert!(advice(&machine).contains(" wayland-protocols"));

    // As on Debian 12.
    machine.apt_offers("wayland-protocols) echo 'Candidate: 1.31-1';; *) echo 'Candidate: 9.0';;");
    let for_x11 = advice(&machine);
    assert!(for_x11.contains("libxrandr-dev") && !for_x11.contains("wayland"), "{for_x11}");
    machine.builder.cmake_args = vec!["-DLEGACY=OFF".into()];
    let insisting = advice(&machine);
    assert!(!insisting.lines().next().unwrap().contains("wayland-protocols"), "{insisting}");
    assert!(
        insisting.contains("(apt has only 1.31), pass `--cmake-arg -DLEGACY=ON`"),
        "{insisting}"
    );

    machine.apt_offers("*) echo 'Installed: 9.0'; echo 'Candidate: 9.0';;");
    let hidden = advice(&machine);
    assert!(
        hidden.contains("`libdbus-1-dev` is installed") && !hidden.contains("apt-get"),
        "{hidden}"
    );
    machine.apt_offers("");
    assert!(advice(&machine).contains("apt-get update && "));
}

#[test]
fn one_command_installs_all_that_is_missing() {
    let mut machine = Machine::new("0.11.1", &[("freetype2", "26")]);
    // Neither is what it claims to be.
    machine.builder.environment.set("CMAKE", "true").set("CXX", "false");
    let probe = machine.builder.probe(&[Tool::Capture, Tool::CsvExport]);
    assert_eq!(missing(&probe, Need::Required), ["a C++20 compiler", "CMake 3.16 or later"]);
    for (manager, expected) in [
        (PackageManager::Apt, "apt-get install -y cmake g++ libcapstone-dev libtbb-dev"),
        (PackageManager::Dnf, "dnf install -y capstone-devel cmake gcc-c++ tbb-devel"),
        (PackageManager::Pacman, "pacman -S --needed --noconfirm capstone cmake gcc onetbb"),
        (PackageManager::Apk, "apk add capstone-dev cmake g++ onetbb-dev"),
        (PackageManager::Brew, "brew install capstone cmake tbb"),
    ] {
        let command = probe.install_command(manager).unwrap().to_string();
        assert!(command.ends_with(expected), "{command}");
    }
}
