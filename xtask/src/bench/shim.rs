//! What a shim adds to starting a tool, beside what rustup's proxy adds to starting Cargo.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::context::Bench;
use super::figure::Figure;
use super::measure::wall_times;

const NAME: &str = "shim: time added, of rustup's proxy's";
const UNLOCKED_NAME: &str = "shim: the same where a dependency's feature brings the client";
const AT_MOST: f64 = 0.4;
const PACKAGES: usize = 1000;

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let sh = &bench.repo.sh;
    let Some((proxy, real_cargo)) = find_rustup_proxy(sh) else {
        return Ok(vec![Figure::not_run(NAME, AT_MOST, "rustup is not installed")]);
    };
    let project = bench.scratch.path().join("project");
    sh.write_file(project.join("Cargo.lock"), lock_file(&bench.repo.read("Cargo.lock")?))?;
    sh.write_file(project.join("Cargo.toml"), bench.repo.read("Cargo.toml")?)?;
    let command = |program: &dyn AsRef<OsStr>, arguments: &[&str]| {
        let mut command = Command::new(program);
        // Cargo's variables would give the proxy a shortcut that a user's shell does not.
        command.env_remove("RUSTUP_TOOLCHAIN").env_remove("LD_LIBRARY_PATH");
        command
            .args(arguments)
            .current_dir(&project)
            .env("TRACY_TOOLS_HOME", project.join("store"));
        command
    };
    let capture = test_support::upstream_capture(tracy_versions::pinned().protocol);
    let shim = bench.release.join("tracy-capture");
    command(&bench.release.join("tracy-tools"), &["link"]).arg(&capture).output()?;
    ensure!(
        command(&shim, &[]).output()? == command(&capture, &[]).output()?,
        "the shim does not reach the capture program"
    );

    let game = project.with_file_name("game");
    write_game(sh, &game)?;
    let in_game = || {
        let mut command = command(&shim, &[]);
        command.current_dir(&game);
        command
    };
    // This first start asks Cargo, and says so.
    in_game().output()?;
    ensure!(
        in_game().output()? == command(&capture, &[]).output()?,
        "the shim does not find the client of a dependency"
    );

    let commands = [
        in_game(),
        command(&shim, &[]),
        command(&capture, &[]),
        command(&proxy, &["--version"]),
        command(&real_cargo, &["--version"]),
    ];
    let [remembered, shimmed, direct, proxied, unproxied] =
        wall_times(commands, 300)?.map(|seconds| seconds * 1e3);
    let figure =
        |name, ours| Figure::ratio(name, ours - direct, proxied - unproxied, "ms", AT_MOST);
    Ok(vec![figure(NAME, shimmed), figure(UNLOCKED_NAME, remembered)])
}

/// A package that depends on a crate of Bevy's shape.
fn write_game(sh: &Shell, folder: &Path) -> Result<()> {
    let client = tracy_versions::pinned().crates.context("no crate holds the pin")?.client_sys.last;
    let package = |name: &str, rest: &str| {
        format!(
            "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n[lib]\npath = 'unused.rs'\n{rest}"
        )
    };
    let engine = format!(
        "[features]\ntrace_tracy = ['dep:tracy-client-sys']\n\
         [dependencies]\ntracy-client-sys = {{ version = '={client}', optional = true }}"
    );
    sh.write_file(folder.join("../bevy/Cargo.toml"), package("bevy", &engine))?;
    Ok(sh.write_file(
        folder.join("Cargo.toml"),
        package("game", "[dependencies]\nbevy.path = '../bevy'"),
    )?)
}

/// rustup's `cargo`, and the real one that it starts.
fn find_rustup_proxy(sh: &Shell) -> Option<(PathBuf, PathBuf)> {
    let proxy = which::which("rustup").ok()?.with_file_name("cargo");
    let real = cmd!(sh, "rustup which cargo").quiet().read().ok()?;
    Some((proxy, real.into()))
}

/// Our own lock file, with its packages repeated under other names until there are enough.
fn lock_file(own: &str) -> String {
    let (header, rest) = own.split_once("[[package]]\n").unwrap_or((own, ""));
    let packages: Vec<&str> = rest.split("[[package]]\n").collect();
    let others = packages.iter().filter(|package| !package.contains("tracy")).cycle();
    let copies = others.take(PACKAGES.saturating_sub(packages.len())).enumerate();
    let copies = copies.map(|(number, package)| {
        package.replacen("name = \"", &format!("name = \"copy{number}-"), 1)
    });
    let all = copies.chain(packages.iter().map(|&package| package.into()));
    all.fold(header.into(), |text: String, package| text + "[[package]]\n" + &package)
}
