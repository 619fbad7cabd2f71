//! Memory pools and locks.

use maud::{Markup, html};

use super::charts::{MAX_CHARTS, time_chart};
use super::names::brief;
use super::report::Report;
use super::table;
use super::widgets::{figures, rest_note};
use crate::model::{Profile, Rest, sum};
use crate::units;

const MAX_LEAKS: usize = 20;
const MAX_LOCKS: usize = 1000;
const LOCKS_PER_PAGE: usize = 100;

pub fn memory(report: &Report) -> Option<Markup> {
    let (pools, other_pools) =
        Rest::keep_largest(&report.profile.pools, MAX_CHARTS, |pool| pool.peak_bytes);
    (!pools.is_empty()).then(|| html! { @for pool in pools {
        @let leaked = sum(pool.leaks.iter().map(|leak| leak.bytes));
        @let hidden = || pool.leaks.iter().skip(MAX_LEAKS);
        @let rest = Rest::of(hidden().map(|leak| leak.bytes));
        h2 { @if pool.name.is_empty() { "Default pool" } @else { (brief(&pool.name)) } }
        (figures(&[
            ("Peak", units::bytes(pool.peak_bytes)),
            ("Peak at", units::moment(pool.peak_at_ns)),
            ("Allocations", units::count(pool.allocations)),
            ("Allocated", units::bytes(pool.allocated_bytes)),
            ("Never freed", units::bytes(leaked)),
        ]))
        div.beside {
            (time_chart(report.profile, &pool.series, |bytes| units::bytes(bytes as u64)))
            @if !pool.leaks.is_empty() {
                (table::plain(&["Never freed", "#Blocks", "#Size"], html! { @for leak in pool.leaks.iter().take(MAX_LEAKS) {
                    tr {
                        td { @if let Some(place) = leak.place { (report.place(place.file, place.line)) } @else { span.muted title="There is no call stack, or no line of yours is in it" { "Unknown place" } } }
                        (table::count(leak.count))
                        td.n { (units::bytes(leak.bytes)) }
                    }
                }
                @if !rest.is_empty() {
                    tr.muted { td { (rest.label("place")) } (table::count(sum(hidden().map(|leak| leak.count)))) td.n { (units::bytes(rest.amount)) } }
                } }))
            }
        }
    }
    (rest_note(other_pools, "pool", &format!("peaks that add up to {}", units::bytes(other_pools.amount)))) })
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
    let (locks, rest) = Rest::keep_largest(&profile.locks, MAX_LOCKS, |lock| lock.wait_ns);
    let table = table::sortable(
        "locks",
        &columns,
        1,
        LOCKS_PER_PAGE,
        html! { @for lock in locks {
            tr {
                td.name { span { (brief(&lock.name)) } " " span.place.muted title=(brief(&lock.file)) { (brief(lock.file.rsplit(['/', '\\']).next().unwrap_or_default())) ":" (lock.line) } }
                (table::bar(lock.wait_ns, longest, units::time(lock.wait_ns)))
                (table::time(lock.longest_wait_ns))
                (table::time(lock.hold_ns))
                (table::count(lock.acquisitions))
                (table::count(lock.contended))
            }
        } },
    );
    Some(
        html! { (table) (rest_note(rest, "lock", &format!("waited {}", units::time(rest.amount)))) },
    )
}
