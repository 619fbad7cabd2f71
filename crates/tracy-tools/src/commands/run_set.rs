//! A folder of runs. A suite's has a folder inside it for each executable.
//!
//! New runs go to a staging folder, and replace the earlier ones only once all have succeeded.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tracy_report::{Options, Profile};

use crate::diagnostic::{Context, Diagnostic, Result};
use crate::fs::traces::{self, RUN_PREFIX, UNFINISHED_PREFIX};
use crate::fs::{create_folder, pages, short_path};
use crate::ui;

/// Dropping it removes the new runs.
pub struct RunSet {
    folder: PathBuf,
    staging: TempDir,
    /// The most that there will be.
    runs: u32,
    /// Those that get new runs. There are none outside a suite.
    subfolders: Vec<PathBuf>,
}

impl RunSet {
    pub fn create(folder: &Path, runs: u32, subfolders: &[&str]) -> Result<Self> {
        create_folder(folder)?;
        let staging = tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempdir_in(folder);
        let staging = staging.with_context(|| format!("cannot write in `{}`", folder.display()))?;
        let subfolders = subfolders
            .iter()
            .filter(|name| !name.is_empty())
            .map(|name| folder.join(name))
            .collect();
        let set = Self { folder: folder.into(), staging, runs, subfolders };
        set.earlier_runs()?;
        Ok(set)
    }

    /// Where to record a run, counted from 1. `subfolder` is empty outside a suite.
    pub fn path(&self, subfolder: &str, run: u32) -> Result<PathBuf> {
        let folder = self.staging.path().join(subfolder);
        create_folder(&folder)?;
        Ok(folder.join(self.file_name(run)))
    }

    fn file_name(&self, run: u32) -> String {
        format!("{RUN_PREFIX}{run:0digits$}.tracy", digits = self.runs.to_string().len())
    }

    /// Removes the new runs of one of a suite's executables.
    pub fn discard(&self, subfolder: &str) {
        let _ = fs::remove_dir_all(self.staging.path().join(subfolder));
    }

    pub fn is_empty(&self) -> bool {
        traces::list_runs(self.staging.path()).is_ok_and(|runs| runs.is_empty())
    }

    pub fn commit(self) -> Result<()> {
        // From here on, a failure must not lose the new runs.
        let earlier = self.earlier_runs();
        let staging = self.staging.keep();
        let failure = || format!("cannot move the runs out of `{}`", staging.display());
        let earlier = earlier.with_context(failure)?;
        let mut new = HashSet::new();
        for staged in traces::list_runs(&staging)? {
            let path = self.folder.join(staged.strip_prefix(&staging)?);
            create_folder(&path.with_file_name(""))?;
            fs::rename(&staged, &path).with_context(failure)?;
            new.insert(path);
        }
        for path in &earlier {
            pages::remove_stale(path);
            if !new.contains(path) {
                fs::remove_file(path)
                    .with_context(|| format!("cannot remove `{}`", path.display()))?;
                // That of an executable which is gone, if nothing else is in it.
                let _ = fs::remove_dir(path.with_file_name(""));
            }
        }
        pages::remove_stale(&self.folder);
        if !remove_if_empty(&staging) {
            ui::note(format!("what could not be saved is in `{}`", short_path(&staging)));
        }
        Ok(())
    }

    /// Keeps what was recorded, since one of the traces may explain the failure.
    pub fn abandon(self, error: Diagnostic) -> Diagnostic {
        let error =
            error.note(format!("the runs in `{}` were not replaced", short_path(&self.folder)));
        let staging = self.staging.keep();
        if remove_if_empty(&staging) {
            return error;
        }
        error.note(format!("what was recorded is in `{}`", short_path(&staging)))
    }

    /// Fails if the folder has other traces, which `diff` would take for runs and which are not ours to remove.
    fn earlier_runs(&self) -> Result<Vec<PathBuf>> {
        let mut traces = traces::list(&self.folder)?;
        let mut others = Vec::new();
        if !self.subfolders.is_empty() {
            let inner = traces::list_in_subfolders(&self.folder)?;
            let by_subfolder = inner.chunk_by(|one, other| one.parent() == other.parent());
            others.extend(
                by_subfolder.map(|runs| runs[0].clone()).filter(|run| !self.is_of_suite(run)),
            );
            traces.extend(inner);
        }
        if let Some(other) = others.first().or(traces.iter().find(|trace| !self.is_run(trace))) {
            let message = format!("`{}` would be mixed with the runs", short_path(other));
            return Err(Diagnostic::error(message).hint("give `-o` a folder of its own"));
        }
        Ok(traces)
    }

    /// Whether a run's subfolder is one that we named, and not the user.
    fn is_of_suite(&self, run: &Path) -> bool {
        let Some(subfolder) = run.parent() else { return false };
        let is_labelled =
            |mut profile: Profile| self.folder.join(&profile.label_mut().member) == subfolder;
        self.subfolders.iter().any(|own| own == subfolder)
            || run.is_file() && traces::load(run, &Options::for_comparison()).is_ok_and(is_labelled)
    }

    fn is_run(&self, path: &Path) -> bool {
        let Some(run) = run_number(path) else { return false };
        let is_replaced = (1..=self.runs).contains(&run) && path.ends_with(self.file_name(run));
        is_replaced || path.is_file() && traces::open_for_two_passes(path).is_ok()
    }
}

/// Of `run-3.tracy`, or of a child's `run-3.2-worker.tracy`.
fn run_number(path: &Path) -> Option<u32> {
    let name = path.file_stem()?.to_str()?.strip_prefix(RUN_PREFIX)?;
    let Some((run, child)) = name.split_once('.') else { return name.parse().ok() };
    child.split_once('-')?.0.parse::<u32>().ok()?;
    run.parse().ok()
}

fn remove_if_empty(staging: &Path) -> bool {
    for member in fs::read_dir(staging).into_iter().flatten().flatten() {
        let _ = fs::remove_dir(member.path());
    }
    fs::remove_dir(staging).is_ok()
}
