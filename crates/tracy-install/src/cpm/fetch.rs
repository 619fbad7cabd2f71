//! Downloading a package, with the FetchContent that CPM would use.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::package::Package;
use crate::environment::Environment;
use crate::files::{cmake_word, copy_sources, with_slashes};
use crate::first_error::download_error;
use crate::process;

/// A stall ends a download long before this.
const MAX_DURATION: Duration = Duration::from_secs(4 * 3600);
const LOCAL_TIMEOUT: Duration = Duration::from_secs(60);

/// Creates the folder `into`, and uses its parent for scratch files. The error is the reason.
pub(super) fn download(
    package: &Package,
    into: &Path,
    environment: &Environment,
) -> Result<(), String> {
    let timeout = environment.http_timeout()?;
    if let Some(repository) = package.repository() {
        // FetchContent tries three times, and waits minutes for a host that does not answer.
        reach_repository(repository, timeout, environment)?;
    }
    let script = into.with_file_name("fetch.cmake");
    fs::write(&script, fetch_script(package, into, timeout)).map_err(|error| error.to_string())?;
    let mut cmake = environment.command("CMAKE", "cmake");
    cmake.arg("-P").arg(&script).current_dir(into.with_file_name(""));
    cmake.env("GIT_HTTP_LOW_SPEED_LIMIT", "1");
    cmake.env("GIT_HTTP_LOW_SPEED_TIME", timeout.as_secs().to_string());
    environment.prepare_for_cmake(&mut cmake);
    run(&mut cmake, MAX_DURATION)?;
    // Its history is often larger than its files.
    let _ = fs::remove_dir_all(into.join(".git"));
    Ok(())
}

fn fetch_script(package: &Package, into: &Path, timeout: Duration) -> String {
    let is_commit = |tag: &str| tag.len() >= 7 && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    let extra = match package.tag() {
        Some(tag) if is_commit(tag) => "",
        Some(_) => "GIT_SHALLOW TRUE",
        None => "${stall}",
    };
    let origin: Vec<_> = package.origin.iter().map(|word| cmake_word(word)).collect();
    format!(
        "cmake_minimum_required(VERSION 3.16...3.28)\ninclude(FetchContent)\n\
         if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)\nset(stall INACTIVITY_TIMEOUT {})\nendif()\n\
         FetchContent_Populate(package QUIET SOURCE_DIR {} {} {extra})\n",
        timeout.as_secs(),
        cmake_word(&with_slashes(into)),
        origin.join(" "),
    )
}

/// Asks whether Git, with the user's configuration, gets an answer from a repository.
pub(crate) fn reach_repository(
    url: &str,
    timeout: Duration,
    environment: &Environment,
) -> Result<(), String> {
    let mut git = environment.apply(Command::new("git"));
    environment.prepare_for_cmake(git.args(["ls-remote", "--", url, "HEAD"]));
    run(&mut git, timeout).map(drop)
}

/// A clone with the package's tag that CPM itself has left in `dir`.
pub(super) fn find_clone(
    package: &Package,
    dir: &Path,
    environment: &Environment,
) -> Option<PathBuf> {
    let commit = format!("{}^{{commit}}", package.tag()?);
    let has_tag = |clone: &PathBuf| {
        clone.join(".git").is_dir()
            && run(
                git_in(clone, environment).args(["rev-parse", "--verify", &commit]),
                LOCAL_TIMEOUT,
            )
            .is_ok()
    };
    fs::read_dir(dir).ok()?.flatten().map(|entry| entry.path()).find(has_tag)
}

/// Creates `into` with the files of the tag. Those in the clone may have any project's patches.
pub(super) fn export(
    package: &Package,
    clone: &Path,
    into: &Path,
    environment: &Environment,
) -> Result<(), String> {
    fs::create_dir(into).map_err(|error| error.to_string())?;
    let mut git = git_in(clone, environment);
    git.env("GIT_INDEX_FILE", into.with_file_name("index")).env("GIT_WORK_TREE", into);
    run(
        git.args(["read-tree", "--reset", "-u", package.tag().unwrap_or_default()]),
        LOCAL_TIMEOUT,
    )?;

    // Git leaves an empty folder for each submodule.
    let is_empty = |dir: &Path| fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none());
    let entries = walkdir::WalkDir::new(into).into_iter().flatten();
    let submodules: Vec<_> = entries.filter(|entry| is_empty(entry.path())).collect();
    submodules.iter().try_for_each(|submodule| {
        let from = clone.join(submodule.path().strip_prefix(into).unwrap_or(submodule.path()));
        if is_empty(&from) {
            return Err("a submodule is not checked out".into());
        }
        copy_sources(&from, submodule.path()).map_err(|error| error.to_string())
    })
}

fn git_in(clone: &Path, environment: &Environment) -> Command {
    let mut git = environment.apply(Command::new("git"));
    git.env("GIT_DIR", clone.join(".git"));
    git
}

fn run(command: &mut Command, timeout: Duration) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    match process::run(command, timeout) {
        Ok((status, output)) if status.success() => Ok(output),
        Ok((_, output)) => Err(download_error(&output)),
        Err(error) if error.kind() == std::io::ErrorKind::TimedOut => {
            Err(format!("no answer came within {timeout:?}"))
        }
        Err(error) => Err(format!("`{program}` does not run: {error}")),
    }
}
