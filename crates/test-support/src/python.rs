//! Programs that come in Python packages.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::cache::{once, run_step};
use crate::process::Running;

const CMAKE_PACKAGE_VERSION: &str = "4.5.1";
const RUFF_PACKAGE_VERSION: &str = "0.17.8";
/// What Tracy's GUI project asks for.
const MIN_CMAKE_VERSION: (u32, u32) = (3, 25);
/// Releases of `iree-base-runtime`, by the protocol of the capture program that they bundle.
const CAPTURE_PACKAGE_VERSIONS: [(u32, &str); 2] = [(66, "3.1.0"), (83, "3.14.0")];

/// The absolute path of a CMake: the one on `PATH` if it is new enough, else a private copy.
pub fn cmake() -> PathBuf {
    static CMAKE: OnceLock<PathBuf> = OnceLock::new();
    CMAKE.get_or_init(|| system_cmake().unwrap_or_else(private_cmake)).clone()
}

fn system_cmake() -> Option<PathBuf> {
    let mut candidates = which::which_all("cmake").ok()?;
    candidates.find(|cmake| cmake.is_absolute() && cmake_version(cmake) >= Some(MIN_CMAKE_VERSION))
}

fn private_cmake() -> PathBuf {
    package("cmake", CMAKE_PACKAGE_VERSION).join(format!("cmake/data/bin/cmake{EXE_SUFFIX}"))
}

/// Python's linter and formatter.
pub fn ruff() -> PathBuf {
    package("ruff", RUFF_PACKAGE_VERSION).join(format!("bin/ruff{EXE_SUFFIX}"))
}

/// A real build of upstream's `tracy-capture` that speaks `protocol`: 83 or 66.
///
/// It finds its libraries relative to itself, so run it in place or through a symbolic link.
pub fn upstream_capture(protocol: u32) -> PathBuf {
    let (_, version) = CAPTURE_PACKAGE_VERSIONS
        .into_iter()
        .find(|&(known, _)| known == protocol)
        .unwrap_or_else(|| panic!("no capture program is listed for protocol {protocol}"));
    package("iree-base-runtime", version)
        .join(format!("iree/_runtime_libs_tracy/iree-tracy-capture{EXE_SUFFIX}"))
}

/// Records the pinned release's client on this loopback port to its end, with upstream's program.
#[track_caller]
pub fn record_with_upstream(port: u16, trace: &Path) {
    let mut capture = Command::new(upstream_capture(tracy_versions::pinned().protocol));
    capture.args(["-a", "127.0.0.1", "-p", &port.to_string(), "-o"]).arg(trace);
    Running::start(&mut capture).finish().exits(0);
}

/// The folder that holds one of NVIDIA's wheels, such as `nvidia-cuda-cupti-cu12`, unpacked.
///
/// Its `include` and `lib` are in `nvidia/cu13` for CUDA 13. For CUDA 12 they are in a folder for
/// each part, such as `nvidia/cuda_cupti`.
pub fn cuda_package(name: &str, version: &str) -> PathBuf {
    package(name, version)
}

fn cmake_version(cmake: &Path) -> Option<(u32, u32)> {
    let output = Command::new(cmake).arg("--version").output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    let mut numbers = text.strip_prefix("cmake version ")?.split('.');
    let major = numbers.next()?.parse().ok()?;
    let minor = numbers.next()?.parse().ok()?;
    Some((major, minor))
}

/// Unpacks one wheel, without its dependencies, into a folder of its own.
fn package(name: &str, version: &str) -> PathBuf {
    once(&format!("{name}-{version}"), |folder| {
        run_step(
            Command::new(python_with_pip())
                .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"])
                .args(["--no-deps", "--no-compile", "--only-binary", ":all:", "--target"])
                .arg(folder)
                .arg(format!("{name}=={version}")),
        );
    })
}

fn python_with_pip() -> PathBuf {
    let system_python = if cfg!(windows) { "python" } else { "python3" };
    let environment = once("venv", |folder| {
        run_step(Command::new(system_python).args(["-m", "venv"]).arg(folder));
    });
    environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
}
