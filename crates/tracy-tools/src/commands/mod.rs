//! The command line. Each command's arguments and work are in a module of its own.

mod bundle;
mod check;
mod diff;
mod doctor;
mod examples;
mod files;
mod record;
mod recording;
#[cfg(test)]
mod reference;
mod repeat;
mod report;
mod run;
pub mod store;
mod tools;

use clap::{CommandFactory, FromArgMatches};

use crate::cargo::Purpose;
use crate::error::Result;

/// Record and read Tracy traces, with tools that match your project's Tracy
#[derive(clap::Parser)]
#[command(name = "tracy-tools", version, arg_required_else_help = true)]
pub enum Command {
    /// Build a Cargo project, record it, and show where the time went
    Run(Box<run::Args>),
    /// Record a Cargo project's tests, one trace for each executable
    Test(Box<run::SuiteArgs>),
    /// Record a Cargo project's benchmarks, one trace for each executable
    Bench(Box<run::SuiteArgs>),
    /// Record any instrumented command, or a program that is already running
    Record(record::Args),
    /// Pack an instrumented program with a recorder, for someone else to run
    Bundle(Box<bundle::Args>),
    /// Show where a trace's time went
    Report(report::Args),
    /// Compare two traces, or two folders of repeated runs
    Diff(diff::Args),
    /// Open Tracy's GUI, in a version that can read the trace
    View(tools::ViewArgs),
    /// Rewrite a trace so that another Tracy release opens it
    Convert(files::ConvertArgs),
    /// Make a trace of a recording whose recorder was killed
    Recover(files::RecoverArgs),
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
fn definition(program: &'static str) -> clap::Command {
    examples::add_to(Command::command().bin_name(program), program)
}

fn completions(shell: clap_complete::Shell) -> Result<u8> {
    // The generator panics when it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition("tracy-tools"), "tracy-tools", &mut script);
    // For bash, it spells a name with a hyphen in two ways that then fail to match.
    let script = String::from_utf8_lossy(&script).replace("tracy__subcmd__tools", "tracy__tools");
    crate::terminal::to_stdout(|out| out.write_all(script.as_bytes()))?;
    Ok(0)
}

/// Exits on `--help` and on wrong usage.
pub fn parse(is_cargo_subcommand: bool) -> Command {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    // Cargo passes the subcommand's name first.
    if is_cargo_subcommand && arguments.get(1).is_some_and(|first| first == "tracy") {
        arguments.remove(1);
    }
    let name = if is_cargo_subcommand { "cargo tracy" } else { "tracy-tools" };
    let matches = definition(name).get_matches_from(arguments);
    Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

impl Command {
    /// Returns the exit status.
    pub fn execute(self) -> Result<u8> {
        match self {
            Self::Run(args) => run::run(*args),
            Self::Test(args) => run::suite(*args, Purpose::Test),
            Self::Bench(args) => run::suite(*args, Purpose::Bench),
            Self::Record(args) => record::record(args),
            Self::Bundle(args) => bundle::bundle(*args),
            Self::Completions { shell } => completions(shell),
            Self::Report(args) => report::report(args),
            Self::Check(args) => check::check(args),
            Self::Doctor(args) => doctor::doctor(args),
            Self::Convert(args) => files::convert(args),
            Self::Recover(args) => files::recover(args),
            Self::Diff(args) => diff::diff(args),
            Self::View(args) => tools::view(args),
            Self::Which(args) => tools::which(args),
            Self::Exec(args) => tools::exec(args),
            Self::Store(command) => command.execute(),
        }
    }
}
