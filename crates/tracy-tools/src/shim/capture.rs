//! The built-in recorder behind the flags and exit codes of upstream's `tracy-capture`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use tracy_record::ConnectError;

use super::choose::Choice;
use super::getopt;
use crate::error::{Error, Result};
use crate::session::{self, Engine, Link, Plan, Refusal};
use crate::terminal;

const USAGE: &str =
    "usage: tracy-capture -o output.tracy [-a address] [-p port] [-f] [-s seconds] [-m memlimit]";

const WRONG_USAGE_OR_PROTOCOL: u8 = 1;
const ALREADY_RECORDED: u8 = 2;
const HANDSHAKE_DROPPED: u8 = 3;
const OUTPUT_EXISTS: u8 = 4;
const UNWRITABLE: u8 = 5;

pub fn run(choice: &Choice, arguments: &[OsString]) -> Result<u8> {
    let version = choice.version;
    terminal::note(format!(
        "using the built-in recorder, as `tracy-capture` {version} is not installed (`cargo tracy install {version}` does that)"
    ));
    if arguments.first().is_some_and(|first| first == "--help") {
        return terminal::to_stdout(|out| writeln!(out, "{USAGE}")).map(|()| 0);
    }
    let Flags { output, target, overwrite, duration } = Flags::parse(arguments)
        .map_err(|problem| Error::new(problem).hint(USAGE).with_status(WRONG_USAGE_OR_PROTOCOL))?;
    if !overwrite && output.symlink_metadata().is_ok() {
        let error = Error::new(format!("`{}` already exists", output.display()))
            .hint("pass `-f` to replace it");
        return Err(error.with_status(OUTPUT_EXISTS));
    }
    let destination = session::claim(&output).map_err(|error| error.with_status(UNWRITABLE))?;
    let link = session::wait_for_client(&target, choice.protocol)?.map_err(
        |Refusal { cause, address }| {
            let status = if matches!(cause, ConnectError::AlreadyRecorded) {
                ALREADY_RECORDED
            } else {
                HANDSHAKE_DROPPED
            };
            Error::from(Refusal { cause, address }).with_status(status)
        },
    )?;
    let mut options = tracy_record::Options::default();
    (options.duration, options.source_roots) = (duration, crate::project::current_folders());
    let was_understood = matches!(link, Link::Spoken(_));
    let outcome = session::record_attached(
        link,
        destination,
        Plan { output, options, likely_protocol: None, engine: Engine::Builtin },
    )?;
    outcome.traces.iter().for_each(session::Trace::announce);
    Ok(if outcome.traces.is_empty() && was_understood { UNWRITABLE } else { outcome.status })
}

struct Flags {
    output: PathBuf,
    target: String,
    overwrite: bool,
    duration: Option<Duration>,
}

impl Flags {
    fn parse(arguments: &[OsString]) -> Result<Self, String> {
        let (mut output, mut host, mut port, mut overwrite, mut duration) =
            (None, "127.0.0.1".to_owned(), 8086u16, false, None);
        for (letter, value) in getopt::parse(arguments, "a:o:p:fs:m:", &[])?.options {
            let text = value.to_string_lossy();
            let not_a_number = || format!("`-{letter} {text}` is not a fitting number");
            match letter {
                'o' => output = Some(value.clone().into()),
                'a' => host = text.into(),
                'p' => port = text.parse().map_err(|_| not_a_number())?,
                'f' => overwrite = true,
                // Upstream takes -1 for no limit.
                's' => {
                    duration =
                        Duration::try_from_secs_f64(text.parse().map_err(|_| not_a_number())?).ok()
                }
                // A share of the machine's memory, which this recorder never comes near.
                _ => drop(text.parse::<f64>().map_err(|_| not_a_number())?),
            }
        }
        let target =
            if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        Ok(Self { output: output.ok_or("no output file is named")?, target, overwrite, duration })
    }
}
