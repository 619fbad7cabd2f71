use tracy_install::{Error, Need, PackageManager, Probe, Tool};

use crate::machine::Machine;

fn missing(probe: &Probe, need: Need) -> Vec<&'static str> {
    probe.missing().filter(|status| status.need == need).map(|status| status.name).collect()
}

#[test]
fn each_version_looks_for_its_own_libraries() {
    for (version, expected) in [
        ("0.11.1", &["capstone 4 or 5", "TBB", "FreeType"][..]),
        ("0.12.2", &["capstone 6", "FreeType"]),
        ("0.13.1", &["capstone 6", "FreeType", "pugixml", "libcurl 7.87 or later"]),
        ("0.14.0", &["capstone 6"]),
    ] {
        let probe = Machine::new(version, &[("openssl", "3.0")]).builder.probe(&[Tool::Capture]);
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
    let error = machine.builder.build(Tool::Profiler, &probe, &mut |_| {}).unwrap_err();
    let Error::MissingRequirements { missing, .. } = error else { panic!("{error}") };
    assert!(["Wayland", "EGL", "xkbcommon", "D-Bus"].iter().all(|name| missing.contains(name)));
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
