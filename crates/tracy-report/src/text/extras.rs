//! Tables that only some programs have.

use std::io;

use super::Summary;
use super::table::{Column, Kind};
use crate::model::{Centre, Latency, Phase};
use crate::units;

impl Summary<'_> {
    /// Time spent running, apart from time from start to finish.
    pub(super) fn asynchronous(&mut self) -> io::Result<()> {
        let mut rows = self.profile.zones.asynchronous();
        rows.retain(|(centre, _)| self.keeps(centre));
        if rows.is_empty() {
            return Ok(());
        }
        let hidden = rows.split_off(self.options.top.min(rows.len())).len();
        let times = |title, rank, pick: fn(&Centre, &Latency) -> u64| {
            Column::new(
                title,
                Kind::Figure,
                rank,
                rows.iter().map(|&(centre, latency)| units::time(pick(centre, latency))),
            )
        };
        let columns = vec![
            times("busy", 0, |centre, latency| latency.per_call(centre.outermost_ns)),
            times("latency", 0, |_, latency| latency.per_call(latency.total_ns)),
            times("p99", 4, |_, latency| latency.durations.quantile(0.99)),
            Column::new(
                "calls",
                Kind::Figure,
                2,
                rows.iter().map(|(_, latency)| units::count(latency.calls())),
            ),
            Column::new(
                "polls",
                Kind::Figure,
                5,
                rows.iter().map(|(centre, _)| units::count(centre.count)),
            ),
            Column::new(
                "function",
                Kind::Name,
                0,
                rows.iter().map(|(centre, _)| centre.name.clone()),
            ),
            Column::new("place", Kind::Place, 3, rows.iter().map(|(centre, _)| self.place(centre))),
        ];
        self.screen.heading("Async functions, for each call")?;
        self.screen.table(columns)?;
        self.more(hidden)
    }

    pub(super) fn phases(&mut self) -> io::Result<()> {
        let mut rows: Vec<_> =
            self.profile.phases.iter().filter(|phase| self.matches(&phase.name)).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let hidden = rows.split_off(self.options.top.min(rows.len())).len();
        let figures = |title, rank, show: fn(&Phase) -> String| {
            Column::new(title, Kind::Figure, rank, rows.iter().map(|&phase| show(phase)))
        };
        let columns = vec![
            figures("took", 2, |phase| units::time(phase.duration_ns)),
            figures("launches", 4, |phase| units::count(phase.launch_count)),
            figures("launching", 1, |phase| units::time(phase.launch_ns)),
            figures("GPU zones", 5, |phase| units::count(phase.gpu_zone_count())),
            figures("GPU busy", 3, |phase| units::time(phase.device_ns())),
            figures("GPU idle", 0, |phase| units::time(phase.idle_ns)),
            Column::new("zone", Kind::Name, 0, rows.iter().map(|phase| phase.name.clone())),
        ];
        self.screen.heading("Zones that launch GPU work")?;
        self.screen.table(columns)?;
        self.more(hidden)
    }
}
