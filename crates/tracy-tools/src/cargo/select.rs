//! Which packages, target and features a command means.

use std::path::Path;
use std::process::Command;

use cargo_metadata::{Metadata, Package, Target};

use super::graph::Graph;
use super::invoke::Cargo;
use super::options::{Purpose, Targets, flag_for_each};
use crate::diagnostic::{Diagnostic, Result, quoted_list};

const TRACY_FEATURE: &str = "tracy";

#[derive(Clone)]
pub struct Selection<'a> {
    pub purpose: Purpose,
    /// The packages whose executables are wanted.
    pub packages: Vec<&'a Package>,
    /// For [`Purpose::Run`], the one program.
    pub program: Option<&'a Target>,
    /// The Tracy features of dependencies that were turned on.
    pub dependency_features: Vec<String>,
    /// Further members, which Cargo must select for those features to reach their dependencies.
    pub carriers: Vec<&'a Package>,
    uses_dev_dependencies: bool,
    /// The package that Cargo finds from the current folder or `--manifest-path`.
    current: Option<&'a Package>,
}

impl<'a> Selection<'a> {
    pub fn new(cargo: &Cargo, metadata: &'a Metadata, purpose: Purpose) -> Result<Self> {
        let mut packages = selected_packages(cargo, metadata)?;
        let mut program = None;
        if purpose == Purpose::Run {
            let (package, target) = select_program(&cargo.options.targets, &packages)?;
            packages = vec![package];
            program = Some(target);
        }
        let uses_dev_dependencies = match purpose {
            Purpose::Run | Purpose::Build => cargo.options.targets.use_dev_dependencies(),
            Purpose::Test | Purpose::Bench => true,
        };
        Ok(Self {
            purpose,
            packages,
            program,
            dependency_features: Vec::new(),
            carriers: Vec::new(),
            uses_dev_dependencies,
            current: current_package(cargo, metadata),
        })
    }

    /// The `tracy` feature of each package that has one, and those of dependencies.
    pub fn tracy_features(&self) -> Vec<String> {
        (self.packages.iter())
            .filter(|package| has_tracy_feature(package))
            .map(|package| self.feature_name(package, TRACY_FEATURE))
            .chain(self.dependency_features.iter().cloned())
            .collect()
    }

    /// What we add to the user's choice of packages and features.
    pub fn flags(&self) -> Vec<String> {
        // Naming any package ends Cargo's default choice.
        let selected = self.packages.iter().filter(|_| !self.carriers.is_empty());
        let packages = selected.chain(&self.carriers).map(|one| format!("--package={}", one.name));
        packages.chain(flag_for_each("features", &self.tracy_features())).collect()
    }

    /// Prints the dependencies that the build would have.
    pub fn tree_command(&self, cargo: &Cargo) -> Command {
        let dev = if self.uses_dev_dependencies { ",dev" } else { "" };
        let mut command = cargo.tree();
        command.arg(format!("--edges=normal,no-proc-macro{dev}")).args(self.flags());
        command
    }

    /// How to name a feature to Cargo. Resolver 1 refuses the current package's name as a prefix.
    pub fn feature_name(&self, package: &Package, feature: &str) -> String {
        if self.current.is_some_and(|current| current.id == package.id) {
            feature.to_owned()
        } else {
            format!("{}/{feature}", package.name)
        }
    }
}

pub fn has_tracy_feature(package: &Package) -> bool {
    package.features.contains_key(TRACY_FEATURE)
}

pub fn folder_of(package: &Package) -> &Path {
    package.manifest_path.parent().expect("a manifest is in a folder").as_std_path()
}

fn selected_packages<'a>(cargo: &Cargo, metadata: &'a Metadata) -> Result<Vec<&'a Package>> {
    if cargo.options.package_flags().next().is_none()
        && metadata.workspace_default_members.is_available()
    {
        return Ok(metadata.workspace_default_packages());
    }
    // Cargo knows best what its globs and package specifications match.
    let roots = Graph::roots(cargo)?;
    let mut packages = metadata.workspace_packages();
    packages.retain(|package| roots.has_root(package));
    if packages.is_empty() {
        return Err(Diagnostic::usage("no member of the workspace is selected").note(format!(
            "its members are {}",
            quoted_list(metadata.workspace_packages().iter().map(|package| &package.name))
        )));
    }
    Ok(packages)
}

fn current_package<'a>(cargo: &Cargo, metadata: &'a Metadata) -> Option<&'a Package> {
    let manifest = match &cargo.options.manifest_path {
        Some(path) => cargo.cwd.join(path),
        None => cargo.manifest_folder()?.join("Cargo.toml"),
    };
    let manifest = manifest.canonicalize().ok()?;
    (metadata.packages.iter())
        .find(|package| package.manifest_path.canonicalize().is_ok_and(|path| path == manifest))
}

type Program<'a> = (&'a Package, &'a Target);

/// Follows `cargo run`: the named target, else the only `default-run`, else the only binary.
fn select_program<'a>(targets: &Targets, packages: &[&'a Package]) -> Result<Program<'a>> {
    require_one_target(targets)?;
    let binaries = programs(packages, Target::is_bin);
    let examples = programs(packages, Target::is_example);
    let is_example = !targets.example.is_empty();
    let kind = if is_example { "example" } else { "binary" };
    let name = targets.example.first().or(targets.bin.first()).or(only_default_run(packages));
    let mut matches = if is_example { examples.clone() } else { binaries.clone() };
    matches.retain(|(_, target)| name.is_none_or(|name| target.name == *name));

    let mut error = match (&matches[..], name) {
        (&[only], _) => return Ok(only),
        ([], Some(name)) => Diagnostic::usage(format!("there is no {kind} named `{name}`")),
        ([], None) => Diagnostic::usage("there is no binary to run"),
        (_, Some(name)) => {
            let owners = quoted_list(matches.iter().map(|(package, _)| &package.name));
            let message = format!("the {kind} `{name}` is in several packages: {owners}");
            return Err(Diagnostic::usage(message).hint("choose one with `--package NAME`"));
        }
        (_, None) => Diagnostic::usage("there are several binaries to run")
            .hint("set `default-run` in Cargo.toml to make one the default"),
    };
    for (flag, programs) in [("--bin", &binaries), ("--example", &examples)] {
        if !programs.is_empty() {
            let names = quoted_list(programs.iter().map(|(_, target)| &target.name));
            error = error.hint(format!("`{flag}` takes {names}"));
        }
    }
    Err(error)
}

/// Allows at most one `--bin` or `--example`, and no other target flag.
fn require_one_target(targets: &Targets) -> Result<()> {
    let flags: Vec<String> = targets.flags().collect();
    if flags.len() <= 1 && flags.len() == targets.bin.len() + targets.example.len() {
        return Ok(());
    }
    let flags = quoted_list(flags);
    Err(Diagnostic::usage(format!("this command is for one program, so it cannot take {flags}"))
        .hint("choose one with `--bin NAME` or `--example NAME`"))
}

fn programs<'a>(packages: &[&'a Package], is_kind: fn(&Target) -> bool) -> Vec<Program<'a>> {
    (packages.iter())
        .flat_map(|&package| package.targets.iter().map(move |target| (package, target)))
        .filter(|(_, target)| is_kind(target))
        .collect()
}

fn only_default_run<'a>(packages: &[&'a Package]) -> Option<&'a String> {
    let mut defaults = packages.iter().filter_map(|package| package.default_run.as_ref());
    defaults.next().filter(|_| defaults.next().is_none())
}
