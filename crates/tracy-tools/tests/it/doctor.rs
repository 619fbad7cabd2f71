//! `doctor`'s line on CUDA, with NVIDIA's real CUPTI and a stand-in for the driver.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use test_support::CudaToolkit;

use crate::support::{run, tools};

/// Asserts the verdict where the driver is for CUDA `version` and starts with `status`.
fn check(version: u32, status: u32, cupti: Option<&Path>, ok: bool, says: &[&str]) {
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
    assert_eq!(cuda["ok"], ok, "{cuda}");
    for words in says {
        assert!(cuda["message"].as_str().unwrap().contains(words), "no {words:?} in {cuda}");
    }
}

#[test]
fn cuda_needs_a_gpu_and_a_cupti_that_suits_the_driver() {
    let twelve = CudaToolkit::cuda_12().cupti_folder().join("libcupti.so.12");
    let thirteen = CudaToolkit::cuda_13().cupti_folder().join("libcupti.so.13");
    let (twelve, thirteen) = (Some(&*twelve), Some(&*thirteen));
    check(12_040, 0, twelve, true, &["CUDA 12.4", "API version 28"]);
    check(12_090, 100, twelve, false, &["no GPU to use (CUDA error 100)"]);
    check(11_080, 0, twelve, false, &["CUDA 11.8. Update it"]);

    // `doctor` would rightly go on to find a CUPTI of this machine's own.
    let libraries = Command::new("/sbin/ldconfig").arg("-p").output();
    if Path::new("/usr/local/cuda").exists()
        || libraries.is_ok_and(|list| String::from_utf8_lossy(&list.stdout).contains("libcupti"))
    {
        return eprintln!("skipped the rest: a CUDA toolkit is installed");
    }
    check(13_000, 0, twelve, true, &["CUDA 13.0", "API version 28"]);
    check(13_000, 0, thirteen, false, &["(`libcupti.so.13`) loads but gives no version"]);
    check(12_090, 0, thirteen, false, &["is missing", "`pip install nvidia-cuda-cupti-cu12`"]);
    check(13_000, 0, None, false, &["API version 17", "`pip install nvidia-cuda-cupti`"]);
}
