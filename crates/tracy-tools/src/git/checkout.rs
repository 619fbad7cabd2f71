//! Writes a commit's files, with those of its submodules.

use std::fs;
use std::path::{Path, PathBuf};

use super::repository::{Repository, git, run};
use crate::diagnostic::{Context, Diagnostic, Result};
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
const SHA1_DIGITS: usize = 40;
/// How `ls-tree` starts a submodule's line.
const SUBMODULE: &str = "160000 commit ";

impl Repository {
    /// Makes `folder` hold the commit. Only the files that differ are written, so a build of the folder stays fresh.
    /// Nobody else may be using it.
    ///
    /// Returns the submodules that stay empty, as the user has never fetched them.
    pub fn check_out(&self, commit: &str, folder: &Path) -> Result<Vec<PathBuf>> {
        let state = folder.join(".git");
        self.write_repository(commit, &state)?;
        // Git leaves it behind when it is killed.
        let _ = fs::remove_file(state.join("index.lock"));
        // Through the user's repository, whose settings have the filters for their files.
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
            empty.extend(inner.check_out(inner_commit, &folder.join(path))?);
        }
        Ok(empty)
    }

    /// A build script that runs Git must find the checkout's commit, and not the user's repository above it.
    fn write_repository(&self, commit: &str, state: &Path) -> Result<()> {
        let ask = |arguments: &[&str]| run(self.command().args(arguments));
        let path_of =
            |name| Ok::<_, Diagnostic>(self.git_dir.join(ask(&["rev-parse", "--git-path", name])?));
        let config = match commit.len() {
            SHA1_DIGITS => "",
            _ => "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256",
        };
        let files = [
            ("HEAD", commit.into()),
            ("config", config.into()),
            ("objects/info/alternates", path_of("objects")?.to_string_lossy().into()),
            (
                "packed-refs",
                ask(&["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"])?,
            ),
            ("shallow", fs::read_to_string(path_of("shallow")?).unwrap_or_default()),
        ];
        create_folder(&state.join("objects/info"))?;
        create_folder(&state.join("refs"))?;
        for (name, text) in files {
            let path = state.join(name);
            let text: String = text.lines().flat_map(|line| [line, "\n"]).collect();
            // Build scripts run again when `HEAD` is written.
            if fs::read_to_string(&path).unwrap_or_default() != text {
                fs::write(&path, text)
                    .with_context(|| format!("cannot write `{}`", path.display()))?;
            }
        }
        Ok(())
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
