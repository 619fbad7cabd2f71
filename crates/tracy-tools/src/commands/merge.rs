//! `merge`: several traces as one.

use std::path::{Path, PathBuf};

use tracy_record::nanoseconds;
use tracy_splice::{Alignment, Basis, Member, Placed};

use super::report::refuse_report_name;
use super::units;
use crate::diagnostic::{Diagnostic, Result};
use crate::fs::{derived, short_path, traces};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// The traces to read
    #[arg(required = true, num_args = 2.., value_name = "TRACES")]
    traces: Vec<PathBuf>,
    /// Where to save the result
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Move a trace later, or with `-` earlier, such as `b.tracy=-3ms` or `2=-3ms`; a time alone moves the second of two
    #[arg(long, value_name = "[TRACE=]TIME", value_parser = parse_offset, allow_hyphen_values = true)]
    offset: Vec<Offset>,
    /// How to line them up
    #[arg(long, value_enum, value_name = "HOW", default_value_t = Align::Clock)]
    align: Align,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Align {
    /// By when they were recorded
    Clock,
    /// All runs begin together
    Start,
}

#[derive(Clone)]
struct Offset {
    /// A path, or a position from 1.
    trace: Option<String>,
    ns: i64,
}

fn parse_offset(text: &str) -> Result<Offset, String> {
    let (trace, time) =
        text.rsplit_once('=').map_or((None, text), |(trace, time)| (Some(trace.into()), time));
    let time = time.trim();
    let sign = if time.starts_with('-') { -1 } else { 1 };
    let length = units::parse_duration(time.strip_prefix(['-', '+']).unwrap_or(time))?;
    Ok(Offset { trace, ns: sign * nanoseconds(length) })
}

impl Offset {
    fn position_in(&self, traces: &[PathBuf]) -> Result<usize> {
        let found = match &self.trace {
            None => (traces.len() == 2).then_some(1),
            Some(name) => {
                let by_number =
                    name.parse::<usize>().ok().filter(|number| (1..=traces.len()).contains(number));
                traces
                    .iter()
                    .position(|trace| traces::is_same(trace, Path::new(name)))
                    .or(by_number.map(|number| number - 1))
            }
        };
        found.ok_or_else(|| {
            let message = match &self.trace {
                None => "`--offset` does not say which trace it moves".into(),
                Some(name) => format!("`--offset` names `{name}`, which is not among the traces"),
            };
            Diagnostic::usage(message)
                .hint("give a trace's path or its position, as in `--offset 2=-3ms`")
        })
    }
}

pub fn merge(Args { traces, output, offset, align }: Args) -> Result<u8> {
    let mut offsets = vec![0i64; traces.len()];
    for offset in offset {
        let sum = &mut offsets[offset.position_in(&traces)?];
        *sum = sum.saturating_add(offset.ns);
    }
    traces.iter().try_for_each(|trace| traces::check_not_overwritten(trace, &output))?;
    refuse_report_name(&output)?;
    let folder = derived::claim(&output)?;
    let member = |(trace, &offset_ns): (&PathBuf, &i64)| {
        Ok(Member { input: derived::input(trace)?, offset_ns })
    };
    let members: Vec<_> = traces.iter().zip(&offsets).map(member).collect::<Result<_>>()?;
    let alignment = match align {
        Align::Clock => Alignment::Clock,
        Align::Start => Alignment::Start,
    };
    let merged = tracy_splice::merge(&members, alignment, folder)
        .map_err(|error| derived::splice_error(&traces, error))?;
    for ((trace, placed), offset_ns) in traces.iter().zip(&merged.places).zip(offsets) {
        let moved = if offset_ns == 0 { "" } else { ", and `--offset`" };
        let start = tracy_report::units::moment(placed.start_ns.max(0) as u64);
        ui::status(
            "Placed",
            format!(
                "{} as `{}` at {start}, {}{moved}",
                short_path(trace),
                placed.name,
                basis(placed, alignment)
            ),
        );
    }
    let warnings = merged.trace.warnings.clone();
    derived::save(merged.trace, &output)?;
    ui::saved_trace(&output, &warnings);
    Ok(0)
}

fn basis(placed: &Placed, alignment: Alignment) -> &'static str {
    match placed.basis {
        _ if alignment == Alignment::Start => "by its start",
        Basis::Reference => "on its own clock",
        Basis::Machine => "by the clock of the machine that they share",
        Basis::WallClock => "by the wall clock",
        Basis::Date => "by its date, in whole seconds",
        Basis::Start => "by its start",
    }
}
