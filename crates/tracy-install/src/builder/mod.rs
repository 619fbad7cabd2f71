//! Building upstream's CMake projects.
//!
//! Each tool gets its own build folder and log. CMake runs in a `worker` process whose output is
//! the log, and this process reads the `log` for progress and errors. A stamp file records what the
//! folder was configured with, so CMake configures again only when that has changed.

mod log;
mod options;
mod worker;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::error::{Action, Error, failed_to};
use crate::event::Progress;
use crate::probe::{BuildSettings, Probe};
use crate::process::ChildGuard;
use crate::{Environment, SourceTree, Tool};

pub use worker::run_worker_if_asked;

const LOG_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Builds tools from one source tree. Building again reuses what is unchanged.
///
/// The caller keeps two builders from using the same `work_dir` at once.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Builder {
    /// The tree to build. Nothing is written to it.
    pub source: SourceTree,
    /// Holds a build folder and a log for each tool.
    pub work_dir: PathBuf,
    /// Where each tool's log goes. The default is `work_dir`.
    pub log_dir: PathBuf,
    /// Holds the dependencies that CMake downloads, for all tools. `CPM_SOURCE_CACHE` overrides it.
    pub download_cache: PathBuf,
    /// Passed to CMake after our own arguments, so they take precedence.
    pub cmake_args: Vec<OsString>,
    /// Forbids CMake to download dependencies.
    pub offline: bool,
    /// The variables that probes and builds see.
    pub environment: Environment,
    /// Arguments that lead this executable to [`run_worker_if_asked`], if it needs any.
    pub worker_args: Vec<OsString>,
}

/// A tool that was built. It is not checked yet: see [`crate::verify`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The executable, inside the build folder.
    pub executable: PathBuf,
    /// Whether the executable of an earlier build was still up to date.
    pub unchanged: bool,
    /// The arguments that CMake got.
    pub options: Vec<String>,
}

impl Builder {
    /// A builder of portable executables that keeps everything under `work_dir`.
    pub fn new(source: SourceTree, work_dir: &Path) -> Self {
        Self {
            source,
            work_dir: work_dir.to_owned(),
            log_dir: work_dir.to_owned(),
            download_cache: work_dir.join("downloads"),
            cmake_args: Vec::new(),
            offline: false,
            environment: Environment::default(),
            worker_args: Vec::new(),
        }
    }

    /// Looks for everything that building `tools` requires or can use.
    pub fn probe(&self, tools: &[Tool]) -> Probe {
        Probe::run(&self.settings(), tools)
    }

    /// Builds `tool`, with the system libraries that `probe` found.
    pub fn build(
        &self,
        tool: Tool,
        probe: &Probe,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Built, Error> {
        let missing: Vec<_> = probe.blockers(tool).map(|dependency| dependency.name).collect();
        if !missing.is_empty() {
            return Err(Error::MissingRequirements { tool, missing });
        }
        let project = self.project_dir(tool)?;
        let work_dir = create_dir(&self.work_dir)?;
        let out_dir = create_dir(&work_dir.join(tool.short_name()))?;
        let download_cache = self.create_download_cache()?;
        let arguments = options::cmake_arguments(&self.settings(), tool, probe, &download_cache);
        let job = worker::Job { project, out_dir, tool, arguments };

        let build_dir = job.out_dir.join("build");
        let stamp_file = job.out_dir.join("configuration");
        let log = create_dir(&self.log_dir)?.join(format!("{tool}.log"));
        let stamp = self.configuration_stamp(&job, probe);
        let is_configured = fs::read_to_string(&stamp_file).is_ok_and(|old| old == stamp);
        if !is_configured {
            remove_file(&stamp_file)?;
            // CMake's cache remembers arguments that are no longer given, and failed searches.
            remove_file(&build_dir.join("CMakeCache.txt"))?;
            progress(Progress::Configuring { log: &log });
        }

        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        let modified_before = find_executable(&build_dir, tool).and_then(|path| modified(&path));
        self.run_worker(&job, &log, progress)?;
        let executable = find_executable(&build_dir, tool).ok_or_else(|| {
            let first_error = format!("the build produced no `{tool}`");
            Error::BuildFailed { tool, first_error, log, was_killed: false }
        })?;
        fs::write(&stamp_file, stamp).map_err(failed_to(Action::Write, &stamp_file))?;
        Ok(Built {
            options: job.arguments.iter().map(|option| option.to_string_lossy().into()).collect(),
            unchanged: modified_before.is_some() && modified_before == modified(&executable),
            executable,
        })
    }

    fn settings(&self) -> BuildSettings<'_> {
        BuildSettings {
            version: self.source.version(),
            cmake_args: &self.cmake_args,
            offline: self.offline,
            environment: &self.environment,
        }
    }

