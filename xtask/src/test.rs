//! `cargo xtask test`: all that CI runs.

use anyhow::{Result, anyhow};
use test_support::Requirement;
use xshell::Cmd;

use crate::check_versions;
use crate::repo::Repo;

pub fn run(repo: &Repo) -> Result<()> {
    // The tests would do this on demand, but a registry's failure is clearer on its own.
    eprintln!("Setting up the test tools in {}", test_support::tools_dir().display());
    std::panic::catch_unwind(|| {
        test_support::cmake();
        if cfg!(target_os = "linux") {
            test_support::upstream_capture(tracy_versions::pinned().protocol);
            test_support::upstream_capture(66);
        }
    })
    .map_err(|_| {
        anyhow!("cannot set up the test tools: they need Python 3 with `venv`, and PyPI")
    })?;
    if cfg!(unix) {
        std::panic::catch_unwind(test_support::chromium)
            .map_err(|_| anyhow!("cannot set up the browser for the tests"))?;
    }

    repo.cargo().args(["fmt", "--all", "--check"]).run()?;
    for features in [None, Some("--all-features")] {
        let clippy = repo.cargo().args(["clippy", "--locked", "--workspace", "--all-targets"]);
        clippy.args(features).args(["--", "-D", "warnings"]).run()?;
    }
    check_versions::run(repo)?;
    let ordinary = cargo_test(repo).run();
    let conditional = run_conditional_tests(repo);
    ordinary?;
    conditional
}

fn cargo_test(repo: &Repo) -> Cmd<'_> {
    repo.cargo().args(["test", "--locked", "--workspace", "--no-fail-fast"])
}

/// Runs the ignored tests whose requirement this machine meets, and no other ignored test.
fn run_conditional_tests(repo: &Repo) -> Result<()> {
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
        cargo_test(repo).args(["--tests", "--", "--ignored"]).args(filters).run()?;
    }
    Ok(())
}
