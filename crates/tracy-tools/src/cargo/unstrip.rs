//! Takes out the user's flags that would strip the program of its lines.
//!
//! No later flag undoes a linker's `-s`, and Cargo has no way to take one flag from its configuration. So where
//! there is such a flag, Cargo runs `rustc` through this program, which leaves it out and passes on all others.

use std::ffi::OsString;
use std::process::Command;

use super::config::Config;
use super::invoke::Cargo;
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::platform;

/// It is for the workspace's own crates, among which is the one that is linked. It leaves `RUSTC_WRAPPER` alone.
const WRAPPER: &str = "RUSTC_WORKSPACE_WRAPPER";
/// Tells this program that it is that wrapper.
const MARKER: &str = "_TRACY_TOOLS_UNSTRIP";
const LINKER_FLAGS: [&str; 4] = ["-s", "-S", "--strip-all", "--strip-debug"];

pub fn add_wrapper_if_needed(command: &mut Command, cargo: &Cargo, config: &Config) -> Result<()> {
    let strips = |flags: &Vec<String>| {
        let flags: Vec<OsString> = flags.iter().map(OsString::from).collect();
        without_stripping(&flags) != flags
    };
    if config.rustflag_lists(cargo).iter().any(strips) {
        command
            .env(WRAPPER, std::env::current_exe().context("cannot find this executable")?)
            .env(MARKER, "1");
    }
    Ok(())
}

/// If Cargo has started this program as that wrapper, becomes `rustc`. It returns only if not, or with an error.
pub fn run_as_wrapper() -> Result<()> {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let Some((rustc, flags)) =
        arguments.split_first().filter(|_| std::env::var_os(MARKER).is_some())
    else {
        return Ok(());
    };
    let error =
        platform::exec(Command::new(rustc).args(without_stripping(flags)).env_remove(MARKER));
    Err(Diagnostic::error(format!("cannot start `{}`: {error}", rustc.display())))
}

fn without_stripping(flags: &[OsString]) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let text = flag.to_str().unwrap_or_default();
        let value = matches!(text, "-C" | "--codegen").then(|| flags.next()).flatten();
        let joined = || text.strip_prefix("-C").or(text.strip_prefix("--codegen="));
        let option = value.map_or_else(joined, |value| value.to_str());
        match option.map(|option| (option, codegen_option(option))) {
            Some((option, None)) if option.starts_with("link") => drop_last_xlinker(&mut kept),
            Some((_, None)) => {}
            Some((option, Some(changed))) if changed != option => {
                kept.push(format!("-C{changed}").into())
            }
            _ => kept.extend([flag].into_iter().chain(value).cloned()),
        }
    }
    kept
}

/// It would take the next argument in place of the one that was left out.
fn drop_last_xlinker(kept: &mut Vec<OsString>) {
    let last = kept.pop_if(|flag| flag.to_string_lossy().ends_with("arg=-Xlinker"));
    if last.is_some_and(|flag| !flag.to_string_lossy().starts_with('-')) {
        kept.pop();
    }
}

/// What is left of it. Cargo's own flag for line tables comes earlier, and so holds.
fn codegen_option(option: &str) -> Option<String> {
    let Some((name, value)) = option.split_once('=') else { return Some(option.into()) };
    let left = match (&*name.replace('_', "-"), value) {
        ("strip", "symbols" | "debuginfo")
        | ("debuginfo", "0" | "none" | "line-directives-only") => return None,
        ("link-arg", _) => linker_argument(value)?,
        ("link-args", _) => linker_arguments(value),
        _ => value.into(),
    };
    Some(format!("{name}={left}"))
}

fn linker_arguments(arguments: &str) -> String {
    let mut left = Vec::new();
    for argument in arguments.split_whitespace() {
        match linker_argument(argument) {
            Some(argument) => left.push(argument),
            None => _ = left.pop_if(|last| last == "-Xlinker"),
        }
    }
    left.join(" ")
}

fn linker_argument(argument: &str) -> Option<String> {
    let Some(list) = argument.strip_prefix("-Wl,") else {
        return (!LINKER_FLAGS.contains(&argument)).then(|| argument.into());
    };
    let left: Vec<_> = list.split(',').filter(|flag| !LINKER_FLAGS.contains(flag)).collect();
    (!left.is_empty()).then(|| format!("-Wl,{}", left.join(",")))
}

#[test]
fn only_what_strips_is_taken_out() {
    let left =
        |flags: &[&str]| without_stripping(&Vec::from_iter(flags.iter().map(OsString::from)));
    for stripping in [
        &["-Cstrip=symbols"][..],
        &["-C", "strip=debuginfo"],
        &["--codegen=debuginfo=0"],
        &["--codegen", "link-arg=-s"],
        &["-Clink-arg=-Wl,--strip-all"],
        &["-Clink-arg=-Xlinker", "-Clink-arg=-s"],
        &["-C", "link-arg=-Xlinker", "-C", "link-arg=-S"],
    ] {
        assert_eq!(left(&[&["--cfg", "a"], stripping, &["-O"]].concat()), ["--cfg", "a", "-O"]);
    }
    assert_eq!(
        left(&["-C", "link-args=-s -Wl,-z,now,-S -Xlinker --strip-all -static"]),
        ["-Clink-args=-Wl,-z,now -static"]
    );
    let harmless =
        ["-C", "debuginfo=2", "-Cstrip=none", "-Clink-arg=-static", "-Crpath", "--cfg", "-s", "-C"];
    assert_eq!(left(&harmless), harmless);
}
