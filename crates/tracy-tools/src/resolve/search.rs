//! The order in which the sources of a version are tried.

use std::path::Path;

use tracy_install::environment::TRACY_TOOLS_VERSION;
use tracy_versions::Version;

use super::lock_file::LockFiles;
use super::resolved::{Reason, Resolved};
use super::vendored::{Copies, Effort, TracyCopy};
use super::{remembered, unlocked};
use crate::diagnostic::{Context, Diagnostic, Result, Severity};
use crate::fs::{current_dir, read_text};

/// Whether Cargo may be asked for a client that the lock file does not show. That can take seconds and downloads.
#[derive(Clone, Copy, PartialEq)]
enum Unlocked {
    AskCargo,
    OnlyRemembered,
}

/// Resolves from the current folder. `flag` is the value of `--tracy`.
pub fn resolve(flag: Option<Version>) -> Result<Resolved> {
    resolve_in(&current_dir()?, flag, Unlocked::AskCargo)
}

/// For where any recent version will do. `folder` is absolute.
pub fn resolve_without_cargo(folder: &Path, flag: Option<Version>) -> Result<Resolved> {
    resolve_in(folder, flag, Unlocked::OnlyRemembered)
}

fn resolve_in(folder: &Path, flag: Option<Version>, unlocked: Unlocked) -> Result<Resolved> {
    let Some(mut chosen) = version_override(flag)? else {
        return ProjectFiles::find(folder, unlocked, Effort::UntilKnown)?.resolve();
    };
    // With an override, what is wrong with the project is only a warning.
    let problem = match ProjectFiles::find(folder, Unlocked::OnlyRemembered, Effort::UsualPlaces) {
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
    client: Option<Resolved>,
    warnings: Vec<Diagnostic>,
}

impl ProjectFiles {
    /// Looks from `start` upwards, as far as the first project with a client.
    fn find(start: &Path, unlocked: Unlocked, effort: Effort) -> Result<Self> {
        let mut warnings = Vec::new();
        let in_cargo = cargo_client(start, unlocked, &mut warnings)?;
        // A copy inside a Cargo package does not count against that package's client.
        let package = start.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
        let inside = in_cargo
            .as_ref()
            .map(|&(root, _)| package.filter(|package| package.starts_with(root)).unwrap_or(root));
        let copies = Copies::find(start, inside, effort);
        let version_file = copies.version_file(start, in_cargo.as_ref().map(|&(root, _)| root))?;
        let version_file = version_file.map(|file| file.resolved());
        let copy = copies.choose(version_file.as_ref())?.map(TracyCopy::for_tools);
        let client = copy.or(in_cargo.map(|(_, client)| client));
        warnings.extend(client.iter().flat_map(|client| client.warnings.clone()));
        Ok(Self { version_file, client, warnings })
    }

    fn resolve(self) -> Result<Resolved> {
        if let Some(conflict) = self.conflict() {
            return Err(conflict.hint("run `cargo tracy check --fix`, or remove `.tracy-version`"));
        }
        let chosen = self.version_file.or(self.client).unwrap_or_else(default_version);
        Ok(Resolved { warnings: self.warnings, ..chosen })
    }

    /// Between `.tracy-version` and the client.
    fn conflict(&self) -> Option<Diagnostic> {
        self.mismatch_with(self.version_file.as_ref()?)
    }

    fn mismatch_with(&self, requested: &Resolved) -> Option<Diagnostic> {
        let client = self.client.as_ref()?;
        (!requested.is_compatible_with(client)).then(|| requested.mismatch(client))
    }
}

/// The client of the nearest Cargo workspace that has one, and that workspace's folder.
fn cargo_client<'a>(
    start: &'a Path,
    unlocked: Unlocked,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<(&'a Path, Resolved)>> {
    let mut locks = LockFiles::above(start)?;
    let mut nearest = locks.next()?;
    if let Some(package) = locks.manifest_folders.first().copied() {
        let own = nearest.as_ref().filter(|(root, _)| is_in_workspace(package, root));
        if unlocked::is_possible(package, own.map(|(_, lock)| lock)) {
            let mut answer = remembered::read(package);
            if answer.is_none() && unlocked == Unlocked::AskCargo {
                let asked = unlocked::ask_cargo(package);
                answer = asked.map_err(|cause| warnings.push(unknown_client(cause))).ok();
            }
            if let Some(client) = answer.flatten() {
                return Ok(Some((own.map_or(package, |&(root, _)| root), client)));
            }
        }
    }
    while let Some((root, lock)) = nearest {
        if let Some(client) = lock.resolve()? {
            return Ok(Some((root, client)));
        }
        nearest = locks.next()?;
    }
    Ok(None)
}

/// A package with a `[workspace]` table of its own is in no other.
fn is_in_workspace(package: &Path, root: &Path) -> bool {
    let manifest = || read_text(&package.join("Cargo.toml")).ok().flatten().unwrap_or_default();
    package == root
        || package.starts_with(root)
            && !manifest().lines().any(|line| line.starts_with("[workspace"))
}

fn unknown_client(cause: Diagnostic) -> Diagnostic {
    Diagnostic::warning("cannot tell which Tracy this project's build gets")
        .note(cause.message)
        .notes(cause.notes)
        .hint("run `cargo tracy check` for the fix, or name the version in `.tracy-version`")
}
