//! `doctor` tries what it claims. Its line on CUDA gets NVIDIA's real CUPTI and a stand-in for the driver.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use test_support::{CudaToolkit, GitHub, write_executable};

use self::Expected::{Fails, Passes};
use crate::support::{run, tools};

/// The verdict, with the parts that its message must have.
enum Expected<'a> {
    Passes(&'a [&'a str]),
    Fails(&'a [&'a str]),
}

/// Runs `doctor` where the driver is for CUDA `version` and starts with `status`.
fn check(version: u32, status: u32, cupti: Option<&Path>, expected: Expected) {
    let folder = TempDir::new().unwrap();
    let mut source = format!(
        "int cuInit(unsigned flags) {{ return {status}; }}
         int cuDriverGetVersion(int* version) {{ *version = {version}; return 0; }}"
    );
    source += "int cuptiGetVersion(unsigned* version) { *version = 17; return 0; }";
    fs::write(folder.path().join("driver.c"), source).unwrap();
    let arguments = ["-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1"];
    run(Command::new("cc").args(arguments).current_dir(&folder)).exits(0);
    // Without a real CUPTI, the stand-in also plays that of CUDA 11.7.
    let stand_in = folder.path().join("libcuda.so.1");
    let name = cupti.and_then(Path::file_name).unwrap_or("libcupti.so".as_ref());
    test_support::symlink(cupti.unwrap_or(&stand_in), folder.path().join(name));

    let mut doctor = tools(folder.path(), &["doctor", "--format", "json"]);
    doctor.env_remove("CUDA_HOME").env_remove("CUDA_PATH");
    assert_answer(doctor.env("LD_LIBRARY_PATH", folder.path()), "cuda", expected);
}

#[track_caller]
fn assert_answer(doctor: &mut Command, code: &str, expected: Expected) {
    let report = run(doctor).exits(0).json();
    let mut checks = report["checks"].as_array().unwrap().iter();
    let answer = checks.find(|check| check["code"] == code).unwrap();
    assert_eq!(answer["ok"], matches!(expected, Passes(_)), "{answer}");
    let (Passes(parts) | Fails(parts)) = expected;
    for words in parts {
        assert!(answer["message"].as_str().unwrap().contains(words), "no {words:?} in {answer}");
    }
}

fn cupti_12() -> PathBuf {
    CudaToolkit::cuda_12().cupti_folder().join("libcupti.so.12")
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "loads a stand-in for the driver on Linux")]
fn cuda_needs_a_gpu_and_a_recent_driver() {
    let twelve = cupti_12();
    check(12_040, 0, Some(&twelve), Passes(&["CUDA 12.4", "API version 28"]));
    check(12_090, 100, Some(&twelve), Fails(&["no GPU to use (CUDA error 100)"]));
    check(11_080, 0, Some(&twelve), Fails(&["CUDA 11.8. Update it"]));
}

// As the test above.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a machine without a CUDA toolkit"]
fn cupti_must_suit_the_driver_without_cuda_toolkit() {
    test_support::Requirement::NoCudaToolkit.assert_met();
    let twelve = cupti_12();
    let thirteen = CudaToolkit::cuda_13().cupti_folder().join("libcupti.so.13");
    check(13_000, 0, Some(&twelve), Passes(&["CUDA 13.0", "API version 28"]));
    check(13_000, 0, Some(&thirteen), Fails(&["(`libcupti.so.13`) loads but gives no version"]));
    check(
        12_090,
        0,
        Some(&thirteen),
        Fails(&["is missing", "`pip install nvidia-cuda-cupti-cu12`"]),
    );
    check(13_000, 0, None, Fails(&["API version 17", "`pip install nvidia-cuda-cupti`"]));
}

fn doctor(folder: &TempDir) -> Command {
    tools(folder.path(), &["doctor", "--format", "json"])
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_compiler_must_compile_and_link() {
    let folder = TempDir::new().unwrap();
    for (compiler, expected) in [
        ("c++", Passes(&["`c++` compiles and links"])),
        ("true", Fails(&["`true` builds no C++ program"])),
        ("c++ -nostdinc++", Fails(&["atomic"])),
        ("c++ -nodefaultlibs", Fails(&["builds no C++ program"])),
        ("/absent/c++", Fails(&["does not run"])),
    ] {
        assert_answer(doctor(&folder).env("CXX", compiler), "build-client", expected);
    }
}

#[test]
#[cfg_attr(windows, ignore = "uses a Unix shell")]
fn a_build_tool_must_run() {
    let folder = TempDir::new().unwrap();
    write_executable(&folder.path().join("git"), "#!/bin/sh\nexit 1");
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let mut doctor = doctor(&folder);
    let github = GitHub::start();
    github.connect(doctor.env("PATH", path));
    assert_answer(&mut doctor, "build-tools", Fails(&["Missing", "git"]));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "Wayland, and the downloads of a build for Linux")]
fn a_build_needs_its_downloads() {
    let folder = TempDir::new().unwrap();
    let mut doctor = doctor(&folder);
    doctor.env("CMAKE", test_support::cmake()).env_remove("TRACY_TOOLS_MIRROR");
    assert_answer(&mut doctor, "build-tools", Fails(&["Tracy's source", "offline", "--pack FILE"]));
    if cfg!(target_arch = "x86_64") {
        assert_answer(doctor.env("WAYLAND_DISPLAY", "absent"), "gui", Fails(&["prebuilt GUI"]));
    }

    let github = GitHub::start();
    github.connect(&mut doctor);
    assert_answer(&mut doctor, "build-tools", Fails(&["Tracy's source", "404"]));
    let pin = tracy_versions::pinned().version;
    github.serve(&format!("github.com/wolfpld/tracy/archive/refs/tags/v{pin}.tar.gz"), 200, b"");
    // Git is led to a folder in place of GitHub.
    doctor.env("GIT_CONFIG_COUNT", "1").env("GIT_CONFIG_VALUE_0", "https://github.com/wolfpld");
    doctor.env("GIT_CONFIG_KEY_0", format!("url.{}.insteadOf", folder.path().display()));
    assert_answer(&mut doctor, "build-tools", Fails(&["Missing: the libraries"]));
    run(Command::new("git").args(["init", "--bare"]).arg(folder.path().join("tracy"))).exits(0);
    assert_answer(&mut doctor, "build-tools", Passes(&["can download"]));
}

// Wayland, on a Unix socket.
#[cfg(target_os = "linux")]
#[test]
fn the_gui_must_start_and_its_display_must_answer() {
    let folder = TempDir::new().unwrap();
    let gui = folder.path().join("tracy-profiler");
    write_executable(
        &gui,
        "#!/bin/sh\n[ -e broken ] && exit 127\necho Tracy Profiler 0.15.0; echo Usage:",
    );
    run(tools(folder.path(), &["link"]).arg(gui)).exits(0);
    let display = folder.path().join("wayland");
    let mut doctor = doctor(&folder);
    doctor.env("WAYLAND_DISPLAY", &display);

    assert_answer(&mut doctor, "gui", Fails(&["wayland` does not answer"]));
    let _desktop = std::os::unix::net::UnixListener::bind(display).unwrap();
    assert_answer(&mut doctor, "gui", Passes(&["it is installed"]));
    fs::write(folder.path().join("broken"), "").unwrap();
    assert_answer(&mut doctor, "gui", Fails(&["does not work as `tracy-profiler`"]));
}
