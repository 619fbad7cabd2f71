//! The command line of upstream's `tracy-csvexport`.

use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;

pub const USAGE: &str = "usage: tracy-csvexport [OPTION...] TRACE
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

const DEFAULT_PERCENTILE: u8 = 90;

pub enum Request {
    Help,
    Version,
    Export { trace: PathBuf, flags: Flags },
}

/// What the rows are. A later one here wins over an earlier one, whatever the order of the flags.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    #[default]
    Statistics,
    Zones,
    GpuZones,
    Messages,
}

#[derive(Default)]
pub struct Flags {
    pub mode: Mode,
    pub filter: String,
    pub match_case: bool,
    pub separator: String,
    pub self_time: bool,
    pub plots: bool,
    pub percentile: Option<u8>,
}

impl Request {
    pub fn parse(arguments: &[OsString]) -> Result<Self, lexopt::Error> {
        let mut flags = Flags { separator: ",".into(), ..Flags::default() };
        let mut traces = Vec::new();
        let mut parser = lexopt::Parser::from_args(arguments);
        // As with getopt, `-s=` makes `=` the separator.
        parser.set_short_equals(false);
        while let Some(argument) = parser.next()? {
            let is_long = matches!(argument, Long(_));
            match argument {
                Short('h') | Long("help") => return Ok(Self::Help),
                Short('V') | Long("version") => return Ok(Self::Version),
                Short('f') | Long("filter") => {
                    flags.filter = parser.value()?.to_string_lossy().into()
                }
                Short('s') | Long("sep") => flags.separator = parse_separator(parser.value()?)?,
                Short('c') | Long("case") => flags.match_case = true,
                Short('e') | Long("self") => flags.self_time = true,
                Short('p') | Long("plot") => flags.plots = true,
                Short('u') | Long("unwrap") => flags.mode = flags.mode.max(Mode::Zones),
                Short('g') | Long("gpu") => flags.mode = flags.mode.max(Mode::GpuZones),
                Short('m') | Long("messages") => flags.mode = Mode::Messages,
                Short('t') | Long("truncated_mean") => {
                    flags.percentile = Some(parse_percentile(parser.optional_value())?);
                }
                Value(trace) => traces.push(PathBuf::from(trace)),
                _ => return Err(argument.unexpected()),
            }
            // A value given to a switch, as in `--self=1`, is ignored.
            if is_long {
                parser.optional_value();
            }
        }
        let [trace] = traces.try_into().map_err(|_| "name exactly one trace")?;
        Ok(Self::Export { trace, flags })
    }
}

fn parse_separator(value: OsString) -> Result<String, lexopt::Error> {
    let text = value.to_string_lossy();
    if text.is_empty() || text.contains(['"', '\n', '\r']) {
        return Err("the separator cannot be empty, a quote or a line break".into());
    }
    Ok(text.into())
}

fn parse_percentile(value: Option<OsString>) -> Result<u8, lexopt::Error> {
    let Some(value) = value.filter(|value| !value.is_empty()) else {
        return Ok(DEFAULT_PERCENTILE);
    };
    let number: i64 =
        value.parse().map_err(|_| format!("`{}` is not a whole percentile", value.display()))?;
    Ok(number.clamp(1, 99) as u8)
}
