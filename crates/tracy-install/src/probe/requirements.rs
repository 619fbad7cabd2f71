//! The differences between Tracy versions, as read in their `cmake/vendor.cmake` and projects.
//!
//! zstd is absent: every version bundles or downloads it, and none can use the system's.

use std::collections::HashMap;
use std::ffi::OsString;

use tracy_versions::Version;

use super::dependency::Dependency;
use super::offer::Offer;
use super::packages::PackageManager;
use super::status::{DependencyStatus, Need};
use super::table::*;
use crate::cmake_args::{cmake_value, names_a_copy};
use crate::{Environment, Tool, WindowSystem};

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
        let cmake = match tool {
            GUI if self.since(13) => CMAKE_3_25,
            GUI if self.since(12) => CMAKE_3_21,
            // The projects ask for 3.16, but PPQSort does not configure with it.
            _ if self.since(12) => CMAKE_3_19,
            _ => CMAKE,
        };
        self.check(tool, Need::Required, cmake);
        if cfg!(unix) {
            self.check(tool, Need::Required, MAKE);
            let need = if LINUX && tool == GUI { Need::Required } else { Need::SavesDownload };
            self.check(tool, need, PKG_CONFIG);
        }
        // Dependencies are cloned, and from 0.12 some are patched, also the user's own copies.
        if !self.settings.offline {
            self.check(tool, Need::Required, GIT);
        }
        let has_copies = self.settings.cmake_args.iter().any(names_a_copy);
        if cfg!(unix) && self.since(12) && (!self.settings.offline || has_copies) {
            self.check(tool, Need::Required, PATCH);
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
    }

    fn gui(&mut self) {
        self.check(GUI, Need::SavesDownload, FREETYPE);
        if !LINUX {
            self.check(GUI, Need::SavesDownload, GLFW);
        }
        if self.since(13) {
            self.check(GUI, Need::SavesDownload, PUGIXML);
            // A downloaded curl does not configure without a TLS library.
            if !self.check(GUI, Need::SavesDownload, CURL) && LINUX {
                self.check(GUI, Need::Required, OPENSSL);
            }
        }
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
        if self.option("LEGACY").unwrap_or_else(|| self.prefers_x11(&wayland)) {
            return self.x11();
        }
        for library in wayland {
            self.check(GUI, Need::Required, library);
        }
    }

    fn prefers_x11(&mut self, wayland: &[Dependency]) -> bool {
        let environment = self.settings.environment;
        let desktop = environment.window_system();
        if desktop == Some(WindowSystem::X11) {
            return true;
        }
        // An X11 GUI also runs on a Wayland desktop, and Debian 12 has no new enough protocols.
        let offer =
            || Offer::of(&WAYLAND_PROTOCOLS, PackageManager::detect(environment), environment);
        if !self.since(12) && !self.has(WAYLAND_PROTOCOLS) && matches!(offer(), Offer::None(_)) {
            return true;
        }
        let has_wayland = wayland.iter().all(|&library| self.has(library));
        desktop.is_none() && !has_wayland && self.has(GLFW) && self.has(X11)
    }

    fn x11(&mut self) {
        // The file dialog and a downloaded GLFW would both ask for Wayland too.
        let arguments = ["-DLEGACY=ON", "-DNFD_WAYLAND=OFF", "-DGLFW_BUILD_WAYLAND=OFF"];
        self.result.cmake_arguments.extend(arguments.map(|argument| (GUI, argument)));
        self.check(GUI, Need::Required, X11);
        self.check(GUI, Need::Required, XRANDR);
        if !self.check(GUI, Need::SavesDownload, GLFW) {
            for library in [XINERAMA, XCURSOR, XI] {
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
        let value = cmake_value(self.settings.cmake_args, name)?;
        Some(["ON", "1", "TRUE", "YES", "Y"].iter().any(|on| value.eq_ignore_ascii_case(on)))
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
        let name = dependency.name;
        let found = self.find(dependency);
        let present = found.is_some();
        let statuses = &mut self.result.dependencies;
        match statuses.iter_mut().find(|status| (status.name, status.need) == (name, need)) {
            Some(status) => status.tools.push(tool),
            None => {
                statuses.push(DependencyStatus { name, need, tools: vec![tool], found, dependency })
            }
        }
        present
    }
}