    fn project_dir(&self, tool: Tool) -> Result<PathBuf, Error> {
        let root = self.source.root();
        // Before the importers shared a project, each had its own.
        let candidates = [root.join(tool.short_name()), root.join(tool.project())];
        candidates.into_iter().find(|dir| dir.join("CMakeLists.txt").is_file()).ok_or_else(|| {
            let reason = format!("it has no `{}/CMakeLists.txt`", tool.project());
            Error::NotTracySource { path: root.to_owned(), reason }
        })
    }

    fn create_download_cache(&self) -> Result<PathBuf, Error> {
        match self.environment.var("CPM_SOURCE_CACHE") {
            Some(cache) => create_dir(Path::new(&cache)),
            None => create_dir(&self.download_cache),
        }
    }

    /// Text that changes whenever CMake must configure the job's project again.
    fn configuration_stamp(&self, job: &worker::Job, probe: &Probe) -> String {
        let variables = options::CONFIGURING_VARIABLES.map(|name| self.environment.var(name));
        let found: Vec<_> = (probe.dependencies().iter())
            .filter(|dependency| dependency.tools.contains(&job.tool))
            .map(|dependency| (dependency.name, &dependency.found))
            .collect();
        format!("{job:?}\n{variables:?}\n{found:?}\n")
    }

    fn run_worker(
        &self,
        job: &worker::Job,
        log: &Path,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<(), Error> {
        let mut command = job.command(&self.environment, &self.worker_args)?;
        if self.offline {
            worker::disable_network(&mut command);
        }
        let output = File::create(log).map_err(failed_to(Action::Write, log))?;
        let mut tail = log::LogTail::open(log).map_err(failed_to(Action::Read, log))?;
        let program = PathBuf::from(command.get_program());
        let mut worker = ChildGuard::spawn_with_output(&mut command, output)
            .map_err(failed_to(Action::Run, &program))?;
        // No timeout: a real build takes minutes, and the caller sees it advance.
        let status = loop {
            let status = worker.try_wait().map_err(failed_to(Action::WaitFor, &program))?;
            tail.report(progress).map_err(failed_to(Action::Read, log))?;
            match status {
                Some(status) => break status,
                None => thread::sleep(LOG_POLL_INTERVAL),
            }
        };
        if status.success() {
            return Ok(());
        }
        let first_error = log::first_error(&fs::read(log).map_err(failed_to(Action::Read, log))?);
        let was_killed = status.code().is_none();
        Err(Error::BuildFailed { tool: job.tool, first_error, log: log.to_owned(), was_killed })
    }
}

/// Generators with several configurations put the executable in a folder named after ours.
fn find_executable(build_dir: &Path, tool: Tool) -> Option<PathBuf> {
    [build_dir.to_owned(), build_dir.join(worker::CONFIGURATION)]
        .into_iter()
        .map(|folder| folder.join(tool.file_name()))
        .find(|path| path.is_file())
}

/// Returns the folder's absolute path, because CMake runs in another folder.
fn create_dir(path: &Path) -> Result<PathBuf, Error> {
    fs::create_dir_all(path)
        .and_then(|()| path::absolute(path))
        .map_err(failed_to(Action::Create, path))
}

fn remove_file(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.map_err(failed_to(Action::Remove, path)),
    }
}
