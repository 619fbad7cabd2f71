//! The list of commands, and the way from the process's arguments to one of them.

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches};

use super::cargo_args::CargoArgs;
use super::{
    build, bundle, check, convert, crop, diff, doctor, examples, merge, record, recover, report,
    run, store, suite, tools,
};
use crate::cargo::Purpose;
use crate::diagnostic::Result;
use crate::ui;

/// How the user calls this program.
#[derive(Clone, Copy, PartialEq)]
pub enum Invocation {
    /// `tracy-tools`.
    Direct,
    /// `cargo tracy`.
    CargoSubcommand,
}

/// Record and read Tracy traces, with tools that match your project's Tracy
#[derive(clap::Parser)]
#[command(name = "tracy-tools", version, arg_required_else_help = true)]
enum Command {
    /// Build a Cargo project, record it, and show where the time went
    Run(Box<run::Args>),
    /// Record a Cargo project's tests, one trace for each executable
    Test(Box<suite::Args>),
    /// Record a Cargo project's benchmarks, one trace for each executable
    Bench(Box<suite::Args>),
    /// Build a Cargo project as `run` does, and print its executables' paths
    Build(Box<CargoArgs>),
    /// Record any command, or a program that is already running
    Record(Box<record::Args>),
    /// Pack an instrumented program with a recorder, for someone else to run
    Bundle(Box<bundle::Args>),
    /// Show where a trace's time went
    Report(report::Args),
    /// Compare two traces, or two folders of runs
    Diff(diff::Args),
    /// Open Tracy's GUI, in a version that can read the trace
    View(tools::ViewArgs),
    /// Make a trace of a time range of another
    Crop(crop::Args),
    /// Make one trace of several processes' traces, on one clock
    Merge(merge::Args),
    /// Rewrite a trace so that another Tracy release opens it
    Convert(convert::Args),
    /// Make a trace of a recording whose recorder was killed
    Recover(recover::Args),
    /// Check that the project and its Tracy tools are in lockstep
    Check(check::Args),
    /// Say whether this machine can record, sample, build Tracy's tools and show its GUI
    Doctor(doctor::Args),
    #[command(flatten)]
    Store(store::Command),
    /// Print the path of the tool that would run
    Which(tools::WhichArgs),
    /// Run one of Tracy's own tools, in the version that the project needs
    Exec(tools::ExecArgs),
    /// Print a shell's completion script for `tracy-tools`
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// `program` is how the user calls us.
pub fn definition(program: &'static str) -> clap::Command {
    examples::add_to(Command::command().bin_name(program), program)
}

fn completions(shell: clap_complete::Shell) -> Result<u8> {
    // The generator panics when it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition("tracy-tools"), "tracy-tools", &mut script);
    // For bash, it spells a name with a hyphen in two ways that then fail to match.
    let script = String::from_utf8_lossy(&script).replace("tracy__subcmd__tools", "tracy__tools");
    ui::to_stdout(|out| out.write_all(script.as_bytes()))?;
    Ok(0)
}

/// Returns the exit status.
pub fn main(invocation: Invocation) -> Result<u8> {
    let error = match parse(invocation, std::env::args_os().collect()) {
        Ok(command) => return command.execute(),
        Err(error) => error,
    };
    // Clap returns `--help` and `--version` as errors too.
    let text = error.to_string();
    if error.use_stderr() {
        ui::usage_error(&text);
    } else {
        ui::to_stdout(|out| out.write_all(text.as_bytes()))?;
    }
    Ok(error.exit_code() as u8)
}

fn parse(invocation: Invocation, mut arguments: Vec<OsString>) -> Result<Command, clap::Error> {
    let mut program = "tracy-tools";
    if invocation == Invocation::CargoSubcommand {
        program = "cargo tracy";
        // Cargo passes the subcommand's name first.
        if arguments.get(1).is_some_and(|first| first == "tracy") {
            arguments.remove(1);
        }
    }
    Command::from_arg_matches(&definition(program).try_get_matches_from(arguments)?)
}

impl Command {
    /// Returns the exit status.
    fn execute(self) -> Result<u8> {
        match self {
            Self::Run(args) => run::run(*args),
            Self::Test(args) => suite::suite(*args, Purpose::Test),
            Self::Bench(args) => suite::suite(*args, Purpose::Bench),
            Self::Build(args) => build::command(*args),
            Self::Record(args) => record::record(*args),
            Self::Bundle(args) => bundle::bundle(*args),
            Self::Completions { shell } => completions(shell),
            Self::Report(args) => report::report(args),
            Self::Check(args) => check::check(args),
            Self::Doctor(args) => doctor::doctor(args),
            Self::Crop(args) => crop::crop(args),
            Self::Merge(args) => merge::merge(args),
            Self::Convert(args) => convert::convert(args),
            Self::Recover(args) => recover::recover(args),
            Self::Diff(args) => diff::diff(args),
            Self::View(args) => tools::view(args),
            Self::Which(args) => tools::which(args),
            Self::Exec(args) => tools::exec(args),
            Self::Store(command) => command.execute(),
        }
    }
}
