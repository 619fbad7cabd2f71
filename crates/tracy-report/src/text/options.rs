//! The choices that a caller has.

use crate::model::{Centre, Costs};
use crate::summary::Stacks;

/// What the terminal summary shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TextOptions {
    /// The terminal's columns. Less than 20 counts as 20.
    pub width: usize,
    /// The most rows in a table of zones. Source lines and functions get half as many.
    pub top: usize,
    /// Keeps what has this in its name, function, file or text, in either case.
    pub filter: Option<String>,
    /// The order of the zones. A tree is always in order of total time.
    pub sort: SortKey,
    /// Shows functions under their callers, and zones under the zones that they ran in.
    pub tree: bool,
    /// Which of those trees.
    pub stacks: Stacks,
    /// Shows the slowest occurrences of what has this name, in place of the sums. Empty stands for all.
    pub slowest: Option<String>,
    /// Uses ANSI colours.
    pub color: bool,
}

impl Default for TextOptions {
    fn default() -> Self {
        Self {
            width: 120,
            top: 20,
            filter: None,
            sort: SortKey::default(),
            tree: false,
            stacks: Stacks::default(),
            slowest: None,
            color: false,
        }
    }
}

/// What zones are ranked by. Figures go from the largest down, and names from A to Z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SortKey {
    /// Running time if that is known for most of the time, else self time.
    #[default]
    Auto,
    /// The time not spent in other zones.
    SelfTime,
    /// The part of self time on a CPU. A zone for which that is unknown goes by its self time.
    Running,
    /// The part of self time off the CPU.
    Waiting,
    /// The time with the zones inside it, and recursion counted once.
    Total,
    /// How often it ran.
    Count,
    /// The mean duration.
    Mean,
    /// The median duration.
    Median,
    /// The duration that 99% of occurrences do not exceed.
    P99,
    /// The longest duration.
    Max,
    /// The zone's name.
    Name,
}

impl SortKey {
    /// The key that stands for this one in a table of `costs`.
    pub(super) fn for_costs(self, costs: &Costs) -> Self {
        match self {
            Self::Auto if costs.has_most_running_times() => Self::Running,
            Self::Auto => Self::SelfTime,
            Self::Running | Self::Waiting if !costs.has_running_times() => Self::SelfTime,
            key => key,
        }
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::SelfTime => "self time",
            Self::Auto | Self::Running => "running time",
            Self::Waiting => "waiting time",
            Self::Total => "total time",
            Self::Count => "count",
            Self::Mean => "mean duration",
            Self::Median => "median duration",
            Self::P99 => "99th percentile",
            Self::Max => "longest duration",
            Self::Name => "name",
        }
    }

    pub(super) fn value(self, centre: &Centre) -> Option<u64> {
        let quantile =
            |fraction| (centre.durations.count() > 0).then(|| centre.durations.quantile(fraction));
        match self {
            Self::SelfTime => Some(centre.self_ns),
            Self::Auto | Self::Running => Some(centre.heat_ns()),
            Self::Waiting => centre.waiting_ns(),
            Self::Total => Some(centre.outermost_ns),
            Self::Count => Some(centre.count),
            Self::Mean => Some(centre.mean_ns()),
            Self::Median => quantile(0.5),
            Self::P99 => quantile(0.99),
            Self::Max => quantile(1.0),
            Self::Name => None,
        }
    }
}
