//! The programs and libraries that Tracy's build can use, and how to look for each.

use std::fs;
use std::process::Command;
use std::time::Duration;

use super::packages::Packages;
use crate::{Environment, HOST_TARGET, process};

const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub(super) struct Dependency {
    pub(super) name: &'static str,
    search: Search,
    pub(super) packages: Packages,
}

#[derive(Clone, Copy, Debug)]
enum Search {
    Compiler,
    CMake {
        oldest: (u32, u32),
    },
    PkgConfig,
    /// Any one of these programs.
    Program(&'static [&'static str]),
    /// A program whose `--version` starts with exactly this line.
    Titled {
        program: &'static str,
        title: &'static str,
    },
    /// All of these pkg-config modules, with their version bounds.
    Modules(&'static str),
}

const fn dependency(name: &'static str, search: Search, packages: Packages) -> Dependency {
    Dependency { name, search, packages }
}

pub(super) use table::*;

#[rustfmt::skip]
mod table {
    use super::Search::{CMake, Compiler, Modules, PkgConfig, Program, Titled};
    use super::{Dependency as D, dependency as d};

    // Packages: apt, dnf, pacman, apk, brew.
    pub const COMPILER: D = d("a C++20 compiler", Compiler, ["g++", "gcc-c++", "gcc", "g++", ""]);
    pub const CMAKE: D = d("CMake 3.16 or later", CMake { oldest: (3, 16) }, ["cmake"; 5]);
    pub const CMAKE_FOR_GUI: D = d("CMake 3.25 or later", CMake { oldest: (3, 25) }, ["cmake"; 5]);
    pub const MAKE: D = d("make or ninja", Program(&["make", "gmake", "ninja"]), ["make", "make", "make", "make", "ninja"]);
    pub const PKG_CONFIG: D = d("pkg-config", PkgConfig, ["pkg-config", "pkgconf-pkg-config", "pkgconf", "pkgconf", "pkgconf"]);
    pub const GIT: D = d("git", Program(&["git"]), ["git"; 5]);
    pub const PATCH: D = d("patch", Program(&["patch"]), ["patch", "patch", "patch", "patch", ""]);
    pub const PYTHON: D = d("Python 3", Program(&["python3", "python"]), ["python3", "python3", "python", "python3", "python"]);
    // The build takes only this very version, so no package is suggested.
    pub const PANDOC: D = d("pandoc 3.12.1", Titled { program: "pandoc", title: "pandoc 3.12.1" }, [""; 5]);

    pub const CAPSTONE_4_OR_5: D = d("capstone 4 or 5", Modules("capstone >= 4 capstone < 6"), ["libcapstone-dev", "capstone-devel", "capstone", "capstone-dev", "capstone"]);
    // The packages of that name hold an older version, so none is suggested.
    pub const CAPSTONE_6: D = d("capstone 6", Modules("capstone >= 6"), [""; 5]);
    pub const TBB: D = d("TBB", Modules("tbb"), ["libtbb-dev", "tbb-devel", "onetbb", "onetbb-dev", "tbb"]);
    pub const FREETYPE: D = d("FreeType", Modules("freetype2"), ["libfreetype-dev", "freetype-devel", "freetype2", "freetype-dev", "freetype"]);
    pub const CURL: D = d("libcurl 7.87 or later", Modules("libcurl >= 7.87.0"), ["libcurl4-openssl-dev", "libcurl-devel", "curl", "curl-dev", "curl"]);
    pub const OPENSSL: D = d("OpenSSL", Modules("openssl"), ["libssl-dev", "openssl-devel", "openssl", "openssl-dev", "openssl"]);
    pub const PUGIXML: D = d("pugixml", Modules("pugixml"), ["libpugixml-dev", "pugixml-devel", "pugixml", "pugixml-dev", "pugixml"]);

