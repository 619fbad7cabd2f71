//! What each Tracy version's build needs, and whether this machine has it.

mod dependency;
mod packages;

use std::collections::HashMap;
use std::ffi::OsString;

use tracy_versions::Version;

use crate::builder::switch;
use crate::{Environment, Tool};
use dependency::*;
use packages::Packages;
pub use packages::{InstallCommand, PackageManager};

/// The state of this machine for a build, from [`crate::Builder::probe`].
#[derive(Clone, Debug)]
pub struct Probe {
    findings: Vec<Finding>,
    arguments: Vec<(Tool, &'static str)>,
    environment: Environment,
}

/// One program or library that the build looks for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Its name, with the versions that will do.
    pub name: &'static str,
    /// What happens without it.
    pub need: Need,
    /// The tools that need it in this way.
    pub tools: Vec<Tool>,
    /// The version or path that was found; `None` when it is missing.
    pub found: Option<String>,
    packages: Packages,
}

/// How much a build depends on something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// The tool cannot be built without it.
    Required,
    /// Without it, CMake downloads and compiles a copy.
    SavesDownload,
}

impl Probe {
    /// Looks for what `install` needs to build `tools` of `version` for the desktop in use.
    pub fn for_version(version: Version, tools: &[Tool], environment: &Environment) -> Self {
        let desktop = environment.window_system().map(|system| system.cmake_argument().into());
        Self::run(version, tools, desktop.as_slice(), environment.is_offline(), environment)
    }

    pub(crate) fn run(
        version: Version,
        tools: &[Tool],
        cmake_args: &[OsString],
        offline: bool,
        environment: &Environment,
    ) -> Self {
        let environment = environment.clone();
        let probe = Probe { findings: Vec::new(), arguments: Vec::new(), environment };
        let mut survey = Survey { version, cmake_args, offline, probe, searched: HashMap::new() };
        for &tool in tools {
            survey.toolchain(tool);
            survey.libraries(tool);
            if tool == Tool::Profiler {
                survey.gui();
            }
        }
        survey.probe
    }

    /// Everything that was looked for.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Everything that was not found.
    pub fn missing(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.found.is_none())
    }

    /// What `tool` requires and this machine lacks.
    pub fn blockers(&self, tool: Tool) -> impl Iterator<Item = &Finding> {
        self.missing().filter(move |f| f.need == Need::Required && f.tools.contains(&tool))
    }

    /// The one command that installs all that is missing, as far as `manager` has it.
    pub fn install_command(&self, manager: PackageManager) -> Option<InstallCommand> {
        let wanted = self.missing().map(|finding| finding.packages);
        InstallCommand::new(manager, wanted, &self.environment)
    }

    /// The arguments that make `tool`'s project use what was found.
    pub(crate) fn cmake_arguments(&self, tool: Tool) -> impl Iterator<Item = &'static str> {
        self.arguments.iter().filter(move |(of, _)| *of == tool).map(|&(_, argument)| argument)
    }
}

const LINUX: bool = cfg!(target_os = "linux");

/// The differences between Tracy versions, as read in their `cmake/vendor.cmake` and projects.
///
/// zstd is absent: every version bundles or downloads it, and none can use the system's.
struct Survey<'a> {
    version: Version,
    cmake_args: &'a [OsString],
    offline: bool,
    probe: Probe,
    searched: HashMap<&'static str, Option<String>>,
}

