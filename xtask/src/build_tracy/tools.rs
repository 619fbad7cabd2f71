//! Upstream's tools: the probe's report, the build's progress, and their place in `bin/`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tracy_install::{
    Builder, Environment, Need, Origin, PackageManager, Probe, Progress, SourceTree, Tool,
};
use tracy_versions::Release;

use super::{Options, Verified};
use crate::repo::SUBMODULE;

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
        builder.offline = options.offline();

        let tools = options.tools_to_build();
        let manager = PackageManager::detect(&Environment::default());
        let mut probe = builder.probe(&tools);
        report(&probe, manager);
        if options.install_deps && probe.missing().next().is_some() {
            let manager =
                manager.context("`--install-deps` needs apt, dnf, pacman, apk or brew")?;
            if let Some(install) = probe.install_command(manager) {
                eprintln!("Running `{install}`");
                let status = install.to_command().stdout(io::stderr()).status();
                let status = status.with_context(|| format!("cannot run `{install}`"))?;
                ensure!(status.success(), "`{install}` failed ({status})");
                probe = builder.probe(&tools);
                report(&probe, Some(manager));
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

    /// Builds and verifies `tool`. The inner error is why the GUI, which is optional, is left out.
    pub fn build(&self, tool: Tool) -> Result<Result<Verified, String>> {
        let missing: Vec<_> = self.probe.blockers(tool).map(|finding| finding.name).collect();
        if !missing.is_empty() {
            return Ok(Err(format!("needs {}", missing.join(", "))));
        }
        match self.build_and_place(tool) {
            Err(error) if tool == Tool::Profiler => {
                eprintln!("warning: going on without the GUI: {error:#}");
                Ok(Err("its build failed".into()))
            }
            result => result.map(Ok),
        }
    }

    fn build_and_place(&self, tool: Tool) -> Result<Verified> {
        let mut display = ProgressDisplay { tool, last_tens: None, open_line: false };
        let built = self.builder.build(tool, &self.probe, &mut |step| display.show(step));
        display.end_line();
        let built = built?;
        let identity = tracy_install::verify(tool, &built.executable, tracy_versions::pinned())?;

        let path = self.bin.join(tool.file_name());
        let place = || -> io::Result<()> {
            if fs::read(&path).ok() != Some(fs::read(&built.executable)?) {
                let partial = path.with_extension("partial");
                fs::create_dir_all(&self.bin)?;
                fs::copy(&built.executable, &partial)?;
                fs::rename(&partial, &path)?;
            }
            Ok(())
        };
        place().with_context(|| format!("cannot write `{}`", path.display()))?;
        let origin =
            format!("{}{}", self.origin, if built.unchanged { ", up to date" } else { "" });
        let tree = Origin::SourceTree { path: self.builder.source.root().display().to_string() };
        Ok(Verified { path, identity, origin, build: Some((tree, built.options)) })
    }
}

/// A tool that was built for an earlier pin stays in `bin/` until it is built again.
pub fn warn_of_leftovers(out: &Path, release: &Release) {
    for &tool in Tool::ALL {
        let path = out.join("bin").join(tool.file_name());
        if path.exists()
            && let Err(error) = tracy_install::verify(tool, &path, release)
        {
            eprintln!("warning: {error}\n  hint: it is left from an earlier build; delete it");
        }
    }
}

fn report(probe: &Probe, manager: Option<PackageManager>) {
    for (need, heading) in [
        (Need::Required, "Missing, and required:"),
        (Need::SavesDownload, "Missing, but CMake can download a copy:"),
    ] {
        for (index, finding) in probe.missing().filter(|finding| finding.need == need).enumerate() {
            if index == 0 {
                eprintln!("{heading}");
            }
            let tools: Vec<_> = finding.tools.iter().map(|tool| tool.name()).collect();
            eprintln!("  {}, for {}", finding.name, tools.join(", "));
        }
    }
    if let Some(install) = manager.and_then(|manager| probe.install_command(manager)) {
        eprintln!("  hint: run `{install}`, or pass `--install-deps`");
    }
}

/// On a terminal the percentage counts up in place; elsewhere it is printed in steps of ten.
struct ProgressDisplay {
    tool: Tool,
    last_tens: Option<u8>,
    open_line: bool,
}

impl ProgressDisplay {
    fn show(&mut self, step: Progress<'_>) {
        let tool = self.tool;
        match step {
            Progress::Configuring { log } => {
                eprintln!("Configuring {tool} (log: {})", log.display())
            }
            Progress::Fetching { package } => eprintln!("  fetching {package}"),
            Progress::Compiling { percent } if io::stderr().is_terminal() => {
                eprint!("\rBuilding {tool} {percent:3}%");
                self.open_line = true;
            }
            Progress::Compiling { percent } => {
                let tens = percent / 10;
                if self.last_tens.replace(tens) != Some(tens) {
                    eprintln!("Building {tool} {percent:3}%");
                }
            }
            _ => {}
        }
    }

    fn end_line(&self) {
        if self.open_line {
            eprintln!();
        }
    }
}
