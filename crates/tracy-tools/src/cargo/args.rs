//! Cargo's own flags, as our commands take them and hand them on.

use std::path::PathBuf;

use super::Purpose;

const PACKAGES: &str = "Package selection";
const TARGETS: &str = "Target selection";
const FEATURES: &str = "Feature selection";
const BUILD: &str = "Build options";

#[derive(Clone, Debug, Default, clap::Args)]
pub struct CargoArgs {
    /// Package to build
    #[arg(short, long, value_name = "SPEC", help_heading = PACKAGES)]
    pub package: Vec<String>,
    /// Build every package of the workspace
    #[arg(long, help_heading = PACKAGES)]
    pub workspace: bool,
    /// Leave a package out of `--workspace`
    #[arg(long, value_name = "SPEC", requires = "workspace", help_heading = PACKAGES)]
    pub exclude: Vec<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH", help_heading = PACKAGES)]
    pub manifest_path: Option<PathBuf>,

    /// This binary
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    pub bin: Vec<String>,
    /// This example
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    pub example: Vec<String>,
    /// This integration test
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    pub test: Vec<String>,
    /// This benchmark
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    pub bench: Vec<String>,
    /// The library
    #[arg(long, help_heading = TARGETS)]
    pub lib: bool,
    /// All binaries
    #[arg(long, help_heading = TARGETS)]
    pub bins: bool,
    /// All examples
    #[arg(long, help_heading = TARGETS)]
    pub examples: bool,
    /// All tests
    #[arg(long, help_heading = TARGETS)]
    pub tests: bool,
    /// All benchmarks
    #[arg(long, help_heading = TARGETS)]
    pub benches: bool,
    /// All targets
    #[arg(long, help_heading = TARGETS)]
    pub all_targets: bool,

    /// Features to turn on besides `tracy`, separated by spaces or commas
    #[arg(short = 'F', long, help_heading = FEATURES)]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long, help_heading = FEATURES)]
    pub all_features: bool,
    /// Leave the `default` feature off
    #[arg(long, help_heading = FEATURES)]
    pub no_default_features: bool,

    /// Build with the release profile
    #[arg(short, long, conflicts_with = "profile", help_heading = BUILD)]
    pub release: bool,
    /// Build with this profile, plus line tables [default: release; for benchmarks, bench]
    #[arg(long, value_name = "NAME", help_heading = BUILD)]
    pub profile: Option<String>,
    /// Build for this platform
    #[arg(long, value_name = "TRIPLE", help_heading = BUILD)]
    pub target: Option<String>,
    /// Cargo's target folder; the build goes in `tracy-build` inside it
    #[arg(long, value_name = "DIR", help_heading = BUILD)]
    pub target_dir: Option<PathBuf>,
    /// Number of parallel jobs
    #[arg(short, long, value_name = "N", allow_negative_numbers = true, help_heading = BUILD)]
    pub jobs: Option<String>,
    /// Override a value of Cargo's configuration
    #[arg(long, value_name = "KEY=VALUE|PATH", help_heading = BUILD)]
    pub config: Vec<String>,
    /// Fail if Cargo.lock would change
    #[arg(long, help_heading = BUILD)]
    pub locked: bool,
    /// Do not use the network
    #[arg(long, help_heading = BUILD)]
    pub offline: bool,
    /// Both `--locked` and `--offline`
    #[arg(long, help_heading = BUILD)]
    pub frozen: bool,

    /// Check against this Tracy in place of the project's, so that a mismatch only warns
    #[arg(long = "tracy", value_name = "VERSION")]
    pub explicit: Option<tracy_versions::Version>,
}

impl CargoArgs {
    pub(super) fn profile_for(&self, purpose: Purpose) -> &str {
        match &self.profile {
            Some(profile) => profile,
            None if purpose == Purpose::Bench && !self.release => "bench",
            None => "release",
        }
    }

    pub(super) fn network_flags(&self) -> impl Iterator<Item = String> {
        switches([("locked", self.locked), ("offline", self.offline), ("frozen", self.frozen)])
    }

    pub(super) fn package_flags(&self) -> impl Iterator<Item = String> {
        switches([("workspace", self.workspace)])
            .chain(valued("package", &self.package))
            .chain(valued("exclude", &self.exclude))
    }

    pub(super) fn target_flags(&self) -> impl Iterator<Item = String> {
        switches([
            ("lib", self.lib),
            ("bins", self.bins),
            ("examples", self.examples),
            ("tests", self.tests),
            ("benches", self.benches),
            ("all-targets", self.all_targets),
        ])
        .chain(valued("bin", &self.bin))
        .chain(valued("example", &self.example))
        .chain(valued("test", &self.test))
        .chain(valued("bench", &self.bench))
    }

    /// The flags that decide which dependencies are built, and with which features.
    pub(super) fn resolution_flags(&self) -> impl Iterator<Item = String> {
        switches([
            ("all-features", self.all_features),
            ("no-default-features", self.no_default_features),
        ])
        .chain(valued("features", &self.features))
        .chain(valued("target", &self.target))
        .chain(self.package_flags())
    }
}

fn switches<const N: usize>(all: [(&'static str, bool); N]) -> impl Iterator<Item = String> {
    all.into_iter().filter(|&(_, on)| on).map(|(name, _)| format!("--{name}"))
}

/// `--name=value` for each value. Joined, so that no value can be taken for a flag.
pub(super) fn valued<'a>(
    name: &'static str,
    values: impl IntoIterator<Item = &'a String>,
) -> impl Iterator<Item = String> {
    values.into_iter().map(move |value| format!("--{name}={value}"))
}
