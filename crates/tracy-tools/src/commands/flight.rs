//! The flags for programs that run for long: which part to keep, and when to save it.

use std::time::Duration;

use tracy_record::{Flight, MAX_KEEP, Trigger};

use super::units;

const HEADING: &str = "Long runs";
/// The flags that need a single run with a user at hand.
pub const SINGLE_RUN_FLAGS: [&str; 3] = ["keep_last", "save_when", "live"];
const DEFAULT_KEEP: Duration = Duration::from_secs(10);
const MAX_DEFAULT_GAP: Duration = Duration::from_secs(60);
const MIN_KEEP: Duration = Duration::from_millis(1);

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("window").multiple(true).conflicts_with("max_size"))]
pub struct FlightArgs {
    /// Record without end and keep only this much, such as `10s`; SIGUSR1 saves it as a numbered trace
    #[arg(long, value_name = "TIME", value_parser = parse_keep, group = "window", help_heading = HEADING)]
    keep_last: Option<Duration>,
    /// Save a numbered trace when a zone or `frame` takes too long, such as 'request>200ms'; may be repeated, and implies `--keep-last 10s`
    #[arg(long, value_name = "NAME>TIME", value_parser = parse_trigger, group = "window", help_heading = HEADING)]
    save_when: Vec<Trigger>,
    /// The most traces that `--save-when` saves, and the most that SIGUSR1 does
    #[arg(long, value_name = "N", default_value_t = 10, requires = "window", help_heading = HEADING)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    max_saves: u32,
    /// The least time between two moments that `--save-when` saves [default: as `--keep-last`, at most 1m]
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, requires = "save_when", help_heading = HEADING)]
    save_gap: Option<Duration>,
    /// Leave out the start, such as `30s`; `--duration` then counts from there
    #[arg(long, value_name = "TIME", value_parser = units::parse_duration, conflicts_with = "max_size", help_heading = HEADING)]
    delay: Option<Duration>,
    /// Show the hottest zones and lines, frame times and messages of the last seconds while recording
    #[arg(long, help_heading = HEADING)]
    pub live: bool,
}

impl FlightArgs {
    /// `None` if all of the run is kept.
    pub fn flight(&self) -> Option<Flight> {
        let keep = self.keep_last.or((!self.save_when.is_empty()).then_some(DEFAULT_KEEP));
        let delay = self.delay.unwrap_or_default();
        (keep.is_some() || !delay.is_zero()).then(|| Flight {
            keep,
            delay,
            triggers: self.save_when.clone(),
            max_saves: self.max_saves,
            save_gap: self.save_gap.unwrap_or(keep.unwrap_or_default().min(MAX_DEFAULT_GAP)),
        })
    }
}

fn parse_keep(text: &str) -> Result<Duration, String> {
    let time = units::parse_duration(text).ok().filter(|time| (MIN_KEEP..=MAX_KEEP).contains(time));
    time.ok_or_else(|| "expected a time from `1ms` to `24h`, such as `10s` or `5m`".into())
}

fn parse_trigger(text: &str) -> Result<Trigger, String> {
    // A name may have a `>` of its own, as `Vec<T>::push` does.
    let Some((name, time)) = text.rsplit_once('>').filter(|(name, _)| !name.trim().is_empty())
    else {
        return Err("expected a zone's name or `frame`, `>` and a time, in quotes for the shell: 'request>200ms'".into());
    };
    Ok(Trigger { name: name.trim().into(), above: units::parse_duration(time)? })
}

#[test]
fn a_trigger_is_a_name_and_a_time() {
    let parse = |text| parse_trigger(text).map(|trigger| trigger.to_string());
    assert_eq!(parse(" my zone > 0.2 ").unwrap(), "my zone>200ms");
    assert_eq!(parse("Vec<T>>1us").unwrap(), "Vec<T>>1µs");
    for text in ["request", ">1s", "request>", "request<1s", "request>=1s", "request>-1s"] {
        assert!(parse(text).is_err(), "{text}");
    }
}
