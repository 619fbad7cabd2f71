//! The steps of a build: prepare every tool, and then compile each.

use std::fs;
use std::path::{Path, PathBuf};

use super::configure::{Configured, Project, missing_packages};
use super::setup::Builder;
use super::worker::{CONFIGURATION, Step};
use crate::cpm::{Package, Supply, Survey};
use crate::error::{Action, Error, failed_to};
use crate::event::Progress;
use crate::{Probe, Shortfall, Tool, files};

/// What is known before anything compiles.
#[derive(Debug)]
#[non_exhaustive]
pub struct Prepared {
    /// The tools that can be compiled.
    pub ready: Vec<Configured>,
    /// What keeps others from it.
    pub shortfall: Shortfall,
    /// The tools that lack nothing, and still could not be configured.
    pub failed: Vec<(Tool, Error)>,
}

/// A tool that was built. It is not checked yet: see [`crate::verify`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The executable, inside the build folder.
    pub executable: PathBuf,
    /// Whether the executable of an earlier build was still up to date.
    pub unchanged: bool,
    /// The options that CMake got.
    pub options: Vec<String>,
}

impl Builder {
    /// Downloads what `tools` need and configures them, with the system libraries that `probe` found.
    pub fn prepare(
        &self,
        tools: &[Tool],
        probe: &Probe,
        progress: &mut dyn FnMut(Tool, Progress<'_>),
    ) -> Result<Prepared, Error> {
        let mut supply = self.supply()?;
        files::create_dir(&self.log_dir)?;
        if let Some(pack) = &self.pack {
            pack.copy_files_to(&supply.cache)?;
        }
        let shortfall = Shortfall::new(self.source.version(), probe.clone(), tools);
        let mut prepared = Prepared { ready: Vec::new(), shortfall, failed: Vec::new() };
        for &tool in tools {
            if probe.blockers(tool).next().is_some() {
                self.check_downloads(tool, probe, &mut supply, &mut prepared.shortfall)?;
                continue;
            }
            let out_dir = self.work_dir.join(tool.short_name());
            let result = Project::new(self, probe, tool, &out_dir).and_then(|project| {
                project.configure(&mut supply, &mut |step| progress(tool, step))
            });
            match result {
                Ok(Ok(configured)) => prepared.ready.push(configured),
                Ok(Err(missing)) => prepared.shortfall.add_downloads(tool, missing),
                Err(error) => prepared.failed.push((tool, error)),
            }
        }
        Ok(prepared)
    }

    /// Compiles a tool that [`Builder::prepare`] found ready.
    pub fn compile(
        &self,
        configured: &Configured,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Built, Error> {
        let job = &configured.job;
        let build_dir = job.out_dir.join("build");
        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        let modified_before =
            find_executable(&build_dir, job.tool).and_then(|path| modified(&path));
        job.run(self, Step::Compile, progress)?;
        let executable = find_executable(&build_dir, job.tool)
            .ok_or_else(|| job.failure(format!("the build produced no `{}`", job.tool)))?;
        Ok(Built {
            options: job.options.iter().map(|option| option.to_string_lossy().into()).collect(),
            unchanged: modified_before.is_some() && modified_before == modified(&executable),
            executable,
        })
    }

    /// Adds the downloads that could not be made for `tool`, without making any.
    pub(crate) fn check_downloads(
        &self,
        tool: Tool,
        probe: &Probe,
        supply: &mut Supply<'_>,
        shortfall: &mut Shortfall,
    ) -> Result<(), Error> {
        let Some(packages) = self.survey(tool, probe, Survey::ThisMachine, &[])? else {
            shortfall.mark_unchecked(tool);
            return Ok(());
        };
        supply.check(&packages)?;
        shortfall.add_downloads(tool, missing_packages(&packages, supply));
        Ok(())
    }

    /// What `tool` asks for on a machine with no libraries, for either window system.
    pub(crate) fn packages_for_any_machine(
        &self,
        tool: Tool,
        probe: &Probe,
    ) -> Result<Vec<Package>, Error> {
        let variants: &[&[&str]] = match tool {
            // Without D-Bus, 0.11 stops at its file dialog.
            Tool::Profiler => &[&["-DLEGACY=OFF"], &["-DLEGACY=ON", "-DNO_FILESELECTOR=ON"]],
            _ => &[&[]],
        };
        let mut packages = Vec::new();
        for options in variants {
            packages.extend(
                self.survey(tool, probe, Survey::BareMachine, options)?.unwrap_or_default(),
            );
        }
        Ok(packages)
    }

    fn survey(
        &self,
        tool: Tool,
        probe: &Probe,
        survey: Survey,
        options: &[&str],
    ) -> Result<Option<Vec<Package>>, Error> {
        let work_dir = files::create_dir(&self.work_dir)?;
        let scratch =
            tempfile::tempdir_in(&work_dir).map_err(failed_to(Action::WriteTo, &work_dir))?;
        Project::new(self, probe, tool, scratch.path())?.survey(survey, options)
    }
}

/// Generators with several configurations put the executable in a folder named after ours.
fn find_executable(build_dir: &Path, tool: Tool) -> Option<PathBuf> {
    [build_dir.to_owned(), build_dir.join(CONFIGURATION)]
        .into_iter()
        .map(|folder| folder.join(tool.file_name()))
        .find(|path| path.is_file())
}
