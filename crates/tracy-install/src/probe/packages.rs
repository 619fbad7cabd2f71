//! System package managers, and the one command that installs what is missing.

use std::fmt;
use std::process::Command;

use crate::Environment;

/// Package names for apt, dnf, pacman, apk and brew, in that order. Empty where there is none.
pub(super) type Packages = [&'static str; 5];

/// A system's package manager.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PackageManager {
    /// Debian and Ubuntu.
    Apt,
    /// Fedora and Red Hat.
    Dnf,
    /// Arch.
    Pacman,
    /// Alpine.
    Apk,
    /// Homebrew.
    Brew,
}

impl PackageManager {
    /// The first package manager on `PATH`, a distribution's own before Homebrew.
    pub fn detect(environment: &Environment) -> Option<Self> {
        [Self::Apt, Self::Dnf, Self::Pacman, Self::Apk, Self::Brew]
            .into_iter()
            .find(|manager| environment.find_program(manager.install_words()[0]).is_some())
    }

    fn install_words(self) -> &'static [&'static str] {
        match self {
            Self::Apt => &["apt-get", "install", "-y"],
            Self::Dnf => &["dnf", "install", "-y"],
            Self::Pacman => &["pacman", "-S", "--needed", "--noconfirm"],
            Self::Apk => &["apk", "add"],
            Self::Brew => &["brew", "install"],
        }
    }
}

/// What to install.
pub(super) struct Wanted {
    pub(super) packages: Vec<Packages>,
    /// Whether apt must fetch its lists first, as in a new container.
    pub(super) needs_lists: bool,
}

/// A command line that installs system packages. It displays as it would be typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstallCommand {
    steps: Vec<Vec<&'static str>>,
}

impl InstallCommand {
    pub(super) fn new(
        manager: PackageManager,
        wanted: &Wanted,
        environment: &Environment,
    ) -> Option<Self> {
        let mut packages: Vec<_> =
            wanted.packages.iter().map(|names| names[manager as usize]).collect();
        packages.sort_unstable();
        packages.dedup();
        if packages.is_empty() {
            return None;
        }
        let mut as_root = Vec::new();
        if manager != PackageManager::Brew && !is_root() {
            let only_doas = environment.find_program("sudo").is_none()
                && environment.find_program("doas").is_some();
            as_root.push(if only_doas { "doas" } else { "sudo" });
        }
        let update = wanted.needs_lists.then(|| [&as_root[..], &["apt-get", "update"]].concat());
        let install = [&as_root, manager.install_words(), &packages].concat();
        Some(Self { steps: update.into_iter().chain([install]).collect() })
    }

    /// The commands, ready to run in this order.
    pub fn to_commands(&self) -> Vec<Command> {
        let to_command = |words: &Vec<&str>| {
            let mut command = Command::new(words[0]);
            command.args(&words[1..]);
            command
        };
        self.steps.iter().map(to_command).collect()
    }
}

impl fmt::Display for InstallCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self.steps.iter().map(|words| words.join(" ")).collect();
        f.write_str(&steps.join(" && "))
    }
}

#[cfg(unix)]
fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[cfg(not(unix))]
fn is_root() -> bool {
    false
}
