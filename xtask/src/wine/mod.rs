//! `cargo xtask wine`: the command tests, built for Windows and run under Wine.
//!
//! | Module | Job |
//! |---|---|
//! | `toolchain` | The cross compilers, and Rust's standard library for Windows |
//! | `prefix` | A Windows of our own, with no network |
//! | `host_tools`, `relay.rs` | `cargo`, `c++` and the other tools that the tests start, which run on Linux |
//! | `paths` | How each side spells a path |
//!
//! The tests are compiled with `--cfg wine`, which leaves out the few that need a real Windows.

mod host_tools;
mod paths;
mod prefix;
mod toolchain;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;

use self::host_tools::HostTools;
use self::prefix::Prefix;
use self::toolchain::Toolchain;
use crate::repo::Repo;

const PACKAGE: &str = "tracy-tools";

#[derive(clap::Args)]
pub struct Options {
    /// Run only the tests whose names contain one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Flags for the test executable, such as `--skip NAME`
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
}

pub fn run(repo: &Repo, options: &Options) -> Result<()> {
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "this task is for x86-64 Linux; on Windows itself, run `cargo xtask test`"
    );
    check_packages()?;
    let work = repo.members()?.target_directory.into_std_path_buf().join("wine");
    let _lock = lock(&work)?;
    let toolchain = Toolchain::set_up(repo, &work)?;
    let tests = build_tests(repo, &toolchain, &work)?;
    let prefix = Prefix::set_up(&work.join("prefix"), &toolchain)?;
    let host_tools = HostTools::install(&prefix, &toolchain)?;

    let mut command = prefix.command(&tests);
    command.args(&options.filters).args(&options.flags);
    command.current_dir(repo.root.join("crates").join(PACKAGE));
    // The tests keep their clients and their builds there, apart from those for Linux.
    command.env("CARGO_TARGET_DIR", prefix.drives.to_windows(&work));
    host_tools.announce(&mut command)?;
    let status = host_tools.serve_during(|| prefix.run(&command))?;
    ensure!(status.success(), "the tests failed under Wine");
    Ok(())
}

fn check_packages() -> Result<()> {
    let has = |program: &str| which::which(program).is_ok();
    let packages = [
        ("wine wine64", has("wine") && has("wineserver")),
        ("g++-mingw-w64-x86-64-posix", toolchain::mingw("g++").is_ok()),
    ];
    let missing = Vec::from_iter(packages.iter().filter(|(_, has)| !has).map(|(name, _)| *name));
    ensure!(
        missing.is_empty(),
        "this needs Wine and MinGW-w64 with POSIX threads\n  \
         hint: on Debian or Ubuntu, run `sudo apt-get install --no-install-recommends {}`",
        missing.join(" ")
    );
    Ok(())
}

/// A run ends all of the prefix's processes, so two cannot overlap.
fn lock(work: &Path) -> Result<File> {
    let file = (fs::create_dir_all(work).and_then(|()| File::create(work.join(".lock"))))
        .with_context(|| format!("cannot write to `{}`", work.display()))?;
    if file.try_lock().is_err() {
        eprintln!("Waiting for another run to finish in {}", work.display());
        file.lock().with_context(|| format!("cannot lock `{}`", work.display()))?;
    }
    Ok(file)
}

/// Returns the test executable. Cargo builds the commands along with it.
fn build_tests(repo: &Repo, toolchain: &Toolchain, work: &Path) -> Result<PathBuf> {
    let build = repo.cargo().envs(toolchain.cargo_variables());
    let build = build.env("CARGO_ENCODED_RUSTFLAGS", "--cfg=wine");
    let build = build.args(["test", "--no-run", "--locked", "--package", PACKAGE, "--test", "it"]);
    let build = build.args(["--message-format=json-render-diagnostics", "--target-dir"]).arg(work);
    let messages = build.arg("--config=profile.dev.debug=false").read()?;
    let executable = Message::parse_stream(messages.as_bytes()).find_map(|message| match message {
        Ok(Message::CompilerArtifact(artifact)) if artifact.target.is_test() => artifact.executable,
        _ => None,
    });
    Ok(executable.context("Cargo built no test executable")?.into())
}
