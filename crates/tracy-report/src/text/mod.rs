//! The summary for a terminal.
//!
//! Each table is a function in its own file, which picks rows from the profile and describes its columns.
//! `printer` has what they share, and `crate::terminal` fits the columns to the width.

mod async_functions;
mod frames;
mod functions;
mod lines;
mod messages;
mod occurrence;
mod options;
mod phases;
mod printer;
mod requests;
mod resources;
mod slowest;
mod tree;
mod zones;

use std::io::{self, Write};

use crate::model::{Heat, Profile};
use crate::summary::Stacks;
use crate::terminal::{BOLD, PLAIN};
use crate::units::{self, counted};
use crate::wording;
pub use options::{SortKey, TextOptions};
use printer::Printer;

impl Profile {
    /// Writes the summary, or the requests or slowest occurrences if those were asked for. The
    /// [warnings](Self::warnings) are left to the caller.
    pub fn write_text(&self, options: &TextOptions, out: &mut dyn Write) -> io::Result<()> {
        let printer = &mut Printer::new(self, options, out);
        printer.paragraph(&headline(self), BOLD)?;
        if let Some(filter) = self.describe_filter() {
            printer.paragraph(&filter, PLAIN)?;
        }
        if let Some(groups) = self.groups.as_ref().filter(|groups| groups.is_asked_for) {
            return requests::write(printer, groups);
        }
        if let Some(name) = &options.slowest {
            return slowest::write(printer, name);
        }
        write_times(printer)?;
        if options.tree { Ok(()) } else { write_events(printer) }
    }
}

fn write_times(printer: &mut Printer) -> io::Result<()> {
    let profile = printer.profile;
    let has_sampled_lines = profile.main_heat == Heat::Samples;
    // Lines that most samples do not reach say less than the functions.
    let lines_lead =
        has_sampled_lines && profile.lineless_samples.count <= profile.sample_count / 2;
    if lines_lead {
        lines::write(printer)?;
    }
    write_functions(printer)?;
    if has_sampled_lines && !lines_lead {
        lines::write(printer)?;
    }
    write_zones(printer)?;
    phases::write(printer)?;
    async_functions::write(printer)?;
    if !has_sampled_lines {
        lines::write(printer)?;
    }
    Ok(())
}

/// What calls for a next step comes last, where it stays in view.
fn write_events(printer: &mut Printer) -> io::Result<()> {
    requests::write_with_matches(printer)?;
    resources::write_memory(printer)?;
    resources::write_locks(printer)?;
    messages::write(printer)?;
    frames::write(printer)?;
    if printer.options.filter.is_some() {
        return Ok(());
    }
    frames::write_spikes(printer)?;
    let Some(hint) = wording::grouping_hint(printer.profile) else { return Ok(()) };
    printer.blank_line()?;
    printer.paragraph(&hint, PLAIN)
}

fn write_functions(printer: &mut Printer) -> io::Result<()> {
    let Printer { profile, options, .. } = *printer;
    let is_wanted = match options.stacks {
        Stacks::Auto => profile.is_led_by_samples(),
        stacks => stacks == Stacks::Samples && profile.sample_count > 0,
    };
    match (is_wanted, options.tree) {
        (false, _) => Ok(()),
        (true, true) => tree::write(printer, "Sampled functions", &profile.function_tree, &[]),
        (true, false) => functions::write(printer),
    }
}

fn write_zones(printer: &mut Printer) -> io::Result<()> {
    let Printer { profile, options, .. } = *printer;
    let kinds =
        [("Zones", Stacks::Zones, &profile.zones), ("GPU zones", Stacks::Gpu, &profile.gpu)];
    for (title, kind, costs) in kinds {
        if costs.centres.is_empty() || ![Stacks::Auto, kind].contains(&options.stacks) {
            continue;
        }
        if options.tree {
            let centres = if costs.has_most_running_times() { &costs.centres[..] } else { &[] };
            tree::write(printer, title, &costs.tree, centres)?;
        } else {
            zones::write(printer, title, costs)?;
        }
    }
    Ok(())
}

fn headline(profile: &Profile) -> String {
    let mut facts = vec![units::time(profile.duration_ns)];
    if profile.has_zones {
        facts.push(counted(profile.zones.zone_count(), "zone"));
    }
    for (count, noun) in [
        (profile.busy_thread_count(), "thread"),
        (profile.gpu.zone_count(), "GPU zone"),
        (profile.sample_count, "sample"),
        (profile.frames.first().map_or(0, |set| set.durations.count()), "frame"),
        (profile.pools.iter().map(|pool| pool.allocated.count).sum(), "allocation"),
        (profile.messages.count(), "message"),
    ] {
        if count > 0 {
            facts.push(counted(count, noun));
        }
    }
    let program = if profile.program.is_empty() { "Trace" } else { &profile.program };
    format!("{program}: {}", facts.join(", "))
}
