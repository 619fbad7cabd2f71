//! The programs and libraries that Tracy's build can use.

use super::dependency::Dependency;
use super::dependency::Search::{CMake, Compiler, ExactVersion, Modules, PkgConfig, Program, Python3};

// Packages: apt, dnf, pacman, apk, brew.
pub const COMPILER: Dependency = Dependency::new("a C++20 compiler", Compiler, ["g++", "gcc-c++", "gcc", "g++", ""]);
pub const CMAKE: Dependency = Dependency::new("CMake 3.16 or later", CMake { minimum: (3, 16) }, ["cmake"; 5]);
pub const CMAKE_3_19: Dependency = Dependency::new("CMake 3.19 or later", CMake { minimum: (3, 19) }, ["cmake"; 5]);
pub const CMAKE_3_21: Dependency = Dependency::new("CMake 3.21 or later", CMake { minimum: (3, 21) }, ["cmake"; 5]);
pub const CMAKE_3_25: Dependency = Dependency::new("CMake 3.25 or later", CMake { minimum: (3, 25) }, ["cmake"; 5]);
pub const MAKE: Dependency = Dependency::new("make or ninja", Program(&["make", "gmake", "ninja"]), ["make", "make", "make", "make", "ninja"]);
pub const PKG_CONFIG: Dependency = Dependency::new("pkg-config", PkgConfig, ["pkg-config", "pkgconf-pkg-config", "pkgconf", "pkgconf", "pkgconf"]);
pub const GIT: Dependency = Dependency::new("git", Program(&["git"]), ["git"; 5]);
pub const PATCH: Dependency = Dependency::new("patch", Program(&["patch"]), ["patch", "patch", "patch", "patch", ""]);
pub const PYTHON: Dependency = Dependency::new("Python 3", Python3, ["python3", "python3", "python", "python3", "python"]);
// The build takes only this exact version, so no package is suggested.
pub const PANDOC: Dependency = Dependency::new("pandoc 3.12.1", ExactVersion { program: "pandoc", first_line: "pandoc 3.12.1" }, [""; 5]);

pub const CAPSTONE_4_OR_5: Dependency = Dependency::new("capstone 4 or 5", Modules("capstone >= 4 capstone < 6"), ["libcapstone-dev", "capstone-devel", "capstone", "capstone-dev", "capstone"]);
// The packages of that name hold an older version, so none is suggested.
pub const CAPSTONE_6: Dependency = Dependency::new("capstone 6", Modules("capstone >= 6"), [""; 5]);
pub const TBB: Dependency = Dependency::new("TBB", Modules("tbb"), ["libtbb-dev", "tbb-devel", "onetbb", "onetbb-dev", "tbb"]);
pub const FREETYPE: Dependency = Dependency::new("FreeType", Modules("freetype2"), ["libfreetype-dev", "freetype-devel", "freetype2", "freetype-dev", "freetype"]);
pub const CURL: Dependency = Dependency::new("libcurl 7.87 or later", Modules("libcurl >= 7.87.0"), ["libcurl4-openssl-dev", "libcurl-devel", "curl", "curl-dev", "curl"]);
pub const OPENSSL: Dependency = Dependency::new("OpenSSL", Modules("openssl"), ["libssl-dev", "openssl-devel", "openssl", "openssl-dev", "openssl"]);
pub const PUGIXML: Dependency = Dependency::new("pugixml", Modules("pugixml"), ["libpugixml-dev", "pugixml-devel", "pugixml", "pugixml-dev", "pugixml"]);

pub const GLFW: Dependency = Dependency::new("GLFW", Modules("glfw3"), ["libglfw3-dev", "glfw-devel", "glfw", "glfw-dev", "glfw"]);
pub const X11: Dependency = Dependency::new("X11", Modules("x11"), ["libx11-dev", "libX11-devel", "libx11", "libx11-dev", "libx11"]);
pub const XRANDR: Dependency = Dependency::new("Xrandr", Modules("xrandr"), ["libxrandr-dev", "libXrandr-devel", "libxrandr", "libxrandr-dev", "libxrandr"]);
pub const XINERAMA: Dependency = Dependency::new("Xinerama", Modules("xinerama"), ["libxinerama-dev", "libXinerama-devel", "libxinerama", "libxinerama-dev", "libxinerama"]);
pub const XCURSOR: Dependency = Dependency::new("Xcursor", Modules("xcursor"), ["libxcursor-dev", "libXcursor-devel", "libxcursor", "libxcursor-dev", "libxcursor"]);
pub const XI: Dependency = Dependency::new("XInput", Modules("xi"), ["libxi-dev", "libXi-devel", "libxi", "libxi-dev", "libxi"]);
pub const WAYLAND: Dependency = Dependency::new("Wayland", Modules("wayland-client wayland-egl wayland-cursor"), ["libwayland-dev", "wayland-devel", "wayland", "wayland-dev", "wayland"]);
pub const WAYLAND_SCANNER: Dependency = Dependency::new("wayland-scanner", Program(&["wayland-scanner"]), ["libwayland-bin", "wayland-devel", "wayland", "wayland-dev", "wayland"]);
pub const WAYLAND_PROTOCOLS: Dependency = Dependency::new("wayland-protocols 1.32 or later", Modules("wayland-protocols >= 1.32"), ["wayland-protocols", "wayland-protocols-devel", "wayland-protocols", "wayland-protocols", "wayland-protocols"])
    .or_else("pass `--cmake-arg -DLEGACY=ON` for an X11 GUI, which also runs on a Wayland desktop");
pub const EGL: Dependency = Dependency::new("EGL", Modules("egl"), ["libegl-dev", "libglvnd-devel", "libglvnd", "mesa-dev", "mesa"]);
pub const XKBCOMMON: Dependency = Dependency::new("xkbcommon", Modules("xkbcommon"), ["libxkbcommon-dev", "libxkbcommon-devel", "libxkbcommon", "libxkbcommon-dev", "libxkbcommon"]);
pub const DBUS: Dependency = Dependency::new("D-Bus", Modules("dbus-1"), ["libdbus-1-dev", "dbus-devel", "dbus", "dbus-dev", "dbus"]);
pub const GTK: Dependency = Dependency::new("GTK 3", Modules("gtk+-3.0"), ["libgtk-3-dev", "gtk3-devel", "gtk3", "gtk+3.0-dev", "gtk+3"]);
