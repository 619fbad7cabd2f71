//! The arguments that each Tracy version's CMake projects get.

use std::ffi::OsString;
use std::path::Path;

use tracy_versions::Version;

use crate::{Builder, Probe, Tool};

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
    builder: &Builder,
    tool: Tool,
    probe: &Probe,
    download_cache: &Path,
) -> Vec<OsString> {
    let mut ours = vec![
        "--no-warn-unused-cli",
        // Without this, `-march=native` ties the executable to this processor.
        "-DNO_ISA_EXTENSIONS=ON",
        // CMake 4 refuses the oldest of the dependencies otherwise.
        "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
    ];
    if builder.source.version() >= Version::new(0, 14, 0) {
        // Link-time optimisation breaks some toolchains.
        ours.push("-DNO_LTO=ON");
    }
    if builder.offline {
        ours.push("-DFETCHCONTENT_FULLY_DISCONNECTED=ON");
    }
    ours.extend(probe.cmake_arguments(tool));

    let mut arguments: Vec<OsString> = ours.into_iter().map(OsString::from).collect();
    let mut cache = OsString::from("-DCPM_SOURCE_CACHE:PATH=");
    cache.push(download_cache);
    arguments.push(cache);
    arguments.extend(builder.cmake_args.iter().cloned());
    if tool != Tool::Profiler {
        // Up to 0.13 every project configures the GUI's libraries too. These come last, so that a
        // choice meant for the GUI cannot make a command-line tool need D-Bus, X11 or GLFW.
        arguments.extend(["-DNO_FILESELECTOR=ON", "-DLEGACY=OFF"].map(OsString::from));
    }
    arguments
}

/// The last value that `arguments` give to the CMake option `name`.
pub(crate) fn switch(arguments: &[OsString], name: &str) -> Option<bool> {
    arguments.iter().rev().find_map(|argument| {
        let argument = argument.to_str()?;
        // `-D` may be an argument of its own, and the name may carry a type.
        let (key, value) = argument.strip_prefix("-D").unwrap_or(argument).split_once('=')?;
        let on = ["ON", "1", "TRUE", "YES", "Y"].iter().any(|on| value.eq_ignore_ascii_case(on));
        (key.trim().split(':').next() == Some(name)).then_some(on)
    })
}
