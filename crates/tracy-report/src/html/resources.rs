//! Memory pools and locks.

use maud::{Markup, html};

use super::charts::{Shape, chart};
use super::report::Report;
use super::table;
use super::widgets::figures;
use crate::model::Profile;
use crate::{Escaped, units};

const MAX_LEAKS: usize = 20;
const LOCKS_PER_PAGE: usize = 100;

pub fn memory(report: &Report) -> Option<Markup> {
    let pools = &report.profile.pools;
    (!pools.is_empty()).then(|| html! { @for pool in pools {
        @let leaked = pool.leaks.iter().fold(0u64, |sum, leak| sum.saturating_add(leak.bytes));
        h2 { @if pool.name.is_empty() { "Default pool" } @else { (Escaped(&pool.name)) } }
        (figures(&[
            ("Peak", units::bytes(pool.peak_bytes)),
            ("Peak at", units::time(pool.peak_at_ns)),
            ("Allocations", units::count(pool.allocations)),
            ("Allocated", units::bytes(pool.allocated_bytes)),
            ("Never freed", units::bytes(leaked)),
        ]))
        div.beside {
            (chart(&pool.series, Shape::Steps, |bytes| units::bytes(bytes as u64), ["0", &units::time(pool.span_ns)]))
            @if !pool.leaks.is_empty() {
                (table::plain(&["Never freed", "#Blocks", "#Size"], html! { @for leak in pool.leaks.iter().take(MAX_LEAKS) {
                    tr {
                        td { @if let Some(place) = leak.place { (report.place(place.file, place.line)) } @else { span.muted { "No call stack" } } }
                        (table::count(leak.count))
                        td.n { (units::bytes(leak.bytes)) }
                    }
                } }))
            }
        }
    } })
}

pub fn locks(profile: &Profile) -> Option<Markup> {
    let longest = profile.locks.first()?.wait_ns;
    let columns = [
        ("Lock", "Its name, and where it is declared"),
        ("#Waited", "Time from asking for it to getting it, over all threads"),
        ("#Longest wait", "The longest single wait"),
        ("#Held", "Time that it was held, over all threads"),
        ("#Acquired", "How often it was taken"),
        ("#Contended", "How often another thread had it then"),
    ];
    Some(table::sortable(
        "locks",
        &columns,
        1,
        LOCKS_PER_PAGE,
        html! { @for lock in &profile.locks {
            tr {
                td.name { span { (Escaped(&lock.name)) } " " span.place.muted title=(Escaped(&lock.file)) { (Escaped(lock.file.rsplit(['/', '\\']).next().unwrap_or_default())) ":" (lock.line) } }
                (table::bar(lock.wait_ns, longest, units::time(lock.wait_ns)))
                (table::time(lock.longest_wait_ns))
                (table::time(lock.hold_ns))
                (table::count(lock.acquisitions))
                (table::count(lock.contended))
            }
        } },
    ))
}
