//! Runs the `cmake` crate in a process of its own.
//!
//! That crate is made for build scripts: it reads Cargo's variables, prints, lets CMake inherit
//! its streams, and panics on failure. So the builder starts this same executable again with a job
//! in its environment and its output in the log.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{panic, thread};

use crate::environment::{Environment, HOST_TARGET};
use crate::error::{Action, Error, failed_to};
use crate::tool::Tool;

pub(super) const CONFIGURATION: &str = "Release";
const PROJECT: &str = "TRACY_TOOLS_WORKER_PROJECT";
const TARGET: &str = "TRACY_TOOLS_WORKER_TARGET";

fn argument_variable(index: usize) -> String {
    format!("TRACY_TOOLS_WORKER_ARGUMENT_{index}")
}

fn requested_project() -> Option<OsString> {
    env::var_os(PROJECT).filter(|project| !project.is_empty())
}

/// If a [`Builder`](crate::Builder) started this process, runs its CMake build and exits. Otherwise returns.
pub fn run_worker_if_asked() {
    let Some(project) = requested_project() else { return };
    // This process's streams are the build's log, not a terminal.
    // Print only the cause: a backtrace of the `cmake` crate would only bury it in the log.
    panic::set_hook(Box::new(|panic| {
        eprintln!("{}", panic.payload_as_str().unwrap_or("the build failed"));
    }));
    let outcome = panic::catch_unwind(|| {
        let mut config = cmake::Config::new(project);
        config.profile(CONFIGURATION).always_configure(false).env(PROJECT, "");
        config.build_target(&env::var(TARGET).expect("the builder names a target"));
        for argument in (0..).map_while(|index| env::var_os(argument_variable(index))) {
            config.configure_arg(argument);
        }
        config.build();
    });
    process::exit(i32::from(outcome.is_err()));
}

#[derive(Debug)]
pub(super) struct Job {
    pub(super) project: PathBuf,
    pub(super) out_dir: PathBuf,
    pub(super) tool: Tool,
    pub(super) arguments: Vec<OsString>,
}

impl Job {
    /// The command that starts this executable as a worker. `worker_args` are its arguments.
    pub(super) fn command(
        &self,
        environment: &Environment,
        worker_args: &[OsString],
    ) -> Result<Command, Error> {
        // A worker that gets here would start workers recursively.
        if requested_project().is_some() {
            return Err(Error::NoWorker);
        }
        let this =
            env::current_exe().map_err(failed_to(Action::Find, Path::new("this executable")))?;
        let mut command = environment.apply(Command::new(this));
        command.args(worker_args);
        command.env(PROJECT, &self.project).env(TARGET, self.tool.name());
        for (index, argument) in self.arguments.iter().enumerate() {
            command.env(argument_variable(index), argument);
        }
        self.set_build_script_variables(&mut command, environment);

        let only_ninja = environment.find_program("make").is_none()
            && environment.find_program("ninja").is_some();
        if cfg!(unix) && only_ninja && environment.var("CMAKE_GENERATOR").is_none() {
            command.env("CMAKE_GENERATOR", "Ninja");
        }
        // Nobody could answer a prompt, and the log is searched for English errors.
        command.env("GIT_TERMINAL_PROMPT", "0").env("LANGUAGE", "en");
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
pub(super) fn disable_network(command: &mut Command) {
    command.env("GIT_ALLOW_PROTOCOL", "file");
    // `file(DOWNLOAD)` has no off switch, but fails at once on a proxy of no known scheme.
    for proxy in ["http_proxy", "https_proxy"] {
        command.env(proxy, "offline://offline");
    }
    command.env_remove("no_proxy").env_remove("NO_PROXY");
}
