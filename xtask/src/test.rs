//! `cargo xtask test`: all that CI runs.
//!
//! This is the only place where testing installs a system package. It also runs the ignored tests
//! whose [`Requirement`] this machine meets.

use std::io::{BufRead, BufReader};
use std::panic::catch_unwind;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use test_support::{CHROMIUM_HINT, Requirement};
use xshell::{Cmd, cmd};

use crate::check_versions;
use crate::repo::Repo;

const THREADS: &str = "RUST_TEST_THREADS";

pub fn run(repo: &Repo) -> Result<()> {
    if cfg!(target_os = "linux") && test_support::find_chromium().is_none() {
        install_chromium(repo)
            .with_context(|| format!("cannot install Chromium; {CHROMIUM_HINT}"))?;
    }
    set_up_tools()?;
    lint(repo)?;
    check_versions::run(repo)?;
    let mut failures = String::new();
    let ordinary = run_tests(cargo_test(repo), &mut failures);
    let conditional = run_conditional_tests(repo, &mut failures);
    // They are thousands of lines up by now, and a CI service may keep only a log's end.
    eprint!("{failures}");

    ordinary?;
    conditional
}

fn install_chromium(repo: &Repo) -> Result<()> {
    eprintln!(
        "The tests need Chromium. Installing the system package `chromium` with apt-get; \
         set CHROME to use a browser of your own instead."
    );
    // `-n` fails instead of waiting for a password.
    let sudo: &[&str] = if test_support::is_root() { &[] } else { &["sudo", "-n"] };
    let apt_get =
        || cmd!(repo.sh, "env {sudo...} env DEBIAN_FRONTEND=noninteractive apt-get -qq").quiet();
    // One broken source fails the update, and the others may still have the package.
    apt_get().arg("update").ignore_status().run()?;
    apt_get().args(["install", "-y", "--no-install-recommends", "chromium"]).run()?;
    ensure!(test_support::find_chromium().is_some(), "it is not on PATH after the installation");
    Ok(())
}

/// The tests would do this on demand, but a registry's failure is clearer on its own.
fn set_up_tools() -> Result<()> {
    eprintln!("Setting up the test tools in {}", test_support::tools_dir().display());
    let outcome = catch_unwind(|| {
        test_support::cmake();
        test_support::ruff();
        if cfg!(target_os = "linux") {
            test_support::upstream_capture(tracy_versions::pinned().protocol);
            test_support::upstream_capture(66);
        }
    });
    outcome.map_err(|_| {
        anyhow!("cannot set up the test tools: they need Python 3 with `venv`, and PyPI")
    })
}

fn lint(repo: &Repo) -> Result<()> {
    repo.cargo().args(["fmt", "--all", "--check"]).run()?;
    let ruff = test_support::ruff();
    cmd!(repo.sh, "{ruff} check --no-cache").quiet().run()?;
    cmd!(repo.sh, "{ruff} format --no-cache --check").quiet().run()?;
    for features in [None, Some("--all-features")] {
        let clippy = repo.cargo().args(["clippy", "--locked", "--workspace", "--all-targets"]);
        clippy.args(features).args(["--", "-D", "warnings"]).run()?;
    }
    Ok(())
}

fn cargo_test(repo: &Repo) -> Cmd<'_> {
    // Many tests wait, for a program or for the lock on the target folder that their builds share.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = std::env::var(THREADS).unwrap_or_else(|_| (cores + 1).to_string());
    repo.cargo().args(["test", "--locked", "--workspace", "--no-fail-fast"]).env(THREADS, threads)
}

/// Passes the output on, and adds what it says of failed tests to `failures`.
fn run_tests(tests: Cmd, failures: &mut String) -> Result<()> {
    let shown = tests.to_string();
    eprintln!("$ {shown}");
    let mut cargo = Command::from(tests).stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let output = BufReader::new(cargo.stdout.take().context("no output")?);
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        for line in output.split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line).into_owned() + "\n";
            print!("{line}");
            let _ = sender.send(line);
        }
    });
    let status = cargo.wait()?;
    // A process that a failed test has left behind may keep the pipe open.
    let lines = std::iter::from_fn(|| lines.recv_timeout(Duration::from_secs(2)).ok());
    let mut is_about_failure = false;
    for line in lines {
        is_about_failure |= line.trim_end() == "failures:";
        if is_about_failure {
            failures.push_str(&line);
        }
        is_about_failure &= !line.starts_with("test result: FAILED");
    }
    ensure!(status.success(), "`{shown}` failed");
    Ok(())
}

/// Runs the ignored tests whose requirement this machine meets, and no other ignored test.
fn run_conditional_tests(repo: &Repo, failures: &mut String) -> Result<()> {
    let mut filters = Vec::new();
    for requirement in Requirement::ALL {
        let reason = requirement.ignore_reason();
        if requirement.is_met() {
            eprintln!("Running each test that {reason}");
            filters.push(requirement.test_suffix());
        } else {
            eprintln!("Not running any test that {reason}");
        }
    }
    // An empty list of filters would select every ignored test.
    if !filters.is_empty() {
        run_tests(cargo_test(repo).args(["--tests", "--", "--ignored"]).args(filters), failures)?;
    }
    Ok(())
}
