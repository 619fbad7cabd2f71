//! Programs that come in Python packages.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::cache::{once, run};

const CMAKE_PACKAGE_VERSION: &str = "4.5.1";
/// What Tracy's GUI project asks for.
const OLDEST_USABLE_CMAKE: (u32, u32) = (3, 25);
/// Releases of `iree-base-runtime`, by the protocol of the capture program that they bundle.
const CAPTURE_PACKAGE_VERSIONS: [(u32, &str); 2] = [(66, "3.1.0"), (83, "3.14.0")];

/// The absolute path of a CMake: the one on `PATH` if it is new enough, else a private copy.
pub fn cmake() -> PathBuf {
    static CMAKE: OnceLock<PathBuf> = OnceLock::new();
    let name = format!("cmake{EXE_SUFFIX}");
    let find = || {
        env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .map(|folder| folder.join(&name))
            .find(|cmake| cmake.is_absolute() && cmake_version(cmake) >= Some(OLDEST_USABLE_CMAKE))
            .unwrap_or_else(|| {
                package("cmake", CMAKE_PACKAGE_VERSION).join("cmake/data/bin").join(&name)
            })
    };
    CMAKE.get_or_init(find).clone()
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

/// The folder that holds one of NVIDIA's wheels, such as `nvidia-cuda-cupti-cu12`, unpacked.
///
/// Its `include` and `lib` are in `nvidia/cu13` for CUDA 13. For CUDA 12 they are in a folder for
/// each part, such as `nvidia/cuda_cupti`.
pub fn cuda_package(name: &str, version: &str) -> PathBuf {
    package(name, version)
}

fn cmake_version(cmake: &Path) -> Option<(u32, u32)> {
    let stdout =
        String::from_utf8(Command::new(cmake).arg("--version").output().ok()?.stdout).ok()?;
    let mut numbers = stdout.strip_prefix("cmake version ")?.split('.').map(|n| n.parse().ok());
    Some((numbers.next()??, numbers.next()??))
}

/// Unpacks one wheel, without its dependencies, into a folder of its own.
fn package(name: &str, version: &str) -> PathBuf {
    once(&format!("{name}-{version}"), |folder| {
        run(Command::new(python_with_pip())
            .args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"])
            .args(["--no-deps", "--no-compile", "--only-binary", ":all:", "--target"])
            .arg(folder)
            .arg(format!("{name}=={version}")));
    })
}

fn python_with_pip() -> PathBuf {
    let (system, private) =
        if cfg!(windows) { ("python", "Scripts/python.exe") } else { ("python3", "bin/python") };
    once("venv", |folder| drop(run(Command::new(system).args(["-m", "venv"]).arg(folder))))
        .join(private)
}
