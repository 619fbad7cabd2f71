//! Makes the client a shared library, in a build that has a Rust `dylib`.
//!
//! A `dylib` takes in the static client and hides its symbols, so calls that are inlined into other crates do
//! not link. Cargo therefore runs `rustc` through this program. For `tracy-client-sys` it links the archive that
//! the build script made into a shared library, which then has exactly the features that Cargo chose.

use std::env::consts::DLL_SUFFIX;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{CrateType, Target};

use super::config::Config;
use super::invoke::stdout_of;
use super::locate::selected_metadata;
use super::project::Project;
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::platform;

/// Tells this program that it is that wrapper. It holds the user's own wrapper, if there is one.
const MARKER: &str = "_TRACY_TOOLS_SHARE_CLIENT";
const STATIC_CLIENT: &str = "static=tracy-client";
pub const LIBRARY_STEM: &str = "libtracy-client";

/// Windows would need the client's symbols declared as imports.
pub fn is_needed(project: &Project, config: &Config) -> bool {
    if !project.has_client() || config.platform(project.cargo).contains("-windows-") {
        return false;
    }
    let Some(metadata) = selected_metadata(project.cargo, &project.selection.tracy_features())
    else {
        return false;
    };
    let flags = config.rustflag_lists(project.cargo).concat();
    let prefers_dynamic = flags.iter().any(|flag| flag.contains("prefer-dynamic"));
    // Given the choice, `rustc` links statically.
    let is_loaded = |target: &Target| {
        let is_static = |kind: &CrateType| matches!(kind, CrateType::Lib | CrateType::RLib);
        target.crate_types.contains(&CrateType::DyLib)
            && (prefers_dynamic || !target.crate_types.iter().any(is_static))
    };
    metadata.packages.iter().any(|package| {
        package.targets.iter().any(is_loaded)
            && project.selection.packages.iter().any(|from| project.graph.reaches(from, package))
    })
}

/// Returns a flag for the client. It has no meaning, but makes Cargo compile the client again.
pub fn add_wrapper(command: &mut Command, config: &Config) -> Result<&'static str> {
    command.env(MARKER, config.rustc_wrapper.clone().unwrap_or_default());
    command.env("RUSTC_WRAPPER", std::env::current_exe().context("cannot find this executable")?);
    Ok(" -DTRACY_TOOLS_SHARED")
}

pub fn library_in(out_dir: &Path) -> PathBuf {
    out_dir.join(format!("{LIBRARY_STEM}{DLL_SUFFIX}"))
}

/// If Cargo has started this program as that wrapper, becomes `rustc`. It returns only if not, or with an error.
pub fn run_as_wrapper() -> Result<()> {
    let Some(users_wrapper) = std::env::var_os(MARKER) else { return Ok(()) };
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    if let Some(position) = arguments.iter().position(|argument| argument == STATIC_CLIENT)
        && let Some(out_dir) = std::env::var_os("OUT_DIR").map(PathBuf::from)
        && out_dir.join(format!("{LIBRARY_STEM}.a")).is_file()
    {
        link(&out_dir, &arguments).context("cannot make the Tracy client a shared library")?;
        arguments[position] = "dylib=tracy-client".into();
    }
    if !users_wrapper.is_empty() {
        arguments.insert(0, users_wrapper);
    }
    let Some((program, flags)) = arguments.split_first() else { return Ok(()) };
    let error = platform::exec(Command::new(program).args(flags).env_remove(MARKER));
    Err(Diagnostic::error(format!("cannot start `{}`: {error}", program.display())))
}

/// With the linker and the system libraries that `rustc` was given.
fn link(out_dir: &Path, rustc_arguments: &[OsString]) -> Result<()> {
    let words: Vec<&str> = rustc_arguments.iter().filter_map(|word| word.to_str()).collect();
    let linker =
        words.iter().rev().find_map(|word| word.trim_start_matches("-C").strip_prefix("linker="));
    let archive = out_dir.join(format!("{LIBRARY_STEM}.a"));
    let mut command = Command::new(linker.unwrap_or("cc"));
    command.args(["-shared", "-o"]).arg(library_in(out_dir));
    if cfg!(target_vendor = "apple") {
        // The demangler may be in the program.
        command.args(["-Wl,-undefined,dynamic_lookup", "-Wl,-all_load"]).arg(archive);
    } else {
        command
            .args(["-pthread", "-Wl,--whole-archive"])
            .arg(archive)
            .arg("-Wl,--no-whole-archive");
    }
    for pair in words.windows(2).filter(|pair| pair[0] == "-l" && pair[1] != STATIC_CLIENT) {
        command.arg(format!("-l{}", pair[1].rsplit('=').next().unwrap_or_default()));
    }
    stdout_of(&mut command).map(drop)
}
