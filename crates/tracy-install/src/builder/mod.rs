//! Building upstream's CMake projects.

mod log;
mod options;
mod worker;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::error::{Error, failed_to};
use crate::process::Running;
use crate::{Environment, Probe, SourceTree, Tool};

pub(crate) use options::switch;
pub use worker::run_worker_if_asked;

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

/// A step of a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// CMake is configuring the project, and its whole output goes to `log`.
    Configuring {
        /// The log file.
        log: &'a Path,
    },
    /// CMake is fetching a dependency, from the cache or the network.
    Fetching {
        /// The dependency's name and version.
        package: &'a str,
    },
    /// The compiler is at work.
    Compiling {
        /// How much is done, from 0 to 100.
        percent: u8,
    },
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
            download_cache: work_dir.join("downloads"),
            cmake_args: Vec::new(),
            offline: false,
            environment: Environment::default(),
            worker_args: Vec::new(),
        }
    }

    /// Looks for everything that building `tools` requires or can use.
    pub fn probe(&self, tools: &[Tool]) -> Probe {
        Probe::run(self.source.version(), tools, &self.cmake_args, self.offline, &self.environment)
    }

    /// Builds `tool`, with the system libraries that `probe` found.
    pub fn build(
        &self,
        tool: Tool,
        probe: &Probe,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<Built, Error> {
        let missing: Vec<_> = probe.blockers(tool).map(|finding| finding.name).collect();
        if !missing.is_empty() {
            return Err(Error::MissingRequirements { tool, missing });
        }
        // Before the importers shared a project, each had its own.
        let own = self.source.root().join(tool.short_name());
        let has_own = own.join("CMakeLists.txt").is_file();
        let project = if has_own { own } else { self.source.root().join(tool.project()) };
        if !project.join("CMakeLists.txt").is_file() {
            let reason = format!("it has no `{}/CMakeLists.txt`", tool.project());
            return Err(Error::NotTracySource { path: self.source.root().to_owned(), reason });
        }
        let work_dir = create_dir(&self.work_dir)?;
        let out_dir = create_dir(&work_dir.join(tool.short_name()))?;
        let download_cache = match self.environment.var("CPM_SOURCE_CACHE") {
            Some(cache) => create_dir(Path::new(&cache))?,
            None => create_dir(&self.download_cache)?,
        };
        let arguments = options::cmake_arguments(self, tool, probe, &download_cache);
        let job = worker::Job { project, out_dir: out_dir.clone(), tool, arguments };

        // CMake's cache remembers arguments that are no longer given, and failed searches.
        let build_dir = out_dir.join("build");
        let stamp_file = out_dir.join("configuration");
        let variables = options::CONFIGURING_VARIABLES.map(|name| self.environment.var(name));
        let found: Vec<_> = probe.findings().iter().filter(|f| f.tools.contains(&tool)).collect();
        let found: Vec<_> = found.iter().map(|finding| (finding.name, &finding.found)).collect();
        let stamp = format!("{job:?}\n{variables:?}\n{found:?}\n");
        let configured = fs::read_to_string(&stamp_file).is_ok_and(|old| old == stamp);
        let log = work_dir.join(format!("{tool}.log"));
        if !configured {
            remove_file(&stamp_file)?;
            remove_file(&build_dir.join("CMakeCache.txt"))?;
            progress(Progress::Configuring { log: &log });
        }

        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        let before = find_executable(&build_dir, tool).and_then(|path| modified(&path));
        self.run_worker(&job, &log, progress)?;
        let executable = find_executable(&build_dir, tool).ok_or_else(|| {
            let first_error = format!("the build left no `{tool}` in `{}`", build_dir.display());
            Error::BuildFailed { tool, first_error, log }
        })?;
        fs::write(&stamp_file, stamp).map_err(failed_to("write", &stamp_file))?;
        let options = job.arguments.iter().map(|option| option.to_string_lossy().into()).collect();
        Ok(Built {
            options,
            unchanged: before.is_some() && before == modified(&executable),
            executable,
        })
    }

    fn run_worker(
        &self,
        job: &worker::Job,
        log: &Path,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<(), Error> {
        let mut command = job.command(self)?;
        let output = File::create(log).map_err(failed_to("write", log))?;
        let mut follower = log::Follower::open(log).map_err(failed_to("read", log))?;
        let program = PathBuf::from(command.get_program());
        let mut worker =
            Running::start_writing_to(output, &mut command).map_err(failed_to("run", &program))?;
        // No time limit: a real build takes minutes, and the caller sees it advance.
        let status = loop {
            let status = worker.status().map_err(failed_to("wait for", &program))?;
            follower.report(progress).map_err(failed_to("read", log))?;
            match status {
                Some(status) => break status,
                None => thread::sleep(Duration::from_millis(50)),
            }
        };
        if status.success() {
            return Ok(());
        }
        let first_error = log::first_error(&fs::read(log).map_err(failed_to("read", log))?);
        Err(Error::BuildFailed { tool: job.tool, first_error, log: log.to_owned() })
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
    fs::create_dir_all(path).and_then(|()| path::absolute(path)).map_err(failed_to("create", path))
}

fn remove_file(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.map_err(failed_to("remove", path)),
    }
}
