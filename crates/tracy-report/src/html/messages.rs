//! The program's messages.

use maud::{Markup, html};

use super::names::brief;
use super::report::Report;
use super::table::{self, Column};
use super::widgets::{prose, timeline_link};
use crate::model::{Detail, Message, SEVERITIES};
use crate::{units, wording};

const ROWS_PER_PAGE: usize = 200;
const COLUMNS: [Column; 4] = [
    ("#At", "When it was sent. It leads to that moment in the timeline"),
    ("#Severity", "Clients before Tracy 0.14 send every message as info"),
    ("Thread", "The thread that sent it"),
    ("Message", "What it says"),
];

fn cells(message: &Message) -> Markup {
    let Message { time_ns, severity, .. } = *message;
    html! {
        td.n data-v=(time_ns) { (timeline_link(time_ns..time_ns, &units::moment(time_ns))) }
        td.n data-v=(severity) { span class={ "severity s-" (severity) } { (message.severity_name()) } }
        td.thread { (brief(&message.thread)) }
        td.name.message { (brief(&wording::one_line(&message.text))) }
    }
}

pub fn view(report: &Report) -> Option<Markup> {
    let shown = &report.events.messages;
    let all = &report.profile.messages;
    let left_out = all.count() - shown.len() as u64;
    let severities: Vec<_> =
        (0..SEVERITIES.len()).filter(|&severity| all.counts[severity] > 0).collect();
    let tools = html! { @if severities.len() > 1 {
        select aria-label="Least severity" {
            option value="" { "Every severity" }
            @for &severity in &severities[1..] { option value=(severity) { (SEVERITIES[severity]) " or worse" } }
        }
    } };
    let rows = html! { @for message in shown {
        tr id={ "messages-" (message.position) } data-level=(message.severity) { (cells(message)) }
    } };
    (!shown.is_empty()).then(|| html! {
        @if left_out > 0 {
            p.note {
                "This page has " (units::count(shown.len() as u64)) " of " (units::counted(all.count(), "message"))
                ": those in the slowest occurrences, the most severe, and the latest. "
                (prose("`report --filter TEXT` searches all, and `--format json` lists all."))
            }
        }
        (table::with_tools("messages", &COLUMNS, Some((0, "ascending")), ROWS_PER_PAGE, tools, rows))
    })
}

/// For an occurrence's card.
pub fn inside(detail: &Detail) -> Markup {
    let more = detail.message_count - detail.messages.len() as u64;
    table::plain(
        &COLUMNS.map(|(heading, _)| heading),
        html! {
            @for message in &detail.messages { tr { (cells(message)) } }
            @if more > 0 { tr.muted { td colspan=(COLUMNS.len()) { "and " (units::count(more)) " more" } } }
        },
    )
}
