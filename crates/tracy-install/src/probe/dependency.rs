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
        Self { name, search, packages }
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
    let mut numbers = version.split('.');
    let major: u32 = numbers.next()?.parse().ok()?;
    let minor: u32 = numbers.next()?.parse().ok()?;
    ((major, minor) >= minimum).then(|| version.to_owned())
}

/// The first line that `command` prints, if it succeeds.
fn first_line(command: &mut Command) -> Option<String> {
    let (status, output) = process::run(command, TIMEOUT).ok()?;
    status.success().then(|| output.lines().next().unwrap_or_default().to_owned())
}