    pub const GLFW: D = d("GLFW", Modules("glfw3"), ["libglfw3-dev", "glfw-devel", "glfw", "glfw-dev", "glfw"]);
    pub const X11: D = d("X11", Modules("x11"), ["libx11-dev", "libX11-devel", "libx11", "libx11-dev", "libx11"]);
    pub const WAYLAND: D = d("Wayland", Modules("wayland-client wayland-egl wayland-cursor"), ["libwayland-dev", "wayland-devel", "wayland", "wayland-dev", "wayland"]);
    pub const WAYLAND_SCANNER: D = d("wayland-scanner", Program(&["wayland-scanner"]), ["libwayland-bin", "wayland-devel", "wayland", "wayland-dev", "wayland"]);
    pub const WAYLAND_PROTOCOLS: D = d("wayland-protocols 1.32 or later", Modules("wayland-protocols >= 1.32"), ["wayland-protocols", "wayland-protocols-devel", "wayland-protocols", "wayland-protocols", "wayland-protocols"]);
    pub const EGL: D = d("EGL", Modules("egl"), ["libegl-dev", "libglvnd-devel", "libglvnd", "mesa-dev", "mesa"]);
    pub const XKBCOMMON: D = d("xkbcommon", Modules("xkbcommon"), ["libxkbcommon-dev", "libxkbcommon-devel", "libxkbcommon", "libxkbcommon-dev", "libxkbcommon"]);
    pub const DBUS: D = d("D-Bus", Modules("dbus-1"), ["libdbus-1-dev", "dbus-devel", "dbus", "dbus-dev", "dbus"]);
    pub const GTK: D = d("GTK 3", Modules("gtk+-3.0"), ["libgtk-3-dev", "gtk3-devel", "gtk3", "gtk+3.0-dev", "gtk+3"]);
}

impl Dependency {
    /// The version or path of what was found.
    pub(super) fn find(&self, environment: &Environment) -> Option<String> {
        let pkg_config = || environment.command("PKG_CONFIG", "pkg-config");
        match self.search {
            Search::Compiler => find_compiler(environment),
            Search::CMake { oldest } => {
                let title = first_line(environment.command("CMAKE", "cmake").arg("--version"))?;
                let (_, version) = title.strip_prefix("cmake")?.split_once(" version ")?;
                let mut numbers = version.split('.').map(|number| number.parse().ok());
                ((numbers.next()??, numbers.next()??) >= oldest).then(|| version.to_owned())
            }
            Search::PkgConfig => first_line(pkg_config().arg("--version")),
            Search::Program(names) => (names.iter())
                .find_map(|name| environment.find_program(name))
                .map(|path| path.display().to_string()),
            Search::Titled { program, title } => {
                first_line(environment.apply(Command::new(program)).arg("--version"))
                    .filter(|line| line == title)
            }
            Search::Modules(modules) => {
                first_line(pkg_config().args(["--exists", modules]))?;
                first_line(pkg_config().arg("--modversion").args(modules.split(' ').next()))
            }
        }
    }
}

/// Finds the compiler as the `cmake` crate does, and has it compile some C++20.
fn find_compiler(environment: &Environment) -> Option<String> {
    let scratch = tempfile::tempdir().ok()?;
    let program = "#include <bit>\n#include <concepts>\n\
                   template <std::integral T> consteval T same(T value) { return value; }\n\
                   int main() { return same(std::popcount(0u)); }\n";
    fs::write(scratch.path().join("probe.cpp"), program).ok()?;
    let mut build = cc::Build::new();
    build.cpp(true).std("c++20").opt_level(0).debug(false).out_dir(scratch.path());
    build.target(HOST_TARGET).host(HOST_TARGET).cargo_metadata(false).cargo_warnings(false);
    // `cc` reads this process's own `CXX`, and understands wrappers and flags in it.
    if environment.is_overridden("CXX") {
        build.compiler(environment.var("CXX")?);
    }
    let compiler = build.try_get_compiler().ok()?;
    let mut command = environment.apply(compiler.to_command());
    first_line(command.args(["-c", "probe.cpp"]).current_dir(scratch.path()))?;
    Some(compiler.path().display().to_string())
}

/// The first line that `command` prints, if it succeeds.
fn first_line(command: &mut Command) -> Option<String> {
    let (status, output) = process::run(command, TIME_LIMIT).ok()?;
    status.success().then(|| output.lines().next().unwrap_or_default().to_owned())
}
