//! What the user asked of Cargo, and the flags that say so.

use std::path::PathBuf;

/// Which Cargo command the build stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Build,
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
    pub ignore_rust_version: bool,
    pub keep_going: bool,
    /// `-Z`.
    pub unstable: Vec<String>,
    pub reporting: Reporting,
    /// Ours: it leaves the Tracy features of Bevy and `profiling` off.
    pub no_dependency_features: bool,
}

/// Cargo's flags for what a build prints.
#[derive(Clone, Debug, Default)]
pub struct Reporting {
    pub quiet: bool,
    pub verbose: u8,
    pub color: Option<String>,
    pub message_format: Vec<String>,
    /// The formats of `--timings`, which may be none.
    pub timings: Option<String>,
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

    /// Whether the lock file must stay as it is.
    pub fn is_locked(&self) -> bool {
        self.locked || self.frozen
    }

    /// The flags that every subcommand takes.
    pub(super) fn common_flags(&self) -> impl Iterator<Item = String> {
        // The flag itself is only for a build, but it also changes which versions are locked.
        let any_rust = "--config=resolver.incompatible-rust-versions='allow'";
        switches([("locked", self.locked), ("offline", self.offline), ("frozen", self.frozen)])
            .chain(flag_for_each("config", &self.config))
            .chain(self.ignore_rust_version.then(|| any_rust.into()))
            .chain(self.unstable.iter().map(|flag| format!("-Z{flag}")))
    }

    /// The flags that only a build takes.
    pub(super) fn build_flags(&self) -> impl Iterator<Item = String> {
        switches([
            ("ignore-rust-version", self.ignore_rust_version),
            ("keep-going", self.keep_going),
        ])
        .chain(flag_for_each("jobs", &self.jobs))
        .chain(self.reporting.flags())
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

impl Reporting {
    /// Whether the user wants Cargo's messages on stdout.
    pub fn wants_json(&self) -> bool {
        self.message_format.iter().any(|format| format.starts_with("json"))
    }

    fn flags(&self) -> impl Iterator<Item = String> {
        // We need the JSON in any case. Cargo refuses what it does not know.
        let mut formats = self.message_format.clone();
        if !self.wants_json() {
            formats.retain(|format| format != "human");
            for format in formats.iter_mut().filter(|format| *format == "short") {
                *format = "json-diagnostic-short".into();
            }
            formats.push("json-render-diagnostics".into());
        }
        let timings = self.timings.as_ref().map(|formats| match &**formats {
            "" => "--timings".into(),
            formats => format!("--timings={formats}"),
        });
        switches([("quiet", self.quiet)])
            .chain((0..self.verbose).map(|_| "--verbose".into()))
            .chain(flag_for_each("color", &self.color))
            .chain(timings)
            .chain([format!("--message-format={}", formats.join(","))])
    }
}

impl Targets {
    /// Whether any but libraries and binaries are asked for.
    pub(super) fn use_dev_dependencies(&self) -> bool {
        let has_names =
            [&self.example, &self.test, &self.bench].iter().any(|names| !names.is_empty());
        has_names || self.examples || self.tests || self.benches || self.all_targets
    }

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
