//! Runs the `cmake` crate in a process of its own.
//!
//! That crate is made for build scripts: it reads Cargo's variables, prints, lets CMake inherit
//! its streams, and panics on failure. So the builder starts this same executable again with a job
//! in its environment and its output in the log.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{panic, thread};

use super::log::LogTail;
use super::setup::Builder;
use crate::cpm::Hook;
use crate::environment::{Environment, HOST_TARGET};
use crate::error::{Action, Error, failed_to};
use crate::event::Progress;
use crate::first_error::first_error;
use crate::{Tool, files, watchdog};

pub(super) const CONFIGURATION: &str = "Release";
const PROJECT: &str = "TRACY_TOOLS_WORKER_PROJECT";
const TARGET: &str = "TRACY_TOOLS_WORKER_TARGET";
const CONFIGURE: &str = "TRACY_TOOLS_WORKER_CONFIGURE";

fn argument_variable(index: usize) -> String {
    format!("TRACY_TOOLS_WORKER_ARGUMENT_{index}")
}

fn requested_project() -> Option<OsString> {
    env::var_os(PROJECT).filter(|project| !project.is_empty())
}

/// If a [`Builder`] started this process, runs its CMake build and exits. Otherwise returns.
pub fn run_worker_if_asked() {
    let Some(project) = requested_project() else { return };
    // This process's streams are the build's log, not a terminal.
    // Print only the cause: a backtrace of the `cmake` crate would only bury it in the log.
    panic::set_hook(Box::new(|panic| {
        eprintln!("{}", panic.payload_as_str().unwrap_or("the build failed"));
    }));
    let outcome = panic::catch_unwind(|| {
        let mut config = cmake::Config::new(project);
        config.profile(CONFIGURATION).env(PROJECT, "");
        config.always_configure(env::var_os(CONFIGURE).is_some_and(|value| value == "1"));
        config.build_target(&env::var(TARGET).expect("the builder names a target"));
        for argument in (0..).map_while(|index| env::var_os(argument_variable(index))) {
            config.configure_arg(argument);
        }
        config.build();
    });
    process::exit(i32::from(outcome.is_err()));
}

/// What a worker does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Configure,
    /// CMake configures only if one of its files has changed.
    ConfigureIfStale,
    Compile,
}

#[derive(Debug)]
pub(super) struct Job {
    pub(super) project: PathBuf,
    pub(super) out_dir: PathBuf,
    pub(super) log: PathBuf,
    pub(super) tool: Tool,
    /// The arguments that decide what is built.
    pub(super) options: Vec<OsString>,
    /// The arguments by which we watch the configure step.
    pub(super) internal: Vec<OsString>,
}

impl Job {
    /// Configuring starts the log again, and compiling adds to it.
    pub(super) fn run(
        &self,
        builder: &Builder,
        step: Step,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<(), Error> {
        let log = &self.log;
        let mut command = self.command(builder, step)?;
        if step != Step::Compile {
            files::remove(log)?;
        }
        let output = File::options().create(true).append(true).open(log);
        let output = output.map_err(failed_to(Action::Write, log))?;
        let mut tail = LogTail::open(log).map_err(failed_to(Action::Read, log))?;
        let mut poll = || tail.report(progress).map_err(failed_to(Action::Read, log));
        let status = watchdog::run(&mut command, output, &self.out_dir.join("lock"), &mut poll)?;
        match status.code() {
            Some(0) => Ok(()),
            Some(_) => Err(self.failure(first_error(tail.text()))),
            None => Err(self.failure(format!("the build was stopped ({status})"))),
        }
    }

    pub(super) fn failure(&self, first_error: String) -> Error {
        Error::BuildFailed { tool: self.tool, first_error, log: self.log.clone() }
    }

    /// The command that starts this executable as a worker.
    fn command(&self, builder: &Builder, step: Step) -> Result<Command, Error> {
        // A worker that gets here would start workers recursively.
        if requested_project().is_some() {
            return Err(Error::NoWorker);
        }
        let environment = &builder.environment;
        let this =
            env::current_exe().map_err(failed_to(Action::Find, Path::new("this executable")))?;
        let mut command = environment.apply(Command::new(this));
        command.args(&builder.worker_args).env(PROJECT, &self.project);
        command.env(TARGET, if step == Step::Compile { self.tool.name() } else { Hook::TARGET });
        command.env(CONFIGURE, if step == Step::Configure { "1" } else { "" });
        for (index, argument) in self.options.iter().chain(&self.internal).enumerate() {
            command.env(argument_variable(index), argument);
        }
        self.set_build_script_variables(&mut command, environment);
        environment.prepare_for_cmake(&mut command);
        // Tracy would otherwise print the commit of any repository around it as its own.
        command.envs(builder.source.root().parent().map(|dir| ("GIT_CEILING_DIRECTORIES", dir)));
        if builder.is_offline() {
            disable_network(&mut command);
        }
        Ok(command)
    }

    /// Sets what the `cmake` crate expects from Cargo.
    fn set_build_script_variables(&self, command: &mut Command, environment: &Environment) {
        let jobs = environment.var("CMAKE_BUILD_PARALLEL_LEVEL").unwrap_or_else(|| {
            thread::available_parallelism().map_or(1, usize::from).to_string().into()
        });
        command.env("OUT_DIR", &self.out_dir).env("NUM_JOBS", jobs).env_remove("CARGO_MAKEFLAGS");
        command.env("TARGET", HOST_TARGET).env("HOST", HOST_TARGET);
    }
}

/// Makes every download that a worker's CMake project attempts fail at once.
fn disable_network(command: &mut Command) {
    command.env("GIT_ALLOW_PROTOCOL", "file");
    // `file(DOWNLOAD)` has no off switch, but fails at once on a proxy of no known scheme.
    for proxy in ["http_proxy", "https_proxy"] {
        command.env(proxy, "offline://offline");
    }
    command.env_remove("no_proxy").env_remove("NO_PROXY");
}
