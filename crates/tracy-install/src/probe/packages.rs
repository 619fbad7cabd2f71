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

/// A command that installs system packages. It displays as it would be typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstallCommand {
    words: Vec<&'static str>,
}

impl InstallCommand {
    pub(super) fn new(
        manager: PackageManager,
        wanted: impl Iterator<Item = Packages>,
        environment: &Environment,
    ) -> Option<Self> {
        let mut packages: Vec<_> =
            wanted.flat_map(|names| names[manager as usize].split_whitespace()).collect();
        packages.sort_unstable();
        packages.dedup();
        if packages.is_empty() {
            return None;
        }
        let mut words = Vec::new();
        if manager != PackageManager::Brew && !is_root() {
            let only_doas = environment.find_program("sudo").is_none()
                && environment.find_program("doas").is_some();
            words.push(if only_doas { "doas" } else { "sudo" });
        }
        words.extend(manager.install_words());
        words.extend(packages);
        Some(Self { words })
    }

    /// The command, ready to run.
    pub fn to_command(&self) -> Command {
        let mut command = Command::new(self.words[0]);
        command.args(&self.words[1..]);
        command
    }
}

impl fmt::Display for InstallCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words.join(" "))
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
