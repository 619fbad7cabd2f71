//! The arguments that each Tracy version's CMake projects get.

use std::ffi::OsString;
use std::path::Path;

use tracy_versions::Version;

use crate::probe::{BuildSettings, Probe};
use crate::{SourceTree, Tool};

/// Variables that CMake reads only while it configures.
pub(super) const CONFIGURING_VARIABLES: [&str; 11] = [
    "CC",
    "CFLAGS",
    "CMAKE",
    "CMAKE_GENERATOR",
    "CMAKE_PREFIX_PATH",
    "CMAKE_TOOLCHAIN_FILE",
    "CXX",
    "CXXFLAGS",
    "LDFLAGS",
    "PKG_CONFIG_LIBDIR",
    "PKG_CONFIG_PATH",
];

pub(super) fn cmake_arguments(
    settings: &BuildSettings<'_>,
    source: &SourceTree,
    tool: Tool,
    probe: &Probe,
    download_cache: &Path,
) -> Vec<OsString> {
    let mut defaults = vec![
        "--no-warn-unused-cli",
        // Without this, `-march=native` ties the executable to this processor.
        "-DNO_ISA_EXTENSIONS=ON",
        // CMake 4 refuses the oldest of the dependencies otherwise.
        "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
    ];
    if settings.version >= Version::new(0, 14, 0) {
        // Link-time optimisation breaks some toolchains.
        defaults.push("-DNO_LTO=ON");
    }
    let needs_its_commit =
        (Version::new(0, 12, 0)..Version::new(0, 12, 2)).contains(&settings.version);
    if needs_its_commit && !source.root().join(".git").exists() {
        // These fail when Git knows no commit, but not when there is no Git.
        defaults.push("-DCMAKE_DISABLE_FIND_PACKAGE_Git=ON");
    }
    defaults.extend(probe.cmake_arguments(tool));

    let mut arguments: Vec<OsString> = defaults.into_iter().map(OsString::from).collect();
    let mut cache = OsString::from("-DCPM_SOURCE_CACHE:PATH=");
    cache.push(download_cache);
    arguments.extend(settings.cmake_args.iter().cloned());
    arguments.push(cache);
    if tool != Tool::Profiler {
        // Up to 0.13 every project configures the GUI's libraries too. These come last, so that a
        // choice meant for the GUI cannot make a command-line tool need D-Bus, X11 or GLFW.
        arguments.extend(["-DNO_FILESELECTOR=ON", "-DLEGACY=OFF"].map(OsString::from));
    }
    arguments
}
