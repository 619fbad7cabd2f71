//! Tries NVIDIA's driver and CUPTI, which a program needs to record its GPU work.
//!
//! It cannot ask `tracy-instrument-cuda`: in a workspace build with the `tracy` feature, depending
//! on that crate would link a Tracy client into our own executables.
#![allow(unsafe_code, reason = "only the libraries themselves can say that they work")]

use std::env;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use libloading::Library;

use super::answer::Answer;

/// A driver whose GPU is stuck may never answer.
const TIMEOUT: Duration = Duration::from_secs(15);
const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// CUPTI's API versions in CUDA 12 and 13. From 13 on they read as major, minor and update.
fn is_supported_cupti(api: u32) -> bool {
    matches!(api, 18..=99 | 130_000..=139_999)
}

pub fn can_profile() -> Answer {
    if cfg!(target_vendor = "apple") {
        return Err("CUDA does not run on macOS.".into());
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(check_driver_and_cupti()));
    receiver.recv_timeout(TIMEOUT).unwrap_or_else(|_| {
        Err(format!("CUDA gave no answer in {TIMEOUT:?}. Run `nvidia-smi` to check the driver."))
    })
}

fn check_driver_and_cupti() -> Answer {
    let version = driver();
    let major = version.as_ref().ok().map(|version| version / 1000);
    let driver = version.and_then(|version| {
        let found = format!("The driver is for CUDA {}.{}", version / 1000, version % 1000 / 10);
        match version {
            12_000.. => Ok(format!("{found}.")),
            _ => Err(format!("{found}. Update it to one for CUDA 12 or 13.")),
        }
    });
    match (driver, cupti(major)) {
        (Ok(driver), Ok(cupti)) => Ok(format!("{driver} {cupti}")),
        (Ok(driver) | Err(driver), Ok(cupti) | Err(cupti)) => Err(format!("{driver} {cupti}")),
    }
}

/// The driver's CUDA version, as 12090 for 12.9.
fn driver() -> Result<u32, String> {
    let missing = || format!("There is no CUDA driver (`{DRIVER}`). Install NVIDIA's driver.");
    let library = load(DRIVER.as_ref()).ok_or_else(missing)?;
    // SAFETY: this is the signature in `cuda.h`, where the flags must be 0.
    let status = unsafe {
        let init = library.get::<unsafe extern "system" fn(u32) -> u32>(b"cuInit\0");
        init.map_err(|_| missing())?(0)
    };
    if status != 0 {
        return Err(format!(
            "The driver has no GPU to use (CUDA error {status}). Run `nvidia-smi`."
        ));
    }
    version(&library, b"cuDriverGetVersion\0").ok_or_else(missing)
}

fn cupti(driver_major: Option<u32>) -> Answer {
    // A driver cannot run the CUPTI of a later CUDA.
    let newest = driver_major.map_or(13, |major| major.clamp(12, 13));
    let (major, package) = match driver_major {
        Some(13..) => (13, "nvidia-cuda-cupti"),
        _ => (12, "nvidia-cuda-cupti-cu12"),
    };
    let install = format!(
        "Install it from the CUDA {major} toolkit or with `pip install {package}`, and add its folder to `{}`.",
        if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" }
    );
    let loaded = |path: PathBuf| Some((load(&path)?, path));
    let Some((library, path)) = cupti_candidates(newest).into_iter().find_map(loaded) else {
        return Err(format!("CUPTI is missing. {install}"));
    };
    let found = format!("CUPTI (`{}`)", path.display());
    match version(&library, b"cuptiGetVersion\0") {
        Some(api) if is_supported_cupti(api) => Ok(format!("{found} has API version {api}.")),
        Some(api) => Err(format!("{found} has the unsupported API version {api}. {install}")),
        // That of CUDA 13.5 does so where there is no driver.
        None => Err(format!("{found} loads but gives no version. It may need a working driver.")),
    }
}

/// The places where `tracy-instrument-cuda` looks, in its order.
fn cupti_candidates(newest: u32) -> Vec<PathBuf> {
    let toolkits =
        ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let toolkits = toolkits.chain(["/usr/local/cuda".into()]).filter(|root| root.is_absolute());
    let folders =
        toolkits.flat_map(|root| ["extras/CUPTI/lib64", "lib64", "lib"].map(|lib| root.join(lib)));
    if cfg!(windows) {
        // The library's name there holds its release date.
        let path = env::var_os("PATH").unwrap_or_default();
        let files = folders
            .chain(env::split_paths(&path).filter(|folder| folder.is_absolute()))
            .flat_map(std::fs::read_dir)
            .flatten();
        let cupti = files.flatten().filter(|file| {
            let name = file.file_name().to_string_lossy().to_lowercase();
            name.starts_with("cupti64_") && name.ends_with(".dll")
        });
        return cupti.map(|file| file.path()).collect();
    }
    // A bare name leaves the search to the system.
    let folders = [PathBuf::new()].into_iter().chain(folders);
    let names = (12..=newest).rev().map(|major| format!("libcupti.so.{major}"));
    let names: Vec<_> = names.chain(["libcupti.so".into()]).collect();
    folders.flat_map(|folder| names.iter().map(move |name| folder.join(name))).collect()
}

/// Never unloaded, since these libraries start threads.
fn load(path: &Path) -> Option<ManuallyDrop<Library>> {
    // SAFETY: NVIDIA's libraries may be loaded at any time, on any thread.
    unsafe { Library::new(path) }.ok().map(ManuallyDrop::new)
}

fn version(library: &Library, function: &[u8]) -> Option<u32> {
    let mut version = 0;
    // SAFETY: both version functions write one 32-bit integer and return a status.
    let status = unsafe {
        library.get::<unsafe extern "system" fn(*mut u32) -> u32>(function).ok()?(&mut version)
    };
    (status == 0).then_some(version)
}
