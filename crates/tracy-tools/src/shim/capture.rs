//! The built-in recorder behind the flags and exit codes of upstream's `tracy-capture`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use lexopt::Arg::{Short, Value};
use lexopt::ValueExt;
use tracy_install::Tool;

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::fs::project_folders;
use crate::session::{self, Engine, Plan, ProjectVersion, SampleSource, Sampling};
use crate::toolchain::{self, Choice};
use crate::ui::{self, SessionReporter};

const USAGE: &str =
    "usage: tracy-capture -o output.tracy [-a address] [-p port] [-f] [-s seconds] [-m memlimit]";

// Upstream's exit statuses. Wrong usage and an unsupported protocol are 1, as any other error is.
const ALREADY_RECORDED: u8 = 2;
const HANDSHAKE_FAILED: u8 = 3;
const OUTPUT_EXISTS: u8 = 4;
const SAVE_FAILED: u8 = 5;

pub fn run(choice: &Choice, arguments: &[OsString]) -> Result<u8> {
    ui::note(toolchain::fallback_note("recorder", Tool::Capture, choice.version));
    if arguments.first().is_some_and(|first| first == "--help") {
        return ui::print_line(USAGE).map(|()| 0);
    }
    let flags = Flags::parse(arguments).map_err(|error| Diagnostic::error(error).hint(USAGE))?;
    if !flags.overwrite && flags.output.symlink_metadata().is_ok() {
        return Err(Diagnostic::error(format!("`{}` already exists", flags.output.display()))
            .hint("pass `-f` to replace it")
            .with_status(OUTPUT_EXISTS));
    }
    let mut options = tracy_record::Options::default();
    options.duration = flags.duration;
    options.source_roots = project_folders();
    let likely_protocol = choice.protocol;
    let plan = Plan {
        summary: None,
        min_sampled: None,
        output: flags.output,
        options,
        likely_protocol,
        engine: Engine::Builtin,
        // As with upstream's.
        sampling: Sampling { source: SampleSource::Client, rate_hz: None },
        project: ProjectVersion::default(),
    };
    let outcome = session::attach(&flags.target, plan, &mut SessionReporter::default())
        .map_err(with_upstream_status)?;
    for trace in &outcome.traces {
        ui::saved_trace(&trace.path, &trace.warnings);
    }
    Ok(outcome.status)
}

fn with_upstream_status(error: Diagnostic) -> Diagnostic {
    match error.code {
        Some(Code::AlreadyRecorded) => error.with_status(ALREADY_RECORDED),
        Some(Code::HandshakeFailed) => error.with_status(HANDSHAKE_FAILED),
        Some(Code::SaveFailed) => error.with_status(SAVE_FAILED),
        _ => error,
    }
}

#[derive(Debug, PartialEq)]
struct Flags {
    output: PathBuf,
    /// `HOST:PORT`.
    target: String,
    overwrite: bool,
    duration: Option<Duration>,
}

impl Flags {
    fn parse(arguments: &[OsString]) -> Result<Self, lexopt::Error> {
        let mut output = None;
        let mut host = "127.0.0.1".to_owned();
        let mut port = tracy_record::DEFAULT_PORT;
        let mut overwrite = false;
        let mut duration = None;
        let mut parser = lexopt::Parser::from_args(arguments);
        // As with getopt, the value of `-o=x` is `=x`.
        parser.set_short_equals(false);
        while let Some(argument) = parser.next()? {
            match argument {
                Short('o') => output = Some(parser.value()?.into()),
                Short('a') => host = parser.value()?.string()?,
                Short('p') => port = number(&mut parser, 'p')?,
                Short('f') => overwrite = true,
                // Upstream takes -1 for no limit.
                Short('s') => {
                    duration = Duration::try_from_secs_f64(number(&mut parser, 's')?).ok()
                }
                // A share of the machine's memory, which this recorder never comes near.
                Short('m') => _ = number::<f64>(&mut parser, 'm')?,
                // Upstream ignores these too.
                Value(_) => {}
                _ => return Err(argument.unexpected()),
            }
        }
        let target =
            if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        Ok(Self { output: output.ok_or("no output file is named")?, target, overwrite, duration })
    }
}

fn number<T: FromStr>(parser: &mut lexopt::Parser, flag: char) -> Result<T, lexopt::Error> {
    let text = parser.value()?.string()?;
    text.parse().map_err(|_| format!("`{text}` is not a valid number for `-{flag}`").into())
}

#[test]
fn flags_can_be_bundled_and_joined() {
    let parse = |line: &str| Flags::parse(&Vec::from_iter(line.split(' ').map(OsString::from)));
    let expected =
        Flags { output: "=a".into(), target: "[::1]:9".into(), overwrite: true, duration: None };
    assert_eq!(parse("-fo=a ignored -a ::1 -p9 -s -1 -m 50").unwrap(), expected);
    assert_eq!(parse("-o a -s1.5").unwrap().duration, Some(Duration::from_millis(1500)));
    for wrong in ["-f", "-o", "-o a --nope", "-o a -p 70000", "-o a -m much"] {
        assert!(parse(wrong).is_err(), "{wrong}");
    }
}
