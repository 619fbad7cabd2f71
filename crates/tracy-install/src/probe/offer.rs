//! Whether installing a dependency's package would help.

use std::process::Command;
use std::time::Duration;

use super::dependency::{Dependency, major_and_minor};
use super::packages::PackageManager;
use crate::{Environment, process};

const TIMEOUT: Duration = Duration::from_secs(20);

/// What the package manager has for a dependency that was not found.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Offer {
    /// A package that helps, as far as can be known.
    Package,
    /// As `Package`, but the manager must first fetch its lists.
    Unlisted,
    /// Nothing that helps, for this reason.
    None(String),
}

impl Offer {
    pub(super) fn of(
        dependency: &Dependency,
        manager: Option<PackageManager>,
        environment: &Environment,
    ) -> Self {
        let package = manager.map_or("", |manager| dependency.packages[manager as usize]);
        if package.is_empty() {
            return Self::None("no package for it is known".into());
        }
        let is_apt = manager == Some(PackageManager::Apt);
        match is_apt.then(|| apt_policy(package, environment)).flatten() {
            Some(policy) => Self::from_apt(dependency, package, &policy),
            None if dependency.is_too_old(environment) => {
                Self::None("the installed one is older".into())
            }
            None => Self::Package,
        }
    }

    fn from_apt(dependency: &Dependency, package: &str, policy: &str) -> Self {
        let field = |name| {
            let value = policy.lines().find_map(|line| line.trim().strip_prefix(name));
            value.map(str::trim).filter(|&value| value != "(none)")
        };
        let Some(candidate) = field("Candidate:") else { return Self::Unlisted };
        let without_epoch = candidate.rsplit(':').next().unwrap_or(candidate);
        match major_and_minor(without_epoch).zip(dependency.minimum()) {
            Some((version @ (major, minor), minimum)) if version < minimum => {
                Self::None(format!("apt has only {major}.{minor}"))
            }
            _ if field("Installed:") == Some(candidate) => {
                Self::None(format!("`{package}` is installed, but is not what the build finds"))
            }
            _ => Self::Package,
        }
    }
}

fn apt_policy(package: &str, environment: &Environment) -> Option<String> {
    let mut command = environment.apply(Command::new(environment.find_program("apt-cache")?));
    let result = process::run(command.args(["policy", package]).env("LC_ALL", "C"), TIMEOUT);
    result.ok().filter(|(status, _)| status.success()).map(|(_, output)| output)
}
