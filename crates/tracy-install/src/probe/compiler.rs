//! Trying the C++ compiler that the `cc` crate would take, as Cargo's build scripts and our builds do.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Environment, HOST_TARGET, process};

const TIMEOUT: Duration = Duration::from_secs(60);

/// It needs the standard library's headers and its code, as a client does.
const LIKE_A_CLIENT: &str = "#include <atomic>\n#include <string>\n\
    int main(int, char** words) { std::atomic<int> size(std::string(words[0]).empty()); return size; }\n";
const LIKE_THE_TOOLS: &str = "#include <bit>\n#include <concepts>\n\
    template <std::integral T> consteval T same(T value) { return value; }\n\
    int main() { return same(std::popcount(0u)); }\n";

/// Compiles and links a program that needs what Tracy's client does. Returns the compiler, or what went wrong.
pub fn try_client_compiler(environment: &Environment) -> Result<PathBuf, String> {
    // MSVC has no flag for C++11, which is all that the client needs.
    build(environment, "c++14", LIKE_A_CLIENT)
}

pub(super) fn try_tools_compiler(environment: &Environment) -> Result<PathBuf, String> {
    build(environment, "c++20", LIKE_THE_TOOLS)
}

fn build(environment: &Environment, standard: &str, program: &str) -> Result<PathBuf, String> {
    let cannot_write = |cause| format!("no temporary file can be written: {cause}");
    let scratch = tempfile::tempdir().map_err(cannot_write)?;
    fs::write(scratch.path().join("probe.cpp"), program).map_err(cannot_write)?;
    let mut build = cc::Build::new();
    build.cpp(true).std(standard).opt_level(0).debug(false).out_dir(scratch.path());
    build.target(HOST_TARGET).host(HOST_TARGET).cargo_metadata(false).cargo_warnings(false);
    // `cc` reads this process's own `CXX`, and understands wrappers and flags in it.
    if let Some(compiler) = environment.var("CXX").filter(|_| environment.is_overridden("CXX")) {
        build.compiler(compiler);
    }
    let compiler = build.try_get_compiler().map_err(|cause| cause.to_string())?;
    let name = compiler.path().display();

    let executable = format!("probe{EXE_SUFFIX}");
    let mut command = environment.apply(compiler.to_command());
    command.arg("probe.cpp").current_dir(scratch.path());
    // MSVC names the result after the source by itself.
    if !compiler.is_like_msvc() {
        command.args(["-o", &executable]);
    }
    let (status, output) = process::run(&mut command, TIMEOUT)
        .map_err(|cause| format!("`{name}` does not run: {cause}"))?;
    if status.success() && scratch.path().join(executable).is_file() {
        return Ok(compiler.path().to_owned());
    }
    let first_error = output.lines().find(|line| line.contains("error")).or(output.lines().next());
    let cause = first_error.map_or(status.to_string(), |line| format!("{line:.300}"));
    Err(format!("`{name}` builds no C++ program ({cause})"))
}
