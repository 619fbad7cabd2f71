//! Configuring one tool's project, until it has every package that it asks for.
//!
//! A package can ask for more packages, so this takes up to one round for each level.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use tracy_versions::Version;

use super::file_downloads::{FileDownload, FileDownloads};
use super::options;
use super::setup::Builder;
use super::worker::{Job, Step};
use crate::cmake_args::{cmake_value, generator_argument};
use crate::cpm::{Hook, Package, Supply, Survey};
use crate::download::redact;
use crate::error::{Action, Error, failed_to};
use crate::event::Progress;
use crate::shortfall::{MissingDownload, Substitute};
use crate::{Probe, Tool, files};

/// The first CMake whose trace can be JSON.
const TRACING_CMAKE: (u32, u32) = (3, 17);

/// A tool that can be compiled with no further download.
#[derive(Debug)]
pub struct Configured {
    pub(super) job: Job,
    /// Each package with its folder.
    pub(crate) packages: Vec<(Package, PathBuf)>,
    /// Known only if the build folder was new.
    pub(crate) files: Vec<FileDownload>,
}

impl Configured {
    /// The tool.
    pub fn tool(&self) -> Tool {
        self.job.tool
    }
}

/// One tool's project in one folder.
pub(super) struct Project<'a> {
    builder: &'a Builder,
    probe: &'a Probe,
    job: Job,
    hook: Hook,
    downloads: FileDownloads,
}

impl<'a> Project<'a> {
    pub(super) fn new(
        builder: &'a Builder,
        probe: &'a Probe,
        tool: Tool,
        out_dir: &Path,
    ) -> Result<Self, Error> {
        let project = builder.project_dir(tool)?;
        let out_dir = files::create_dir(out_dir)?;
        let cache = builder.cache_dir()?;
        let hook = Hook::create(&out_dir.join("hook"))?;
        let downloads = FileDownloads {
            trace: out_dir.join("trace.json"),
            build_dir: out_dir.join("build"),
            kept_dir: format!("{tool}-{}", builder.source.version()).into(),
            cache: cache.clone(),
        };
        let mut internal =
            hook.arguments(cmake_value(&builder.cmake_args, "CMAKE_PROJECT_INCLUDE"));
        if probe.has_cmake(TRACING_CMAKE) {
            internal.extend(downloads.trace_arguments());
        }
        let job = Job {
            options: options::cmake_arguments(
                &builder.settings(),
                &builder.source,
                tool,
                probe,
                &cache,
            ),
            log: builder.log_dir.join(format!("{tool}.log")),
            project,
            out_dir,
            tool,
            internal,
        };
        Ok(Self { builder, probe, job, hook, downloads })
    }

    /// The packages that the project itself asks for, unless CMake stops at once. Nothing is downloaded.
    pub(super) fn survey(
        mut self,
        survey: Survey,
        options: &[&str],
    ) -> Result<Option<Vec<Package>>, Error> {
        self.job.log = self.job.out_dir.join("log");
        self.job.options.extend(options.iter().map(OsString::from));
        self.job.options.push(format!("-DTRACY_TOOLS_SURVEY={survey:?}").into());
        let mut builder = self.builder.clone();
        builder.offline = true;
        // With no package added, it is expected to fail in the end.
        match self.job.run(&builder, Step::Configure, &mut |_| {}) {
            Ok(()) | Err(Error::BuildFailed { .. }) => {
                Ok(self.hook.has_run().then(|| self.packages()))
            }
            Err(error) => Err(error),
        }
    }

    /// The inner error lists the downloads that could not be made.
    pub(super) fn configure(
        self,
        supply: &mut Supply<'_>,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Result<Configured, Vec<MissingDownload>>, Error> {
        // Holds the packages' folders while the build folder is configured with them.
        let marker = self.job.out_dir.join("configured");
        if self.reset_if_changed()? {
            files::remove(&marker)?;
        } else {
            for package in self.packages() {
                // It may not be asked for again. If it is, the error comes then.
                let _ = supply.provide_locally(&package);
            }
        }
        let describe = |supply: &Supply<'_>| format!("{:?}", supply.with_folders(self.packages()));
        let is_current = fs::read_to_string(&marker).is_ok_and(|old| old == describe(supply));
        let mut step = if is_current { Step::ConfigureIfStale } else { Step::Configure };
        files::remove(&marker)?;
        if !is_current {
            progress(Progress::Configuring { log: &self.job.log });
            self.downloads.restore()?;
        }

        let result = loop {
            self.hook.offer(&supply.folders)?;
            let result = self.job.run(self.builder, step, &mut |_| {});
            let known = supply.folders.len();
            supply.provide(&self.packages(), progress)?;
            if supply.folders.len() == known {
                break result;
            }
            step = Step::Configure;
        };
        let files = self.downloads.take();
        let mut missing = missing_packages(&self.packages(), supply);
        if let Err(Error::BuildFailed { first_error, .. }) = &result {
            missing.extend(self.missing_files(&files, first_error, supply));
        }
        if !missing.is_empty() {
            return Ok(Err(missing));
        }
        result?;
        files.iter().try_for_each(|file| self.downloads.keep(file))?;
        fs::write(&marker, describe(supply)).map_err(failed_to(Action::Write, &marker))?;
        Ok(Ok(Configured { packages: supply.with_folders(self.packages()), job: self.job, files }))
    }

