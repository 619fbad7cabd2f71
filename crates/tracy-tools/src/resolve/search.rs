//! The order in which the sources of a version are tried.

use std::path::Path;

use tracy_install::environment::TRACY_TOOLS_VERSION;
use tracy_versions::Version;

use super::lock_file::LockFile;
use super::resolved::{Reason, Resolved};
use super::version_file::VersionFile;
use crate::diagnostic::{Context, Diagnostic, Result, Severity};
use crate::fs::current_dir;

/// Resolves from the current folder. `flag` is the value of `--tracy`.
pub fn resolve(flag: Option<Version>) -> Result<Resolved> {
    resolve_in(&current_dir()?, flag)
}

/// `folder` is absolute.
pub fn resolve_in(folder: &Path, flag: Option<Version>) -> Result<Resolved> {
    let Some(mut chosen) = version_override(flag)? else {
        return ProjectFiles::find(folder)?.resolve();
    };
    // With an override, what is wrong with the project is only a warning.
    let problem = match ProjectFiles::find(folder) {
        Ok(files) => files.mismatch_with(&chosen).or_else(|| files.conflict()),
        Err(error) => Some(error),
    };
    chosen.warnings.extend(problem.map(|problem| problem.with_severity(Severity::Warning)));
    Ok(chosen)
}

/// What `--tracy` or else the variable asks for.
pub fn version_override(flag: Option<Version>) -> Result<Option<Resolved>> {
    if let Some(version) = flag {
        return Ok(Some(Resolved::new(version, Reason::Flag)));
    }
    let variable = std::env::var_os(TRACY_TOOLS_VERSION).unwrap_or_default();
    match variable.to_string_lossy().trim() {
        "" => Ok(None),
        text => {
            let version =
                text.parse().context(format_args!("cannot use `{TRACY_TOOLS_VERSION}`"))?;
            Ok(Some(Resolved::new(version, Reason::Variable)))
        }
    }
}

/// The version that tracy-tools was released with.
pub fn default_version() -> Resolved {
    Resolved::new(tracy_versions::pinned().version, Reason::Default)
}

/// What a project's own files say.
struct ProjectFiles {
    version_file: Option<Resolved>,
    locked: Option<Resolved>,
}

impl ProjectFiles {
    /// Looks from `start` upwards, as far as the first lock file with a client.
    fn find(start: &Path) -> Result<Self> {
        let mut files = Self { version_file: None, locked: None };
        for folder in start.ancestors() {
            if files.version_file.is_none() {
                files.version_file = VersionFile::read_in(folder)?.map(|file| file.resolved());
            }
            if let Some(lock) = LockFile::read_in(folder)? {
                files.locked = lock.resolve()?;
            }
            if files.locked.is_some() {
                break;
            }
        }
        Ok(files)
    }

    fn resolve(self) -> Result<Resolved> {
        if let Some(conflict) = self.conflict() {
            return Err(conflict.hint("run `cargo tracy check --fix`, or remove `.tracy-version`"));
        }
        Ok(match (self.version_file, self.locked) {
            (Some(requested), Some(locked)) => Resolved { warnings: locked.warnings, ..requested },
            (requested, locked) => requested.or(locked).unwrap_or_else(default_version),
        })
    }

    /// Between `.tracy-version` and the lock file.
    fn conflict(&self) -> Option<Diagnostic> {
        self.mismatch_with(self.version_file.as_ref()?)
    }

    fn mismatch_with(&self, requested: &Resolved) -> Option<Diagnostic> {
        let locked = self.locked.as_ref()?;
        (!requested.is_compatible_with(locked)).then(|| requested.mismatch(locked))
    }
}
