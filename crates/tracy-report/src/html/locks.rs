//! Waits for locks, and holds.

use maud::{Markup, html};

use super::names::brief;
use super::report::Report;
use super::shown_events::MAX_LOCKS;
use super::table::{self, Column};
use super::widgets::rest_note;
use crate::model::{Heat, Rest};
use crate::units;

const ROWS_PER_PAGE: usize = 100;
const COLUMNS: [Column; 6] = [
    ("Lock", "Its name, and where it is declared"),
    ("#Waited", "Time from asking for it to getting it, over all threads"),
    ("#Longest wait", "The longest single wait"),
    ("#Held", "Time that it was held, over all threads"),
    ("#Acquired", "How often it was taken"),
    ("#Contended", "How often another thread had it then"),
];

pub fn view(report: &Report) -> Option<Markup> {
    let longest = report.profile.locks.first()?.wait_ns;
    let (locks, rest) = Rest::keep_largest(&report.profile.locks, MAX_LOCKS, |lock| lock.wait_ns);
    let rows = html! { @for lock in locks {
        tr {
            td.name { span { (brief(&lock.name)) } @if let Some(place) = lock.file_line() { " " (report.place(Heat::Waiting, place)) } }
            (table::bar(lock.wait_ns, longest, units::time(lock.wait_ns)))
            (table::time(lock.longest_wait_ns))
            (table::time(lock.hold_ns))
            (table::count(lock.acquisitions))
            (table::count(lock.contended))
        }
    } };
    Some(html! {
        (table::sortable("locks", &COLUMNS, 1, ROWS_PER_PAGE, rows))
        (rest_note(rest, "lock", &format!("waited {}", units::time(rest.amount))))
    })
}