impl Survey<'_> {
    fn toolchain(&mut self, tool: Tool) {
        self.note(tool, Need::Required, COMPILER);
        let newer_cmake = tool == Tool::Profiler && self.since(13);
        self.note(tool, Need::Required, if newer_cmake { CMAKE_FOR_GUI } else { CMAKE });
        if cfg!(unix) {
            self.note(tool, Need::Required, MAKE);
            let required = LINUX && tool == Tool::Profiler;
            self.note(
                tool,
                if required { Need::Required } else { Need::SavesDownload },
                PKG_CONFIG,
            );
        }
        // Dependencies are cloned, and from 0.12 some are patched.
        if !self.offline {
            self.note(tool, Need::Required, GIT);
            if cfg!(unix) && self.since(12) {
                self.note(tool, Need::Required, PATCH);
            }
        }
    }

    fn libraries(&mut self, tool: Tool) {
        let capstone = if self.since(12) { CAPSTONE_6 } else { CAPSTONE_4_OR_5 };
        if self.note(tool, Need::SavesDownload, capstone) {
            self.probe.arguments.push((tool, "-DDOWNLOAD_CAPSTONE=OFF"));
        }
        if LINUX && !self.since(12) && self.switch("NO_PARALLEL_STL") != Some(true) {
            self.note(tool, Need::SavesDownload, TBB);
        }
        // Before 0.14 every project configures the GUI's libraries.
        if tool == Tool::Profiler || !self.since(14) {
            self.note(tool, Need::SavesDownload, FREETYPE);
            if !LINUX {
                self.note(tool, Need::SavesDownload, GLFW);
            }
            if self.since(13) {
                self.note(tool, Need::SavesDownload, PUGIXML);
                // A downloaded curl does not configure without a TLS library.
                if !self.note(tool, Need::SavesDownload, CURL) && LINUX {
                    self.note(tool, Need::Required, OPENSSL);
                }
            }
        }
    }

    fn gui(&mut self) {
        const GUI: Tool = Tool::Profiler;
        if self.since(15) {
            self.note(GUI, Need::Required, PYTHON);
            self.note(GUI, Need::SavesDownload, PANDOC);
        }
        if !LINUX {
            return;
        }

        let mut wayland = vec![WAYLAND, WAYLAND_SCANNER, EGL, XKBCOMMON];
        if !self.since(12) {
            wayland.push(WAYLAND_PROTOCOLS);
        }
        let x11 = self.switch("LEGACY").unwrap_or_else(|| {
            !wayland.iter().all(|&library| self.has(library)) && self.has(GLFW) && self.has(X11)
        });
        if x11 {
            self.probe.arguments.push((GUI, "-DLEGACY=ON"));
            self.note(GUI, Need::Required, X11);
            self.note(GUI, Need::SavesDownload, GLFW);
        } else {
            for library in wayland {
                self.note(GUI, Need::Required, library);
            }
        }

        if self.switch("NO_FILESELECTOR") != Some(true) {
            let gtk = (self.switch("GTK_FILESELECTOR"))
                .unwrap_or_else(|| !self.has(DBUS) && self.has(GTK));
            if gtk {
                self.probe.arguments.push((GUI, "-DGTK_FILESELECTOR=ON"));
            }
            self.note(GUI, Need::Required, if gtk { GTK } else { DBUS });
        }
    }

    /// Whether the tree is Tracy 0.`minor` or later.
    fn since(&self, minor: u8) -> bool {
        self.version >= Version::new(0, minor, 0)
    }

    fn switch(&self, name: &str) -> Option<bool> {
        switch(self.cmake_args, name)
    }

    fn find(&mut self, dependency: Dependency) -> Option<String> {
        let search = || dependency.find(&self.probe.environment);
        self.searched.entry(dependency.name).or_insert_with(search).clone()
    }

    fn has(&mut self, dependency: Dependency) -> bool {
        self.find(dependency).is_some()
    }

    /// Records that `tool` needs `dependency`, and returns whether it is there.
    fn note(&mut self, tool: Tool, need: Need, dependency: Dependency) -> bool {
        let Dependency { name, packages, .. } = dependency;
        let found = self.find(dependency);
        let present = found.is_some();
        let findings = &mut self.probe.findings;
        match findings.iter_mut().find(|finding| (finding.name, finding.need) == (name, need)) {
            Some(finding) => finding.tools.push(tool),
            None => findings.push(Finding { name, need, tools: vec![tool], found, packages }),
        }
        present
    }
}
