//! What the user asked of Cargo, and the flags that say so.

use std::path::PathBuf;

/// Which Cargo command the build stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Test,
    Bench,
}

/// Each field is Cargo's flag of that name.
#[derive(Clone, Debug, Default)]
pub struct CargoOptions {
    pub packages: Vec<String>,
    pub workspace: bool,
    pub exclude: Vec<String>,
    pub manifest_path: Option<PathBuf>,
    pub targets: Targets,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub profile: Option<String>,
    /// `--target`.
    pub platform: Option<String>,
    pub target_dir: Option<PathBuf>,
    pub jobs: Option<String>,
    pub config: Vec<String>,
    pub locked: bool,
    pub offline: bool,
    pub frozen: bool,
}

/// Cargo's flags that select targets.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    pub bin: Vec<String>,
    pub example: Vec<String>,
    pub test: Vec<String>,
    pub bench: Vec<String>,
    pub lib: bool,
    pub bins: bool,
    pub examples: bool,
    pub tests: bool,
    pub benches: bool,
    pub all_targets: bool,
}

impl CargoOptions {
    pub(super) fn profile_for(&self, purpose: Purpose) -> &str {
        match &self.profile {
            Some(profile) => profile,
            None if purpose == Purpose::Bench => "bench",
            None => "release",
        }
    }

    pub(super) fn network_flags(&self) -> impl Iterator<Item = String> {
        switches([("locked", self.locked), ("offline", self.offline), ("frozen", self.frozen)])
    }

    pub(super) fn package_flags(&self) -> impl Iterator<Item = String> {
        switches([("workspace", self.workspace)])
            .chain(flag_for_each("package", &self.packages))
            .chain(flag_for_each("exclude", &self.exclude))
    }

    /// The flags that decide which dependencies are built, and with which features.
    pub(super) fn resolution_flags(&self) -> impl Iterator<Item = String> {
        switches([
            ("all-features", self.all_features),
            ("no-default-features", self.no_default_features),
        ])
        .chain(flag_for_each("features", &self.features))
        .chain(flag_for_each("target", &self.platform))
        .chain(self.package_flags())
    }
}

impl Targets {
    pub(super) fn flags(&self) -> impl Iterator<Item = String> {
        switches([
            ("lib", self.lib),
            ("bins", self.bins),
            ("examples", self.examples),
            ("tests", self.tests),
            ("benches", self.benches),
            ("all-targets", self.all_targets),
        ])
        .chain(flag_for_each("bin", &self.bin))
        .chain(flag_for_each("example", &self.example))
        .chain(flag_for_each("test", &self.test))
        .chain(flag_for_each("bench", &self.bench))
    }
}

fn switches<const N: usize>(all: [(&'static str, bool); N]) -> impl Iterator<Item = String> {
    all.into_iter().filter(|&(_, on)| on).map(|(name, _)| format!("--{name}"))
}

/// `--name=value` for each value. Joined, so that no value can be mistaken for a flag.
pub fn flag_for_each<'a>(
    name: &'static str,
    values: impl IntoIterator<Item = &'a String>,
) -> impl Iterator<Item = String> {
    values.into_iter().map(move |value| format!("--{name}={value}"))
}
