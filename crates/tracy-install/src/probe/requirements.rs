//! The differences between Tracy versions, as read in their `cmake/vendor.cmake` and projects.
//!
//! zstd is absent: every version bundles or downloads it, and none can use the system's.

use std::collections::HashMap;
use std::ffi::OsString;

use tracy_versions::Version;

use super::dependency::Dependency;
use super::status::{DependencyStatus, Need};
use super::table::*;
use crate::{Environment, Tool};

const LINUX: bool = cfg!(target_os = "linux");
const GUI: Tool = Tool::Profiler;

/// The choices that decide what a build needs.
pub(crate) struct BuildSettings<'a> {
    pub(crate) version: Version,
    pub(crate) cmake_args: &'a [OsString],
    pub(crate) offline: bool,
    pub(crate) environment: &'a Environment,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Requirements {
    pub(super) dependencies: Vec<DependencyStatus>,
    /// The arguments that make each tool's project use what was found.
    pub(super) cmake_arguments: Vec<(Tool, &'static str)>,
}

/// Looks for everything that `tools` need.
pub(super) fn check(settings: &BuildSettings<'_>, tools: &[Tool]) -> Requirements {
    let mut checker = Checker { settings, result: Requirements::default(), cache: HashMap::new() };
    for &tool in tools {
        checker.toolchain(tool);
        checker.libraries(tool);
        if tool == GUI {
            checker.gui();
        }
    }
    checker.result
}

struct Checker<'a> {
    settings: &'a BuildSettings<'a>,
    result: Requirements,
    /// What each search found, by the dependency's name. A search can start several programs.
    cache: HashMap<&'static str, Option<String>>,
}

impl Checker<'_> {
    fn toolchain(&mut self, tool: Tool) {
        self.check(tool, Need::Required, COMPILER);
        let newer_cmake = tool == GUI && self.since(13);
        self.check(tool, Need::Required, if newer_cmake { CMAKE_FOR_GUI } else { CMAKE });
        if cfg!(unix) {
            self.check(tool, Need::Required, MAKE);
            let need = if LINUX && tool == GUI { Need::Required } else { Need::SavesDownload };
            self.check(tool, need, PKG_CONFIG);
        }
        // Dependencies are cloned, and from 0.12 some are patched.
        if !self.settings.offline {
            self.check(tool, Need::Required, GIT);
            if cfg!(unix) && self.since(12) {
                self.check(tool, Need::Required, PATCH);
            }
        }
    }

    fn libraries(&mut self, tool: Tool) {
        let capstone = if self.since(12) { CAPSTONE_6 } else { CAPSTONE_4_OR_5 };
        if self.check(tool, Need::SavesDownload, capstone) {
            self.result.cmake_arguments.push((tool, "-DDOWNLOAD_CAPSTONE=OFF"));
        }
        if LINUX && !self.since(12) && self.option("NO_PARALLEL_STL") != Some(true) {
            self.check(tool, Need::SavesDownload, TBB);
        }
        // Before 0.14 every project configures the GUI's libraries.
        if tool == GUI || !self.since(14) {
            self.check(tool, Need::SavesDownload, FREETYPE);
            if !LINUX {
                self.check(tool, Need::SavesDownload, GLFW);
            }
            if self.since(13) {
                self.check(tool, Need::SavesDownload, PUGIXML);
                // A downloaded curl does not configure without a TLS library.
                if !self.check(tool, Need::SavesDownload, CURL) && LINUX {
                    self.check(tool, Need::Required, OPENSSL);
                }
            }
        }
    }

    fn gui(&mut self) {
        if self.since(15) {
            self.check(GUI, Need::Required, PYTHON);
            self.check(GUI, Need::SavesDownload, PANDOC);
        }
        if LINUX {
            self.window_system();
            self.file_dialog();
        }
    }

    fn window_system(&mut self) {
        let mut wayland = vec![WAYLAND, WAYLAND_SCANNER, EGL, XKBCOMMON];
        if !self.since(12) {
            wayland.push(WAYLAND_PROTOCOLS);
        }
        let x11 = self.option("LEGACY").unwrap_or_else(|| {
            !wayland.iter().all(|&library| self.has(library)) && self.has(GLFW) && self.has(X11)
        });
        if x11 {
            self.result.cmake_arguments.push((GUI, "-DLEGACY=ON"));
            self.check(GUI, Need::Required, X11);
            self.check(GUI, Need::SavesDownload, GLFW);
        } else {
            for library in wayland {
                self.check(GUI, Need::Required, library);
            }
        }
    }

    fn file_dialog(&mut self) {
        if self.option("NO_FILESELECTOR") != Some(true) {
            let gtk = (self.option("GTK_FILESELECTOR"))
                .unwrap_or_else(|| !self.has(DBUS) && self.has(GTK));
            if gtk {
                self.result.cmake_arguments.push((GUI, "-DGTK_FILESELECTOR=ON"));
            }
            self.check(GUI, Need::Required, if gtk { GTK } else { DBUS });
        }
    }

    /// Whether the tree is Tracy 0.`minor` or later.
    fn since(&self, minor: u8) -> bool {
        self.settings.version >= Version::new(0, minor, 0)
    }

    fn option(&self, name: &str) -> Option<bool> {
        cmake_option(self.settings.cmake_args, name)
    }

    fn find(&mut self, dependency: Dependency) -> Option<String> {
        let search = || dependency.find(self.settings.environment);
        self.cache.entry(dependency.name).or_insert_with(search).clone()
    }

    fn has(&mut self, dependency: Dependency) -> bool {
        self.find(dependency).is_some()
    }

    /// Records that `tool` needs `dependency`, and returns whether it is there.
    fn check(&mut self, tool: Tool, need: Need, dependency: Dependency) -> bool {
        let Dependency { name, packages, .. } = dependency;
        let found = self.find(dependency);
        let present = found.is_some();
        let statuses = &mut self.result.dependencies;
        match statuses.iter_mut().find(|status| (status.name, status.need) == (name, need)) {
            Some(status) => status.tools.push(tool),
            None => {
                statuses.push(DependencyStatus { name, need, tools: vec![tool], found, packages })
            }
        }
        present
    }
}

/// The last value that `arguments` give to the CMake option `name`.
fn cmake_option(arguments: &[OsString], name: &str) -> Option<bool> {
    arguments.iter().rev().find_map(|argument| {
        let argument = argument.to_str()?;
        // `-D` may be an argument of its own, and the name may carry a type.
        let (key, value) = argument.strip_prefix("-D").unwrap_or(argument).split_once('=')?;
        let on = ["ON", "1", "TRUE", "YES", "Y"].iter().any(|on| value.eq_ignore_ascii_case(on));
        (key.trim().split(':').next() == Some(name)).then_some(on)
    })
}
