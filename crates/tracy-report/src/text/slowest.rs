//! `--slowest`.

use std::io;

use super::printer::Printer;
use super::{occurrence, requests};
use crate::model::{Occurrence, Profile, Rest, Subject};
use crate::terminal::{DIM, PLAIN};
use crate::{units, wording};

/// How many frame sets or cost centres are shown in full.
const MAX_SUBJECTS: usize = 3;

impl Profile {
    /// Whether [`TextOptions::slowest`](crate::TextOptions::slowest) finds anything by this name.
    pub fn has_slowest(&self, name: &str) -> bool {
        !self.subjects_named(name).is_empty() || !self.matches.longest.is_empty()
    }

    /// Those with just this name, or else with it in their name, in either case.
    fn subjects_named(&self, name: &str) -> Vec<Subject> {
        let wanted = name.to_lowercase();
        let name_of = |subject| self.slowest_of(subject).0.to_lowercase();
        let is_named = |&subject: &Subject| {
            name_of(subject) == wanted
                || (subject == Subject::Frames(0) && matches!(&*wanted, "frame" | "frames"))
        };
        let mut subjects = self.subjects();
        if subjects.iter().any(is_named) {
            subjects.retain(is_named);
        } else {
            subjects.retain(|&subject| name_of(subject).contains(&wanted));
        }
        subjects
    }
}

pub fn write(printer: &mut Printer, name: &str) -> io::Result<()> {
    if name.is_empty() {
        return write_all(printer);
    }
    let profile = printer.profile;
    let mut subjects = profile.subjects_named(name);
    let rest = Rest::cut(&mut subjects, MAX_SUBJECTS, |_| 0);
    for &subject in &subjects {
        write_subject(printer, subject)?;
    }
    if !rest.is_empty() {
        printer.blank_line()?;
        let more = units::count(rest.count);
        printer.paragraph(
            &format!("{more} more have `{name}` in their name. Give more of it to see them."),
            DIM,
        )?;
    }
    if subjects.is_empty() {
        requests::write_with_matches(printer)?;
        // A request in full says more than its polls do.
        let has_requests = profile.detailed_groups().next().is_some();
        for zone in
            profile.matches.longest.iter().filter(|zone| zone.detail.is_some() && !has_requests)
        {
            occurrence::write(printer, zone, occurrence::typical_of(profile, zone))?;
        }
    }
    Ok(())
}

fn write_subject(printer: &mut Printer, subject: Subject) -> io::Result<()> {
    let profile = printer.profile;
    let (name, slowest) = profile.slowest_of(subject);
    let (count, noun) = match (subject, profile.centre_of(subject)) {
        (Subject::Frames(at), _) => (profile.frames[at].durations.count(), "frame"),
        (_, Some(centre)) if centre.counts_polls() => (centre.count, "poll"),
        (_, centre) => (centre.map_or(0, |centre| centre.count), "zone"),
    };
    let place = profile.centre_of(subject).map(|centre| format!(" at {}", printer.place(centre)));
    let typical =
        slowest.typical.map(|one| format!(" A typical one took {}.", units::time(one.duration_ns)));
    printer.blank_line()?;
    let count = units::counted(count, noun);
    let text = format!(
        "The slowest of {count} of `{name}`{}.{}",
        place.unwrap_or_default(),
        typical.unwrap_or_default()
    );
    printer.paragraph(&text, PLAIN)?;
    for one in slowest.occurrences.iter().take(printer.options.top) {
        occurrence::write(printer, one, slowest.typical)?;
    }
    Ok(())
}

/// The longest requests, the slowest frames, any spike that is not among them, and the slowest zone of each cost centre.
fn write_all(printer: &mut Printer) -> io::Result<()> {
    let profile = printer.profile;
    let (mut sets, centres): (Vec<_>, Vec<_>) =
        profile.subjects().into_iter().partition(|subject| matches!(subject, Subject::Frames(_)));
    if !profile.spikes.is_empty() {
        printer.blank_line()?;
    }
    for spike in &profile.spikes {
        printer.paragraph(&wording::spike(profile, spike), PLAIN)?;
    }
    if let Some(groups) = profile.groups.as_ref().filter(|groups| !groups.longest.is_empty()) {
        requests::write(printer, groups)?;
    }
    let other_sets = Rest::cut(&mut sets, MAX_SUBJECTS, |_| 0);
    for &subject in &sets {
        write_subject(printer, subject)?;
    }
    let top = printer.options.top;
    let is_shown_as_request = |zone: &Occurrence| {
        let mut shown = profile.groups.iter().flat_map(|groups| requests::in_full(groups, top));
        shown.any(|request| request.centre == zone.centre && request.times() == zone.times())
    };
    for spike in profile.spikes.iter().filter(|spike| !is_shown_as_request(&spike.longest)) {
        let (_, slowest) = profile.slowest_of(spike.subject);
        let is_same = |other: &Occurrence| other.number == spike.longest.number;
        if !sets.contains(&spike.subject) || !slowest.occurrences.iter().any(is_same) {
            occurrence::write(printer, &spike.longest, slowest.typical)?;
        }
    }
    let slowest = centres.iter().map(|&subject| profile.slowest_of(subject).1);
    let mut rows: Vec<_> =
        slowest.filter_map(|all| Some((all.occurrences.first()?, all.typical))).collect();
    let rest = Rest::cut(&mut rows, printer.options.top, |_| 0);
    if !rows.is_empty() {
        let title = "The slowest zone of each cost centre, by how far it is from a typical one";
        printer.list(title, occurrence::list_columns(&rows), rest.count, "")?;
    }
    if !other_sets.is_empty() {
        printer.paragraph(&format!("{} are not shown.", other_sets.label("frame set")), DIM)?;
    }
    printer.paragraph("`--slowest NAME` shows what ran inside the slowest few with one name.", DIM)
}
