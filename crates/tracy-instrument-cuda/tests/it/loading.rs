//! What a program is told when it cannot profile.

use std::os::unix::fs::symlink;
use std::process::Command;

use test_support::Requirement;

use crate::support::{Machine, succeed, toolkit};

#[track_caller]
fn check(command: &mut Command, parts: &[&str]) {
    let said = succeed(command);
    assert!(parts.iter().all(|part| said.contains(part)), "{said}");
}

#[test]
fn errors_say_what_to_install() {
    let machine = Machine::with_stand_in(12);
    let start = || machine.command("start");
    assert_eq!(succeed(&mut start()), "");
    check(start().env("VERSION", "17"), &["version 17 is not supported", "install the CUDA"]);
    check(start().env("VERSION", "140000"), &["version 140000 is not supported"]);
    check(start().env("NO_DEVICE", "1"), &["no GPU", "gave 100"]);
    check(start().env("DRIVER_VERSION", "11080"), &["for CUDA 11", "install NVIDIA's driver"]);
    std::fs::write(machine.folder.path().join("libcuda.so.1"), "").unwrap();
    check(&mut start(), &["libcuda.so.1", "install NVIDIA's driver"]);
}

#[test]
fn a_cupti_that_is_loaded_already_is_preferred() {
    let package = Machine::with_stand_in(12);
    let loaded = package.folder.path().join("libcupti-ae79a72e.so.12");
    std::fs::rename(package.folder.path().join("libcupti.so.12"), &loaded).unwrap();
    // The one on the search path is real, and so fails without a real driver.
    let machine = Machine::with_driver(13);
    let installed = toolkit(13).cupti_folder().join("libcupti.so.13");
    symlink(installed, machine.folder.path().join("libcupti.so.13")).unwrap();
    check(&mut machine.command("start"), &["`cuptiGetVersion` gave 999"]);
    assert_eq!(succeed(machine.command("start").env("LOAD_FIRST", loaded)), "");
}

#[test]
#[ignore = "needs a machine without a CUDA toolkit"]
fn a_missing_cupti_is_an_error_without_cuda_toolkit() {
    Requirement::NoCudaToolkit.assert_met();
    let parts = ["cannot load CUPTI", "libcupti.so.13", "nvidia-cuda-cupti"];
    check(&mut Machine::with_driver(13).command("start"), &parts);
}

/// Each runs up to its first call that needs a real driver, and by then every function is bound.
/// With CUDA 12 the version is also accepted, and the launch calls are found by name.
#[test]
fn the_real_libraries_load() {
    for (cuda, refusal) in
        [(12, "`cuptiSubscribe` failed with CUPTI_ERROR_"), (13, "`cuptiGetVersion` gave 999")]
    {
        let machine = Machine::with_driver(cuda);
        symlink(toolkit(cuda).cupti_folder(), machine.folder.path().join("lib64")).unwrap();
        let mut command = machine.command("start");
        command.env("CUDA_HOME", machine.folder.path());
        check(&mut command, &[refusal]);
    }
}
