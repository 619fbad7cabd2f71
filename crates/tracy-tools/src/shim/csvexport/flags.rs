//! The command line of upstream's `tracy-csvexport`.

use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::Arg::{Long, Short, Value};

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
const LONG_FLAGS: [&str; 11] = [
    "help",
    "version",
    "filter",
    "sep",
    "case",
    "self",
    "plot",
    "unwrap",
    "gpu",
    "messages",
    "truncated_mean",
];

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
    /// No flag sets this: it depends on the Tracy version.
    pub has_value_column: bool,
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
            let argument = if let Long(name) = argument { Long(complete(name)) } else { argument };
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
                    let value = parser
                        .optional_value()
                        .or_else(|| separate_percentile(&mut parser, &traces));
                    flags.percentile = Some(parse_percentile(value)?);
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

/// As with getopt, the start of a long flag will do if only one flag starts so.
fn complete(start: &str) -> &str {
    let mut matches = LONG_FLAGS.into_iter().filter(|flag| flag.starts_with(start));
    matches.next().filter(|_| matches.next().is_none()).unwrap_or(start)
}

/// The `95` of `-t 95`. The value is optional, so this takes only a number that need not be the trace.
fn separate_percentile(parser: &mut lexopt::Parser, traces: &[PathBuf]) -> Option<OsString> {
    let mut rest = parser.try_raw_args()?;
    let has_other_trace = !traces.is_empty() || rest.as_slice().len() > 1;
    rest.next_if(|word| has_other_trace && word.to_str().and_then(parse_number).is_some())
}

fn parse_number(text: &str) -> Option<f64> {
    text.trim().trim_end_matches('%').parse().ok().filter(|number: &f64| number.is_finite())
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
    let number = value.to_str().and_then(parse_number);
    let number = number.ok_or_else(|| format!("`{}` is not a percentile", value.display()))?;
    // Upstream drops a fraction too.
    Ok(number.clamp(1.0, 99.0) as u8)
}
