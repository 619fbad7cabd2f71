//! The built-in reader behind the flags and columns of upstream's `tracy-csvexport`.

mod rows;

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;

use tracy_trace::Names;

use super::choose::Choice;
use super::getopt;
use crate::error::{Error, Result};
use crate::terminal;
use crate::traces::unreadable;

const USAGE: &str = "usage: tracy-csvexport [OPTION...] TRACE
  -f, --filter TEXT         only zones with TEXT in their name
  -c, --case                match the filter's case
  -s, --sep TEXT            the separator [default: ,]
  -e, --self                self times
  -u, --unwrap              a row for each zone
  -p, --plot                with -u, a row for each plot value too
  -g, --gpu                 a row for each GPU zone
  -m, --messages            a row for each message
  -t, --truncated_mean[=N]  add the Nth percentile and the mean up to it [default: 90]
  -h, --help
  -V, --version";

const LONG_NAMES: &[(&str, char)] = &[
    ("help", 'h'),
    ("version", 'V'),
    ("filter", 'f'),
    ("sep", 's'),
    ("case", 'c'),
    ("self", 'e'),
    ("unwrap", 'u'),
    ("gpu", 'g'),
    ("messages", 'm'),
    ("plot", 'p'),
    ("truncated_mean", 't'),
];

/// What the rows are. A later one here wins over an earlier one, whatever the order of the flags.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    #[default]
    Statistics,
    Zones,
    GpuZones,
    Messages,
}

#[derive(Default)]
struct Flags {
    mode: Mode,
    filter: String,
    match_case: bool,
    separator: String,
    self_time: bool,
    plots: bool,
    percentile: Option<u8>,
}

pub fn run(choice: &Choice, arguments: &[OsString]) -> Result<u8> {
    // Upstream's status for wrong usage is 1.
    let wrong = |problem: String| Error::new(problem).hint(USAGE);
    let parsed = getopt::parse(arguments, "hVf:s:ceugmpt::", LONG_NAMES).map_err(wrong)?;
    let print = |text: &str| terminal::to_stdout(|out| writeln!(out, "{text}")).map(|()| 0);
    let (mut flags, version) =
        (Flags { separator: ",".into(), ..Flags::default() }, choice.version);
    for (letter, value) in parsed.options {
        let text = value.to_string_lossy().into_owned();
        match letter {
            'h' => return print(USAGE),
            'V' => return print(&format!("tracy-csvexport {version} / built into tracy-tools")),
            'f' => flags.filter = text,
            's' if text.is_empty() || text.contains(['"', '\n', '\r']) => {
                return Err(wrong("the separator cannot be empty, a quote or a line break".into()));
            }
            's' => flags.separator = text,
            'c' => flags.match_case = true,
            'e' => flags.self_time = true,
            'p' => flags.plots = true,
            'u' => flags.mode = flags.mode.max(Mode::Zones),
            'g' => flags.mode = flags.mode.max(Mode::GpuZones),
            'm' => flags.mode = Mode::Messages,
            _ if text.is_empty() => flags.percentile = Some(90),
            _ => {
                let number = text
                    .parse::<i64>()
                    .map_err(|_| wrong(format!("`{text}` is not a whole percentile")))?;
                flags.percentile = Some(number.clamp(1, 99) as u8);
            }
        }
    }
    let [trace] = &parsed.operands[..] else { return Err(wrong("name exactly one trace".into())) };
    terminal::note(format!(
        "using the built-in reader, as `tracy-csvexport` {version} is not installed (`cargo tracy install {version}` does that)"
    ));

    // A first pass, so that a damaged trace prints no row.
    let (trace, mut names) = (PathBuf::from(trace), Names::default());
    let check = |mut file: File| {
        tracy_trace::for_each(&file, |record| names.observe(&record))?;
        std::io::Seek::rewind(&mut file)?;
        Ok(file)
    };
    let file = File::open(&trace)
        .map_err(Into::into)
        .and_then(check)
        .map_err(|error| unreadable(&trace, error))?;
    terminal::to_stdout(|out| rows::write(file, &names, &flags, out)).map(|()| 0)
}
