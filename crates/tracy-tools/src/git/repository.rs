//! Asking Git about a repository.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::diagnostic::{Diagnostic, Result};
use crate::fs::{shell_word, short_path};
use crate::platform;

/// Git sets these for its hooks and aliases, where they would aim our commands at the user's index.
pub const INHERITED_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

pub struct Repository {
    /// The top of the user's working tree.
    pub top: PathBuf,
    pub(super) git_dir: PathBuf,
}

impl Repository {
    /// The one that holds `folder`. Its `top` is spelt as `folder` is, whatever links lead there.
    pub fn around(folder: &Path) -> Result<Self> {
        let ask = |question| run(git(folder).args(["rev-parse", question]));
        let prefix = ask("--show-prefix").map_err(|error| Diagnostic {
            message: format!("`--against` needs a Git repository around `{}`", folder.display()),
            ..error
                .hint("without one, record each side with `--repeat 10 -o FOLDER`, and use `diff`")
        })?;
        let depth = prefix.split_terminator('/').count();
        let top = folder.ancestors().nth(depth).unwrap_or(folder).into();
        Ok(Self { top, git_dir: ask("--absolute-git-dir")?.into() })
    }

    /// Works where the working tree is gone, as a removed submodule's is.
    pub(super) fn command(&self) -> Command {
        let mut command = git(&self.git_dir);
        command.arg("--git-dir").arg(&self.git_dir).arg("--work-tree").arg(&self.git_dir);
        command
    }

    fn ask<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Option<String> {
        run(self.command().args(arguments)).ok()
    }

    pub(super) fn commit_of(&self, revision: &str) -> Option<String> {
        self.ask([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    /// The id of the commit that a user means. As for `git checkout`, a remote's branch stands in for a missing
    /// local one, and `A...B` is where the two branched.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        let remote = self.remote();
        let find = |name: &str| {
            let name = if name.is_empty() { "HEAD" } else { name };
            self.commit_of(name).or_else(|| self.commit_of(&format!("{}/{name}", remote.as_ref()?)))
        };
        let found = match revision.split_once("...") {
            Some((one, other)) => find(one)
                .zip(find(other))
                .and_then(|(one, other)| self.ask(["merge-base", &one, &other])),
            None => find(revision),
        };
        found.ok_or_else(|| self.missing(revision, remote))
    }

    fn remote(&self) -> Option<String> {
        let remotes = self.ask(["remote"])?;
        remotes.lines().min_by_key(|&name| name != "origin").map(String::from)
    }

    fn is_shallow(&self) -> bool {
        self.ask(["rev-parse", "--is-shallow-repository"]).is_some_and(|answer| answer == "true")
    }

    /// The command that brings every branch with all its history, which a shallow or a single-branch clone lacks.
    pub(super) fn fetch_command(&self, folder: Option<&Path>) -> String {
        let remote = self.remote().unwrap_or("origin".into());
        let branches = shell_word(format!("+refs/heads/*:refs/remotes/{remote}/*").as_ref());
        let folder = folder.map(|folder| format!(" -C {}", shell_word(folder))).unwrap_or_default();
        let history = if self.is_shallow() { " --unshallow" } else { "" };
        format!("`git{folder} fetch{history} --tags {} {branches}`", shell_word(remote.as_ref()))
    }

    fn missing(&self, revision: &str, remote: Option<String>) -> Diagnostic {
        if self.is_shallow() {
            return Diagnostic::error(format!(
                "`{revision}` is not in this clone, which is shallow"
            ))
            .hint(format!("run {}", self.fetch_command(None)))
            .hint("in GitHub Actions, give `actions/checkout` the setting `fetch-depth: 0`");
        }
        let top = self.top.display();
        let error =
            Diagnostic::error(format!("the repository in `{top}` has no commit `{revision}`"))
                .hint("give `--against` a branch, a tag or a commit, such as `HEAD` or `HEAD~1`");
        match remote {
            Some(_) => {
                error.hint(format!("if it was never fetched, run {}", self.fetch_command(None)))
            }
            None => error,
        }
    }

    /// Whether a commit has this file of the working tree.
    pub fn has_file(&self, commit: &str, file: &Path) -> bool {
        let Ok(path) = file.strip_prefix(&self.top) else { return false };
        let parts: Vec<_> = path.iter().map(OsStr::to_string_lossy).collect();
        self.ask(["cat-file", "-e", &format!("{commit}:{}", parts.join("/"))]).is_some()
    }

    pub(super) fn missing_submodule_commit(&self, commit: &str) -> Diagnostic {
        let folder = if self.top.join(".git").exists() { &self.top } else { &self.git_dir };
        Diagnostic::error(format!(
            "the submodule `{}` lacks its commit {commit}",
            short_path(&self.top)
        ))
        .hint(format!("run {}", self.fetch_command(Some(folder))))
    }
}

pub(super) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).stdin(Stdio::null());
    for name in INHERITED_VARIABLES {
        command.env_remove(name);
    }
    command
}

/// Returns its output without the final line break.
pub(super) fn run(command: &mut Command) -> Result<String> {
    let output = platform::forward_interrupts(|| command.output()).map_err(|cause| {
        Diagnostic::error("Git failed")
            .note(format!("cannot start `git`: {cause}"))
            .hint("install Git")
    })?;
    if !output.status.success() {
        return Err(Diagnostic::error("Git failed").note(String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}
