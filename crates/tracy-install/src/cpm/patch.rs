//! Applying Tracy's patches to a folder of our own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::package::Package;
use crate::error::{Action, Error, failed_to};
use crate::{Environment, files, process};

const TIMEOUT: Duration = Duration::from_secs(60);
/// Fails on a patch that is applied already, and asks nothing.
const FORWARD: &[&str] = &["-N", "-t"];
const BACKWARD: &[&str] = &["-R", "-f"];

/// Applies all of the package's patches to `dir`. `from` says where its files came from.
pub(super) fn apply(
    package: &Package,
    dir: &Path,
    from: &str,
    environment: &Environment,
) -> Result<(), Error> {
    for patch in &package.patches {
        if let Err(output) = run(patch, dir, FORWARD, environment)? {
            let name = package.title();
            return Err(Error::PatchFailed {
                name,
                from: from.into(),
                patch: patch.clone(),
                output,
            });
        }
    }
    Ok(())
}

/// Creates `to` as a patched copy of `from`, which may have any of the patches already.
pub(super) fn copy_and_apply(
    package: &Package,
    from: &Path,
    to: &Path,
    environment: &Environment,
) -> Result<(), Error> {
    let name = from.display().to_string();
    files::copy_sources(from, to)?;
    if apply(package, to, &name, environment).is_ok() {
        return Ok(());
    }
    files::remove(to)?;
    files::copy_sources(from, to)?;
    // A later patch can change the lines by which an earlier one is recognised.
    for patch in package.patches.iter().rev() {
        if run(patch, to, &[BACKWARD, &["--dry-run"]].concat(), environment)?.is_ok() {
            let _ = run(patch, to, BACKWARD, environment)?;
        }
    }
    apply(package, to, &name, environment)
}

/// The inner error is what `patch` printed.
fn run(
    patch: &Path,
    dir: &Path,
    flags: &[&str],
    environment: &Environment,
) -> Result<Result<(), String>, Error> {
    let program = program(environment);
    let mut command = environment.apply(Command::new(&program));
    command.args(flags).args(["-p1", "-i"]).arg(patch).current_dir(dir);
    let (status, output) =
        process::run(&mut command, TIMEOUT).map_err(failed_to(Action::Run, &program))?;
    Ok(if status.success() { Ok(()) } else { Err(output) })
}

/// Git for Windows brings one, but does not put it on `PATH`.
fn program(environment: &Environment) -> PathBuf {
    let beside_git = || {
        let git = environment.find_program("git").filter(|_| cfg!(windows))?;
        git.ancestors().map(|dir| dir.join("usr/bin/patch.exe")).find(|path| path.is_file())
    };
    environment.find_program("patch").or_else(beside_git).unwrap_or_else(|| "patch".into())
}
