//! How to look for a program or a library.

use std::fs;
use std::process::Command;
use std::time::Duration;

use super::packages::Packages;
use crate::{Environment, HOST_TARGET, process};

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
    /// Any one of these programs.
    Program(&'static [&'static str]),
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
            Search::Compiler => find_compiler(environment),
            Search::CMake { minimum } => find_cmake(environment, minimum),
            Search::PkgConfig => first_line(pkg_config().arg("--version")),
            Search::Program(names) => (names.iter())
                .find_map(|name| environment.find_program(name))
                .map(|path| path.display().to_string()),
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

/// CMake's version, if its major and minor numbers are at least `minimum`.
fn find_cmake(environment: &Environment, minimum: (u32, u32)) -> Option<String> {
    let line = first_line(environment.command("CMAKE", "cmake").arg("--version"))?;
    let (_, version) = line.strip_prefix("cmake")?.split_once(" version ")?;
    let mut numbers = version.split('.');
    let major: u32 = numbers.next()?.parse().ok()?;
    let minor: u32 = numbers.next()?.parse().ok()?;
    ((major, minor) >= minimum).then(|| version.to_owned())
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
    let (status, output) = process::run(command, TIMEOUT).ok()?;
    status.success().then(|| output.lines().next().unwrap_or_default().to_owned())
}
