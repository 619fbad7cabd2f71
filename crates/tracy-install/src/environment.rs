//! The environment, and every variable of our own that the product reads.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

/// The target triple of this program, which is also the one that tools are built for.
pub const HOST_TARGET: &str = env!("TRACY_INSTALL_TARGET");

/// Names the Tracy version to use, in place of the project's.
pub const TRACY_TOOLS_VERSION: &str = "TRACY_TOOLS_VERSION";
/// Names the store's folder.
pub const TRACY_TOOLS_HOME: &str = "TRACY_TOOLS_HOME";
/// An `https://`, `http://` or `file://` base that holds the archives under their own file names.
pub const TRACY_TOOLS_MIRROR: &str = "TRACY_TOOLS_MIRROR";
/// Forbids the network when it is `1` or `true`.
pub const TRACY_TOOLS_OFFLINE: &str = "TRACY_TOOLS_OFFLINE";
/// Cargo's own switch, which acts as [`TRACY_TOOLS_OFFLINE`].
pub const CARGO_NET_OFFLINE: &str = "CARGO_NET_OFFLINE";
/// The seconds that a download may receive nothing before it is retried.
pub const TRACY_TOOLS_HTTP_TIMEOUT: &str = "TRACY_TOOLS_HTTP_TIMEOUT";
/// A token for GitHub's API, which raises its rate limit.
pub const TRACY_TOOLS_GITHUB_TOKEN: &str = "TRACY_TOOLS_GITHUB_TOKEN";
/// When it is `1`, a shim prints `tracy-tools shim` and exits with status 0.
pub const TRACY_TOOLS_IDENTIFY: &str = "TRACY_TOOLS_IDENTIFY";
/// What a shim answers to [`TRACY_TOOLS_IDENTIFY`].
pub const SHIM_IDENTITY: &str = "tracy-tools shim";
/// Set by a shim to the executable that it starts, so that a wrapper cannot lead back to it forever.
pub const TRACY_TOOLS_DISPATCHED: &str = "TRACY_TOOLS_DISPATCHED";
/// Turns colour off when it is not empty.
pub const NO_COLOR: &str = "NO_COLOR";

const DEFAULT_HTTP_TIMEOUT: Duration = Duration::from_secs(30);

/// The variables that probes and builds see: this process's own, with overrides.
///
/// `CMAKE`, `CXX` and `PKG_CONFIG` choose those programs.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    overrides: BTreeMap<OsString, OsString>,
}

impl Environment {
    /// Overrides one variable.
    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> &mut Self {
        self.overrides.insert(name.into(), value.into());
        self
    }

    /// The variable's value, unless it is unset or empty.
    pub(crate) fn var(&self, name: &str) -> Option<OsString> {
        let value = self.overrides.get(OsStr::new(name)).cloned().or_else(|| env::var_os(name));
        value.filter(|value| !value.is_empty())
    }

    /// Whether a variable forbids the network.
    pub fn is_offline(&self) -> bool {
        let is_on = |value: OsString| value == "1" || value.eq_ignore_ascii_case("true");
        [TRACY_TOOLS_OFFLINE, CARGO_NET_OFFLINE]
            .iter()
            .any(|name| self.var(name).is_some_and(is_on))
    }

    /// The window system of the desktop in use. `None` without one, and on macOS and Windows.
    pub fn window_system(&self) -> Option<WindowSystem> {
        let session = self.var("XDG_SESSION_TYPE").unwrap_or_default();
        if !cfg!(target_os = "linux") {
            None
        } else if self.var("WAYLAND_DISPLAY").is_some() || session == "wayland" {
            Some(WindowSystem::Wayland)
        } else {
            (self.var("DISPLAY").is_some() || session == "x11").then_some(WindowSystem::X11)
        }
    }

    /// How long a server may send nothing.
    pub(crate) fn http_timeout(&self) -> Result<Duration, String> {
        let Some(text) = self.var(TRACY_TOOLS_HTTP_TIMEOUT) else {
            return Ok(DEFAULT_HTTP_TIMEOUT);
        };
        match text.to_string_lossy().trim().parse::<u32>() {
            Ok(seconds @ 1..) => Ok(Duration::from_secs(seconds.into())),
            _ => Err(format!("`{TRACY_TOOLS_HTTP_TIMEOUT}` must be a whole number of seconds")),
        }
    }

    /// CMake's generator, unless it is CMake's default.
    pub(crate) fn cmake_generator(&self) -> Option<OsString> {
        let only_ninja =
            || self.find_program("make").is_none() && self.find_program("ninja").is_some();
        self.var("CMAKE_GENERATOR").or_else(|| (cfg!(unix) && only_ninja()).then(|| "Ninja".into()))
    }

    /// Sets what CMake, and the Git that it starts, need to run unattended.
    pub(crate) fn prepare_for_cmake(&self, command: &mut Command) {
        command.envs(self.cmake_generator().map(|generator| ("CMAKE_GENERATOR", generator)));
        // Nobody could answer a prompt, and the output is searched for English errors.
        command.env("GIT_TERMINAL_PROMPT", "0").env("LANGUAGE", "en");
    }

    pub(crate) fn is_overridden(&self, name: &str) -> bool {
        self.overrides.contains_key(OsStr::new(name))
    }

    pub(crate) fn apply(&self, mut command: Command) -> Command {
        command.envs(&self.overrides);
        command
    }

    /// A command for the program that `variable` names, or else for `default`.
    pub(crate) fn command(&self, variable: &str, default: &str) -> Command {
        self.apply(Command::new(self.var(variable).unwrap_or_else(|| default.into())))
    }

    /// Searches `PATH` for an executable.
    pub(crate) fn find_program(&self, name: &str) -> Option<PathBuf> {
        which::which_in_global(name, self.var("PATH")).ok()?.next()
    }
}

/// What the GUI draws with on Linux. One build supports only one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowSystem {
    /// Upstream's default.
    Wayland,
    /// Upstream's `LEGACY` build.
    X11,
}

impl WindowSystem {
    /// The CMake argument that selects it.
    pub fn cmake_argument(self) -> &'static str {
        match self {
            Self::Wayland => "-DLEGACY=OFF",
            Self::X11 => "-DLEGACY=ON",
        }
    }
}
