//! `test` and `bench`: build with Cargo, then run and record each executable.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;

use super::build::{build, output_folder};
use super::cargo_args::CargoArgs;
use super::recording::RecordingArgs;
use crate::cargo::{ClientNeed, Executable, Purpose};
use crate::diagnostic::Result;
use crate::fs::short_path;
use crate::session::{self, Ports};
use crate::ui;

/// With one of these, a test harness runs no test.
const LISTING_FLAGS: [&str; 3] = ["--list", "--help", "-h"];

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the traces [default: target/tracy]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Run the remaining executables after one fails
    #[arg(long)]
    no_fail_fast: bool,
    #[command(flatten)]
    recording: RecordingArgs,
    #[command(flatten)]
    cargo: CargoArgs,
    /// Run only what has this in its name
    filter: Option<OsString>,
    /// Arguments for each executable
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

/// Returns the status of the first executable that failed.
pub fn suite(args: Args, purpose: Purpose) -> Result<u8> {
    let engine = args.recording.engine();
    let need = args.recording.client_need(engine)?;
    let built = build(args.cargo, purpose, &need)?;
    let build = &built.build;
    let options = args.recording.into_options(engine, Some(&built))?;
    let arguments: Vec<OsString> = args.filter.into_iter().chain(args.arguments).collect();
    let only_lists = LISTING_FLAGS.iter().any(|flag| arguments.contains(&flag.into()));
    let mut taken_names = HashSet::new();
    let mut status = 0;
    for executable in &build.executables {
        let command = executable.command(&arguments);
        let can_record = executable.client_sys.is_some() || matches!(need, ClientNeed::Optional);
        let outcome = if !can_record || only_lists {
            ui::status("Running", format!("`{}` unrecorded", short_path(&executable.path)));
            session::run_unrecorded(command)?
        } else {
            let name = trace_name(executable, purpose, &mut taken_names);
            let output = output_folder(build, args.output.as_deref())?.join(name);
            options.record_executable(executable, command, output, Ports::Default)?
        };
        if status == 0 {
            status = outcome.status;
        }
        if let Some(interrupt) = outcome.interrupt {
            return Ok(if status == 0 { interrupt.exit_code() } else { status });
        }
        if status != 0 && !args.no_fail_fast {
            break;
        }
    }
    Ok(status)
}

/// A library and a binary can share a name, and so can the tests of two packages.
fn trace_name(executable: &Executable, purpose: Purpose, taken: &mut HashSet<String>) -> String {
    let kind = if purpose == Purpose::Bench { "bench" } else { "test" };
    let target = &executable.target_name;
    let package = executable.package_dir.file_name().unwrap_or_default().to_string_lossy();
    let plain = [format!("{kind}-{target}"), format!("{kind}-{package}-{target}")];
    let numbered = (2..u32::MAX).map(|number| format!("{kind}-{package}-{target}-{number}"));
    let name = plain.into_iter().chain(numbered).find(|name| taken.insert(name.clone()));
    name.unwrap_or_default() + ".tracy"
}
