//! Upstream's tools: checking their dependencies, building them, and copying them to `bin/`.

use std::fs;
use std::io;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tracy_install::{
    Builder, Environment, Identity, InstallCommand, Need, Origin, PackageManager, Probe,
    SourceTree, Tool,
};
use tracy_versions::Release;

use super::options::Options;
use super::progress::ProgressDisplay;
use crate::repo::SUBMODULE;

/// A tool, or why it was skipped.
pub type ToolResult = Result<Verified, String>;

/// One of upstream's tools that passed [`tracy_install::verify`].
pub struct Verified {
    pub path: PathBuf,
    pub identity: Identity,
    /// Where it came from, for the summary.
    pub origin: String,
    /// For the receipt: its source and CMake's arguments, if it was built here.
    pub build: Option<(Origin, Vec<String>)>,
}

/// The program given with `--capture`.
pub fn given_capture(path: &Path, release: &Release) -> Result<Verified> {
    let identity = tracy_install::verify(Tool::Capture, path, release)?;
    Ok(Verified { path: path::absolute(path)?, identity, origin: "--capture".into(), build: None })
}

/// A build for which this machine has all that the command-line tools require.
pub struct Plan {
    builder: Builder,
    probe: Probe,
    bin: PathBuf,
    origin: String,
}

impl Plan {
    pub fn new(tree: &SourceTree, out: &Path, options: &Options) -> Result<Self> {
        let mut builder = Builder::new(tree.clone(), &out.join("build"));
        builder.download_cache = out.join("downloads");
        let desktop = builder.environment.window_system();
        builder.cmake_args.extend(desktop.map(|system| system.cmake_argument().into()));
        builder.cmake_args.extend(options.cmake_args.iter().cloned());
        builder.offline = options.is_offline();

        let tools = options.tools_to_build();
        let manager = PackageManager::detect(&Environment::default());
        let mut probe = builder.probe(&tools);
        report_missing(&probe, manager);
        if options.install_deps && probe.missing().next().is_some() {
            let manager =
                manager.context("`--install-deps` needs apt, dnf, pacman, apk or brew")?;
            if let Some(install) = probe.install_command(manager) {
                install_packages(&install)?;
                probe = builder.probe(&tools);
                report_missing(&probe, Some(manager));
            }
        }
        let blocked =
            |&&tool: &&Tool| tool != Tool::Profiler && probe.blockers(tool).next().is_some();
        if let Some(tool) = tools.iter().find(blocked) {
            bail!("`{tool}` cannot be built until what it requires is installed");
        }
        let origin = if options.source.is_some() { "--source" } else { SUBMODULE }.to_owned();
        Ok(Self { builder, probe, bin: out.join("bin"), origin })
    }

    /// Builds and verifies `tool`. Only the GUI is optional, and can be skipped.
    pub fn build(&self, tool: Tool) -> Result<ToolResult> {
        let missing: Vec<_> = self.probe.blockers(tool).map(|dependency| dependency.name).collect();
        if !missing.is_empty() {
            return Ok(Err(format!("needs {}", missing.join(", "))));
        }
        match self.build_and_copy(tool) {
            Err(error) if tool == Tool::Profiler => {
                eprintln!("warning: continuing without the GUI: {error:#}");
                Ok(Err("its build failed".into()))
            }
            result => result.map(Ok),
        }
    }

    fn build_and_copy(&self, tool: Tool) -> Result<Verified> {
        let mut display = ProgressDisplay::new(tool);
        let built = self.builder.build(tool, &self.probe, &mut |step| display.show(step));
        display.end_line();
        let built = built?;
        let identity = tracy_install::verify(tool, &built.executable, tracy_versions::pinned())?;

        let path = self.bin.join(tool.file_name());
        copy_if_changed(&built.executable, &path)
            .with_context(|| format!("cannot write `{}`", path.display()))?;
        let origin =
            format!("{}{}", self.origin, if built.unchanged { ", up to date" } else { "" });
        let tree = Origin::SourceTree { path: self.builder.source.root().display().to_string() };
        Ok(Verified { path, identity, origin, build: Some((tree, built.options)) })
    }
}

fn install_packages(install: &InstallCommand) -> Result<()> {
    eprintln!("Running `{install}`");
    let status = install.to_command().stdout(io::stderr()).status();
    let status = status.with_context(|| format!("cannot run `{install}`"))?;
    ensure!(status.success(), "`{install}` failed ({status})");
    Ok(())
}

/// Replaces `to` atomically, and keeps the permissions of `from`.
fn copy_if_changed(from: &Path, to: &Path) -> io::Result<()> {
    if fs::read(to).ok() == Some(fs::read(from)?) {
        return Ok(());
    }
    let partial = to.with_extension("partial");
    fs::create_dir_all(to.with_file_name(""))?;
    fs::copy(from, &partial)?;
    fs::rename(&partial, to)
}

/// A tool that was built for an earlier pin stays in `bin/` until it is built again.
pub fn warn_of_stale_tools(out: &Path, release: &Release) {
    for &tool in Tool::ALL {
        let path = out.join("bin").join(tool.file_name());
        if path.exists()
            && let Err(error) = tracy_install::verify(tool, &path, release)
        {
            eprintln!("warning: {error}\n  hint: it is left from an earlier build; delete it");
        }
    }
}

fn report_missing(probe: &Probe, manager: Option<PackageManager>) {
    for (need, heading) in [
        (Need::Required, "Missing, and required:"),
        (Need::SavesDownload, "Missing, but CMake can download a copy:"),
    ] {
        for (index, dependency) in
            probe.missing().filter(|dependency| dependency.need == need).enumerate()
        {
            if index == 0 {
                eprintln!("{heading}");
            }
            let tools: Vec<_> = dependency.tools.iter().map(|tool| tool.name()).collect();
            eprintln!("  {}, for {}", dependency.name, tools.join(", "));
        }
    }
    if let Some(install) = manager.and_then(|manager| probe.install_command(manager)) {
        eprintln!("  hint: run `{install}`, or pass `--install-deps`");
    }
}
