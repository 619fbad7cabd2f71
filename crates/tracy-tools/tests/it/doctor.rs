//! `doctor`'s line on CUDA, with NVIDIA's real CUPTI and a stand-in for the driver.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use test_support::{CudaToolkit, Requirement};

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
    std::os::unix::fs::symlink(cupti.unwrap_or(&stand_in), folder.path().join(name)).unwrap();

    let mut doctor = tools(folder.path(), &["doctor", "--format", "json"]);
    doctor.env_remove("CUDA_HOME").env_remove("CUDA_PATH");
    let report = run(doctor.env("LD_LIBRARY_PATH", folder.path())).exits(0).json();
    let mut checks = report["checks"].as_array().unwrap().iter();
    let cuda = checks.find(|check| check["code"] == "cuda").unwrap();
    assert_eq!(cuda["ok"], matches!(expected, Passes(_)), "{cuda}");
    let (Passes(parts) | Fails(parts)) = expected;
    for words in parts {
        assert!(cuda["message"].as_str().unwrap().contains(words), "no {words:?} in {cuda}");
    }
}

fn cupti_12() -> PathBuf {
    CudaToolkit::cuda_12().cupti_folder().join("libcupti.so.12")
}

#[test]
fn cuda_needs_a_gpu_and_a_recent_driver() {
    let twelve = cupti_12();
    check(12_040, 0, Some(&twelve), Passes(&["CUDA 12.4", "API version 28"]));
    check(12_090, 100, Some(&twelve), Fails(&["no GPU to use (CUDA error 100)"]));
    check(11_080, 0, Some(&twelve), Fails(&["CUDA 11.8. Update it"]));
}

#[test]
#[ignore = "needs a machine without a CUDA toolkit"]
fn cupti_must_suit_the_driver_without_cuda_toolkit() {
    Requirement::NoCudaToolkit.assert_met();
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
