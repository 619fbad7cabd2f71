//! Upstream's tools: checking their dependencies, building them, and copying them to `bin/`.

use std::fs;
use std::io;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tracy_install::{
    Builder, Configured, Environment, Identity, Origin, PackageManager, Prepared, Probe, Shortfall,
    Tool,
};
use tracy_versions::Release;

use super::options::Options;
use super::progress::ProgressDisplay;
use super::source::Source;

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

/// The tools, configured. This machine has all that the command-line tools require.
pub struct Plan {
    builder: Builder,
    prepared: Prepared,
    bin: PathBuf,
    source: Source,
}

impl Plan {
    pub fn new(source: Source, out: &Path, options: &Options) -> Result<Self> {
        let mut builder = Builder::new(source.tree.clone(), &out.join("build"));
        builder.pack = source.pack.clone();
        builder.download_cache = out.join("downloads");
        builder.cmake_args = options.cmake_args.clone();
        builder.offline = options.is_offline();

        let tools = options.tools_to_build();
        let mut probe = builder.probe(&tools);
        if options.install_deps && probe.missing().next().is_some() {
            install_packages(&probe)?;
            probe = builder.probe(&tools);
        }
        let mut prepared = builder
            .prepare(&tools, &probe, &mut |tool, step| ProgressDisplay::new(tool).show(step))?;
        report_missing(&probe, &prepared.shortfall);
        if let Some(tool) =
            prepared.shortfall.blocked().into_iter().find(|&tool| tool != Tool::Profiler)
        {
            bail!("`{tool}` cannot be built until it has what is listed above");
        }
        // The GUI comes last.
        if let Some((tool, error)) = prepared.failed.drain(..).next() {
            ensure!(tool == Tool::Profiler, error);
            eprintln!("warning: continuing without the GUI: {:#}", anyhow::Error::from(error));
        }
        Ok(Self { builder, prepared, bin: out.join("bin"), source })
    }

    /// Builds and verifies `tool`. Only the GUI is optional, and can be skipped.
    pub fn build(&self, tool: Tool) -> Result<ToolResult> {
        let missing = self.prepared.shortfall.missing_for(tool);
        if !missing.is_empty() {
            return Ok(Err(format!("needs {}", missing.join(", "))));
        }
        let configured = self.prepared.ready.iter().find(|configured| configured.tool() == tool);
        match configured.map(|configured| self.build_and_copy(configured)) {
            Some(Ok(verified)) => return Ok(Ok(verified)),
            Some(Err(error)) if tool != Tool::Profiler => return Err(error),
            Some(Err(error)) => eprintln!("warning: continuing without the GUI: {error:#}"),
            None => {}
        }
        Ok(Err("its build failed".into()))
    }

    fn build_and_copy(&self, configured: &Configured) -> Result<Verified> {
        let tool = configured.tool();
        let mut display = ProgressDisplay::new(tool);
        let built = self.builder.compile(configured, &mut |step| display.show(step));
        display.end_line();
        let built = built?;
        let identity = tracy_install::verify(tool, &built.executable, tracy_versions::pinned())?;

        let path = self.bin.join(tool.file_name());
        copy_if_changed(&built.executable, &path)
            .with_context(|| format!("cannot write `{}`", path.display()))?;
        let origin =
            format!("{}{}", self.source.label, if built.unchanged { ", up to date" } else { "" });
        let build = Some((self.source.origin.clone(), built.options));
        Ok(Verified { path, identity, origin, build })
    }
}

fn install_packages(probe: &Probe) -> Result<()> {
    let manager = PackageManager::detect(&Environment::default())
        .context("`--install-deps` needs apt, dnf, pacman, apk or brew")?;
    let Some(install) = probe.install_command(manager) else { return Ok(()) };
    eprintln!("Running `{install}`");
    for mut command in install.to_commands() {
        let status = command.stdout(io::stderr()).status();
        let status = status.with_context(|| format!("cannot run `{install}`"))?;
        ensure!(status.success(), "`{install}` failed ({status})");
    }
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

fn report_missing(probe: &Probe, shortfall: &Shortfall) {
    for problem in shortfall.problems() {
        eprintln!("warning: {problem}");
    }
    for advice in shortfall.advice("cargo xtask build-tracy") {
        eprintln!("  hint: {advice}");
    }
    let manager = PackageManager::detect(&Environment::default());
    if !shortfall.blocked().is_empty()
        && manager.is_some_and(|manager| probe.install_command(manager).is_some())
    {
        eprintln!("  note: `--install-deps` installs the system's packages");
    }
}
