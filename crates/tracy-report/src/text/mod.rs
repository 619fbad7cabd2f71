//! The summary for a terminal.
//!
//! Each table is a function in its own file, which picks rows from the profile and describes its columns.
//! `printer` has what they share, and `crate::terminal` fits the columns to the width.

mod async_functions;
mod lines;
mod options;
mod phases;
mod printer;
mod tree;
mod zones;

use std::io::{self, Write};

use crate::model::Profile;
use crate::terminal::{BOLD, PLAIN};
use crate::units::{self, counted};
pub use options::{SortKey, TextOptions};
use printer::Printer;

impl Profile {
    /// Writes the top cost centres and the hottest source lines. The [warnings](Self::warnings) are
    /// left to the caller.
    pub fn write_text(&self, options: &TextOptions, out: &mut dyn Write) -> io::Result<()> {
        let printer = &mut Printer::new(self, options, out);
        printer.paragraph(&headline(self), BOLD)?;
        if let Some(filter) = self.describe_filter() {
            printer.paragraph(&filter, PLAIN)?;
        }
        for (title, costs) in [("Zones", &self.zones), ("GPU zones", &self.gpu)] {
            if costs.centres.is_empty() {
                continue;
            }
            if options.tree {
                tree::write(printer, title, &costs.tree)?;
            } else {
                zones::write(printer, title, costs)?;
            }
        }
        if options.tree && self.zones.centres.is_empty() && self.sample_count > 0 {
            tree::write(printer, "Sampled functions", &self.sample_tree)?;
        }
        phases::write(printer)?;
        async_functions::write(printer)?;
        lines::write(printer)
    }
}

fn headline(profile: &Profile) -> String {
    let mut facts =
        vec![units::time(profile.duration_ns), counted(profile.zones.zone_count(), "zone")];
    for (count, noun) in [
        (profile.busy_thread_count(), "thread"),
        (profile.gpu.zone_count(), "GPU zone"),
        (profile.sample_count, "sample"),
    ] {
        if count > 0 {
            facts.push(counted(count, noun));
        }
    }
    let program = if profile.program.is_empty() { "Trace" } else { &profile.program };
    format!("{program}: {}", facts.join(", "))
}
