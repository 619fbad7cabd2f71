//! What a comparison is asked to do, and what it then measures.

/// How often all intervals of a comparison are meant to hold at once.
pub const CONFIDENCE: f64 = 0.95;

/// What messages call the two sides.
pub const SIDES: [&str; 2] = ["the base", "the new side"];

/// What counts as a change. Limits and shares are fractions: 0.05 is 5%.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rules {
    /// A zone that is slower by more than this is a regression. Without it, nothing is.
    pub fail_above: Option<f64>,
    /// Zones with less of all zones' time are too small to judge.
    pub min_share: f64,
    /// Without it, benchmarks are compared per call and all else per run.
    pub per: Option<Per>,
    /// How often, at most, the caller compares these runs as it adds more. Each look could raise a false alarm, so
    /// each gets only its share of the risk.
    pub looks: usize,
}

impl Default for Rules {
    fn default() -> Self {
        Self { fail_above: None, min_share: 0.01, per: None, looks: 1 }
    }
}

/// What a time is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    /// All calls in a run, so that more calls count as well as slower ones.
    Run,
    /// One call.
    Call,
}

/// What the rows of a comparison are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Zones,
    /// A harness's own timings, which come as zones whose calls are iterations.
    Benchmarks,
    /// With the time that one sample stands for on each side.
    Functions {
        period_ns: [f64; 2],
    },
}

/// How the runs of one executable are compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measure {
    pub subject: Subject,
    pub per: Per,
    /// Whether the time that threads waited for a CPU is left out.
    pub is_running_time: bool,
    /// Whether the two sides took turns, so that the runs at one position met the same machine.
    pub is_paired: bool,
}

impl Measure {
    pub fn is_of_zones(self) -> bool {
        !matches!(self.subject, Subject::Functions { .. })
    }

    pub fn noun(self) -> &'static str {
        match self.subject {
            Subject::Zones => "zone",
            Subject::Benchmarks => "benchmark",
            Subject::Functions { .. } => "function",
        }
    }

    /// The same for the start of a title.
    pub fn capital_noun(self) -> String {
        let (first, rest) = self.noun().split_at(1);
        first.to_uppercase() + rest
    }

    /// As a column's meaning.
    pub fn describe(self) -> String {
        let time = match self.subject {
            Subject::Zones if self.is_running_time => "running time",
            Subject::Zones => "self time",
            Subject::Benchmarks => "time",
            Subject::Functions { .. } => "sampled time",
        };
        format!("{time} per {}", if self.per == Per::Call { "call" } else { "run" })
    }
}
