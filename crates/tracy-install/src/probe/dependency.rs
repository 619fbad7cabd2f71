//! How to look for a program or a library.

use std::process::Command;
use std::time::Duration;

use super::compiler::try_tools_compiler;
use super::packages::Packages;
use crate::{Environment, process};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub(super) struct Dependency {
    pub(super) name: &'static str,
    search: Search,
    pub(super) packages: Packages,
    /// Advice that is better than installing it by hand.
    alternative: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Search {
    Compiler,
    CMake {
        minimum: (u32, u32),
    },
    PkgConfig,
    /// Any one of these programs, if it answers `--version`.
    Program(&'static [&'static str]),
    /// `python` may be Python 2, or a stub that opens a store.
    Python3,
    /// A program whose `--version` starts with exactly this line.
    ExactVersion {
        program: &'static str,
        first_line: &'static str,
    },
    /// All of these pkg-config modules, with their version bounds.
    Modules(&'static str),
}

impl Dependency {
    pub(super) const fn new(name: &'static str, search: Search, packages: Packages) -> Self {
        Self { name, search, packages, alternative: "" }
    }

    /// The oldest version that will do, as major and minor numbers.
    pub(super) fn minimum(&self) -> Option<(u32, u32)> {
        match self.search {
            Search::CMake { minimum } => Some(minimum),
            Search::Modules(modules) => major_and_minor(modules.split_once(">= ")?.1),
            _ => None,
        }
    }

    /// For one that was not found: whether another version is there.
    pub(super) fn is_too_old(&self, environment: &Environment) -> bool {
        let search = match self.search {
            Search::CMake { .. } => Search::CMake { minimum: (0, 0) },
            Search::Modules(modules) if self.minimum().is_some() => {
                Search::Modules(modules.split(' ').next().unwrap_or(modules))
            }
            _ => return false,
        };
        Self { search, ..*self }.find(environment).is_some()
    }

    /// How to get it where no package helps.
    pub(super) fn other_way(&self) -> &'static str {
        match self.search {
            _ if !self.alternative.is_empty() => self.alternative,
            Search::Compiler => "install GCC 11, Clang 15 or a later one, and name it in `CXX`",
            Search::CMake { .. } => {
                "get it from cmake.org or with `pipx install cmake`, and name it in `CMAKE`"
            }
            Search::PkgConfig => "name one in `PKG_CONFIG`",
            Search::Modules(_) => "make pkg-config find it, through `PKG_CONFIG_PATH`",
            _ => "put one that works on `PATH`",
        }
    }

    pub(super) const fn or_else(self, alternative: &'static str) -> Self {
        Self { alternative, ..self }
    }

    /// The version or path of what was found.
    pub(super) fn find(&self, environment: &Environment) -> Option<String> {
        let pkg_config = || environment.command("PKG_CONFIG", "pkg-config");
        match self.search {
            Search::Compiler => {
                try_tools_compiler(environment).ok().map(|path| path.display().to_string())
            }
            Search::CMake { minimum } => find_cmake(environment, minimum),
            Search::PkgConfig => first_line(pkg_config().arg("--version")),
            Search::Program(names) => find_program(environment, names, ""),
            Search::Python3 => find_program(environment, &["python3", "python"], "Python 3"),
            Search::ExactVersion { program, first_line: expected } => {
                first_line(environment.apply(Command::new(program)).arg("--version"))
                    .filter(|line| line == expected)
            }
            Search::Modules(modules) => {
                first_line(pkg_config().args(["--exists", modules]))?;
                first_line(pkg_config().arg("--modversion").args(modules.split(' ').next()))
            }
        }
    }
}

/// The path of the first program whose `--version` succeeds and starts with `start`.
fn find_program(environment: &Environment, names: &[&str], start: &str) -> Option<String> {
    let mut paths = names.iter().filter_map(|name| environment.find_program(name));
    let found = paths.find(|path| {
        first_line(environment.apply(Command::new(path)).arg("--version"))
            .is_some_and(|line| line.starts_with(start))
    });
    found.map(|path| path.display().to_string())
}

/// CMake's version, if its major and minor numbers are at least `minimum`.
fn find_cmake(environment: &Environment, minimum: (u32, u32)) -> Option<String> {
    let line = first_line(environment.command("CMAKE", "cmake").arg("--version"))?;
    let (_, version) = line.strip_prefix("cmake")?.split_once(" version ")?;
    (major_and_minor(version)? >= minimum).then(|| version.to_owned())
}

/// Reads `3.25.1-1` or `4`.
pub(super) fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let numeric = version.split(|c: char| c != '.' && !c.is_ascii_digit()).next()?;
    let mut numbers = numeric.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next().unwrap_or("0").parse().ok()?))
}

/// The first line that `command` prints, if it succeeds.
fn first_line(command: &mut Command) -> Option<String> {
    let (status, output) = process::run(command, TIMEOUT).ok()?;
    status.success().then(|| output.lines().next().unwrap_or_default().to_owned())
}
