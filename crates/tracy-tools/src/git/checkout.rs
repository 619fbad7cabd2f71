//! Writes a commit's files, with those of its submodules.

use std::fs;
use std::path::{Path, PathBuf};

use super::repository::{Repository, git, run};
use crate::diagnostic::Result;
use crate::fs::create_folder;

/// The user's own settings for these are about their working tree, or would write to their repository.
const SETTINGS: [&str; 7] = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.untrackedCache=false",
    "core.hooksPath=/dev/null",
    "core.longpaths=true",
    "submodule.recurse=false",
];
/// How `ls-tree` starts a submodule's line.
const SUBMODULE: &str = "160000 commit ";

impl Repository {
    /// Makes `folder` hold the commit. Only the files that differ are written, so a build of the folder stays fresh.
    /// The indexes that tell which those are lie in `state`. Nobody else may be using either folder.
    ///
    /// Returns the submodules that stay empty, as the user has never fetched them.
    pub fn check_out(&self, commit: &str, folder: &Path, state: &Path) -> Result<Vec<PathBuf>> {
        create_folder(folder)?;
        create_folder(state)?;
        // Git leaves it behind when it is killed.
        let _ = fs::remove_file(state.join("index.lock"));
        let in_checkout = |arguments: &[&str]| {
            let mut command = git(folder);
            command.arg("--git-dir").arg(&self.git_dir).arg("--work-tree").arg(folder);
            command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
            run(command.env("GIT_INDEX_FILE", state.join("index")).args(arguments))
        };
        in_checkout(&["read-tree", "--reset", "-u", commit])?;
        // What a removed submodule or an interrupted checkout has left.
        in_checkout(&["clean", "-ffdq"])?;

        let mut empty = Vec::new();
        let entries = run(self.command().args(["ls-tree", "-rz", "--full-tree", commit]))?;
        let submodules =
            entries.split('\0').filter_map(|entry| entry.strip_prefix(SUBMODULE)?.split_once('\t'));
        for (inner_commit, path) in submodules {
            let Some(inner) = self.submodule(commit, path) else {
                empty.push(self.top.join(path));
                continue;
            };
            if inner.commit_of(inner_commit).is_none() {
                return Err(inner.missing_submodule_commit(inner_commit));
            }
            empty.extend(inner.check_out(
                inner_commit,
                &folder.join(path),
                &state.join("modules").join(path),
            )?);
        }
        Ok(empty)
    }

    /// Git keeps a submodule's objects by its name, even once it has moved or gone.
    fn submodule(&self, commit: &str, path: &str) -> Option<Self> {
        let top = self.top.join(path);
        if top.join(".git").exists() {
            return Self::around(&top).ok();
        }
        let list = [
            "config",
            "-z",
            "--blob",
            &format!("{commit}:.gitmodules"),
            "--get-regexp",
            r"\.path$",
        ];
        let settings = run(self.command().args(list)).ok()?;
        let (key, _) = settings
            .split('\0')
            .filter_map(|one| one.split_once('\n'))
            .find(|(_, value)| *value == path)?;
        let git_dir = self
            .git_dir
            .join("modules")
            .join(key.strip_prefix("submodule.")?.strip_suffix(".path")?);
        git_dir.is_dir().then_some(Self { top, git_dir })
    }
}