    /// What the last configure asked for and the tool needs.
    fn packages(&self) -> Vec<Package> {
        let mut packages = self.hook.packages();
        let asks_for_all = self.builder.source.version() < Version::new(0, 14, 0);
        if asks_for_all && self.job.tool != Tool::Profiler {
            packages.retain(|package| !package.is_only_for_the_gui());
        }
        packages
    }

    /// Drops what CMake made with other settings, and returns whether there was any change.
    fn reset_if_changed(&self) -> Result<bool, Error> {
        let Builder { environment, cmake_args, .. } = self.builder;
        let build_dir = &self.downloads.build_dir;
        // The projects inside a build folder have caches of their own, which are tied to these.
        let generator = (environment.cmake_generator(), generator_argument(cmake_args));
        let place = format!("{:?}", (&self.job.project, &self.job.out_dir, generator));
        self.remove_unless_stamped(build_dir, "place", &place)?;

        // The cache remembers arguments that are no longer given, and failed searches. Objects stay.
        let variables = options::CONFIGURING_VARIABLES.map(|name| environment.var(name));
        let found: Vec<_> = (self.probe.dependencies().iter())
            .filter(|dependency| dependency.tools.contains(&self.job.tool))
            .filter_map(|dependency| Some((dependency.name, dependency.found.as_ref()?)))
            .collect();
        let settings = format!("{place}\n{:?}\n{variables:?}\n{found:?}\n", self.job);
        self.remove_unless_stamped(&build_dir.join("CMakeCache.txt"), "configuration", &settings)
    }

    /// Removes `path` unless the stamp file `name` holds `text`, and returns whether it did.
    fn remove_unless_stamped(&self, path: &Path, name: &str, text: &str) -> Result<bool, Error> {
        let stamp = self.job.out_dir.join(name);
        if fs::read_to_string(&stamp).is_ok_and(|old| old == text) {
            return Ok(false);
        }
        files::remove(path)?;
        fs::write(&stamp, text).map_err(failed_to(Action::Write, &stamp))?;
        Ok(true)
    }

    fn missing_files(
        &self,
        files: &[FileDownload],
        first_error: &str,
        supply: &Supply<'_>,
    ) -> Vec<MissingDownload> {
        // A project may remove a file once it has used it, and then fail for another reason.
        let is_the_cause = first_error.to_lowercase().contains("download");
        let has_failed =
            |file: &&FileDownload| !file.is_there() && (is_the_cause || file.path.exists());
        let reason = supply.why_no_download().unwrap_or_else(|| {
            format!("CMake could not download it; see `{}`", self.job.log.display())
        });
        let describe = |file: &FileDownload| {
            let kept = file.kept_as.as_ref().map(|kept| self.downloads.cache.join(kept));
            let path = kept.unwrap_or(file.path.clone());
            // So that the user can save the file there.
            let _ = fs::create_dir_all(path.with_file_name(""));
            MissingDownload {
                title: file.path.file_name().unwrap_or_default().display().to_string(),
                url: redact(&file.url),
                reason: reason.clone(),
                substitute: Substitute::File(path),
            }
        };
        files.iter().filter(has_failed).map(describe).collect()
    }
}

/// Those of `packages` that `supply` has failed to get.
pub(super) fn missing_packages(packages: &[Package], supply: &Supply<'_>) -> Vec<MissingDownload> {
    let describe = |package: &Package| {
        Some(MissingDownload {
            title: package.title(),
            url: redact(package.url()),
            reason: supply.failures.get(&package.id)?.clone(),
            substitute: Substitute::Copy(package.name.clone()),
        })
    };
    packages.iter().filter_map(describe).collect()
}
