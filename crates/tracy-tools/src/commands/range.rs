//! `--from`, `--to` and what they count from.

use std::time::Duration;

use tracy_report::{Options, TimeOrigin};

use super::units;
use crate::diagnostic::{Diagnostic, Result};

pub const HEADING: &str = "Part of the trace";

#[derive(clap::Args)]
pub struct RangeArgs {
    /// Leave out what came before this time, such as `1.5s`
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, allow_hyphen_values = true, help_heading = HEADING)]
    pub from: Option<Duration>,
    /// Leave out what came at or after this time
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, allow_hyphen_values = true, help_heading = HEADING)]
    pub to: Option<Duration>,
    /// What `--from` and `--to` count from [default: run]
    #[arg(long, value_enum, value_name = "ORIGIN", help_heading = HEADING)]
    time_origin: Option<Origin>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Origin {
    /// The end of the client's start-up, as in reports
    Run,
    /// The client's start, as in the Chrome format, `tracy-csvexport` and Tracy's viewer
    Client,
}

impl RangeArgs {
    pub fn is_given(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    /// Those of a report of this range.
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.from = self.from;
        options.to = self.to;
        options.time_origin = match self.time_origin {
            Some(Origin::Client) => TimeOrigin::Client,
            Some(Origin::Run) | None => TimeOrigin::Run,
        };
        options
    }

    pub fn check(&self) -> Result<()> {
        if self.time_origin.is_some() && !self.is_given() {
            return Err(Diagnostic::usage("`--time-origin` applies only to `--from` and `--to`")
                .hint("give one of them, or leave it out"));
        }
        if self.to.is_some_and(|to| to <= self.from.unwrap_or_default()) {
            return Err(Diagnostic::usage("the time range is empty")
                .hint("give a `--to` that is later than `--from`"));
        }
        Ok(())
    }
}
