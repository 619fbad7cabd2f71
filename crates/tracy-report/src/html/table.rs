//! Tables that the script can sort, search and shorten.

use maud::{Markup, html};

use crate::units;

/// A heading and what it means. Headings that start with `#` are of numbers, and the `#` is not shown.
pub type Column<'a> = (&'a str, &'a str);

/// `sorted` is the column by which the rows are given, largest first. The script shows `page` rows at a time.
pub fn sortable(
    label: &str,
    columns: &[Column],
    sorted: usize,
    page: usize,
    rows: Markup,
) -> Markup {
    with_tools(label, columns, Some((sorted, "descending")), page, html! {}, rows)
}

/// `sorted` is a column and its direction. `tools` stand beside the search box.
pub fn with_tools(
    label: &str,
    columns: &[Column],
    sorted: Option<(usize, &str)>,
    page: usize,
    tools: Markup,
    rows: Markup,
) -> Markup {
    html! {
        div.sortable data-page=(page) {
            div.tools { input type="search" placeholder={ "Search " (label) } aria-label={ "Search " (label) }; (tools) span.muted role="status" {} }
            div.scroll tabindex="0" {
                table aria-label=(label) {
                    thead { tr { @for (position, (heading, meaning)) in columns.iter().enumerate() {
                        th.n[heading.starts_with('#')] scope="col" title=(meaning) aria-sort=[sorted.filter(|&(column, _)| column == position).map(|(_, direction)| direction)] {
                            button { (heading.trim_start_matches('#')) }
                        }
                    } } }
                    tbody { (rows) }
                }
            }
            button.more hidden { "Show more" }
        }
    }
}

pub fn plain(headings: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { @for heading in headings { th.n[heading.starts_with('#')] scope="col" { (heading.trim_start_matches('#')) } } } }
                tbody { (rows) }
            }
        }
    }
}

pub fn number(value: u64, shown: String) -> Markup {
    html! { td.n data-v=(value) { (shown) } }
}

pub fn time(ns: u64) -> Markup {
    number(ns, units::time(ns))
}

/// What is unknown sorts below all else.
pub fn optional_time(ns: Option<u64>) -> Markup {
    ns.map_or_else(|| html! { td.n data-v="-1" title="The trace does not say" { "?" } }, time)
}

pub fn count(count: u64) -> Markup {
    number(count, units::count(count))
}

/// A number with a bar behind it, as long as it is against the greatest of its column.
pub fn bar(value: u64, greatest: u64, shown: String) -> Markup {
    html! { td.n.bar data-v=(value) style={ "--w:" (format!("{:.0}%", 100.0 * value as f64 / greatest.max(1) as f64)) } { (shown) } }
}
