//! One row of the results.

use super::measure::{median, range};

/// One target, and what was measured for it.
pub struct Figure {
    name: String,
    /// `None` where this machine cannot measure it; `detail` then says why.
    measured: Option<f64>,
    at_most: f64,
    /// The numbers behind it.
    detail: String,
}

impl Figure {
    pub fn new(
        name: impl Into<String>,
        measured: f64,
        at_most: f64,
        detail: impl Into<String>,
    ) -> Self {
        Self { name: name.into(), measured: Some(measured), at_most, detail: detail.into() }
    }

    pub fn ratio(name: &str, ours: f64, baseline: f64, unit: &str, at_most: f64) -> Self {
        Self::new(name, ours / baseline, at_most, format!("{ours:.2} against {baseline:.2} {unit}"))
    }

    /// The median of several rounds, with their range.
    pub fn of_rounds(
        name: impl Into<String>,
        rounds: Vec<f64>,
        at_most: f64,
        detail: &str,
    ) -> Self {
        let detail = format!("{}; {detail}", range(&rounds));
        Self::new(name, median(rounds), at_most, detail)
    }

    pub fn not_run(name: &str, at_most: f64, why: &str) -> Self {
        Self { name: name.into(), measured: None, at_most, detail: why.into() }
    }

    pub fn is_missed(&self) -> bool {
        self.measured.is_some_and(|measured| measured.is_nan() || measured > self.at_most)
    }

    pub fn print_heading() {
        println!("{:<62} {:>9} {:>8}  {:<7}", "Figure", "Measured", "At most", "Result");
    }

    /// The columns have fixed widths, because each row is printed as soon as it is measured.
    pub fn print(&self) {
        let measured = self.measured.map_or("-".into(), |value| format!("{value:.2}"));
        let result = match self.measured {
            None => "not run",
            Some(_) if self.is_missed() => "MISSED",
            Some(_) => "met",
        };
        let Self { name, at_most, detail, .. } = self;
        println!("{name:<62} {measured:>9} {at_most:>8.2}  {result:<7}  {detail}");
    }
}
