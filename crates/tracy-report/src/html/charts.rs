//! Frame times and plots.

use std::fmt::Write;

use maud::{Markup, html};

use super::names::brief;
use super::table;
use super::widgets::{figures, rest_note};
use crate::model::{Profile, Rest, Series, SeriesSlot};
use crate::units;

/// Of each kind: frame sets, plots and memory pools.
pub const MAX_CHARTS: usize = 60;

/// How the space between two slots is drawn.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Each slot stands alone.
    Bars,
    /// A value holds until the next.
    Steps,
}

pub fn frames(profile: &Profile) -> Option<Markup> {
    let (sets, rest) = Rest::keep_largest(&profile.frames, MAX_CHARTS, |set| set.total_ns);
    (!sets.is_empty()).then(|| html! { @for set in sets {
        @let durations = &set.durations;
        @let count = durations.count();
        h2 { (brief(&set.name)) }
        (figures(&[
            ("Frames", units::count(count)),
            ("Mean", units::time(set.total_ns / count.max(1))),
            ("Median", units::time(durations.quantile(0.5))),
            ("p99", units::time(durations.quantile(0.99))),
            ("Max", units::time(durations.max())),
        ]))
        div.beside {
            (chart(&set.series, Shape::Bars, |ns| units::time(ns as u64), [set.numbers.start, set.numbers.end - 1].map(|number| format!("frame {}", units::count(number)))))
            (table::plain(&["#Slowest frame", "#At", "#Took"], html! {
                @for frame in &set.slowest {
                    // Rounded down, it would select the frame before too.
                    @let start = units::moment(frame.start_ns.saturating_add(999));
                    tr { (table::count(frame.number)) (table::number(frame.start_ns, start)) (table::time(frame.duration_ns)) }
                }
            }))
        }
    }
    (rest_note(rest, "frame set", &units::time(rest.amount))) })
}

pub fn plots(profile: &Profile) -> Option<Markup> {
    let (plots, rest) = Rest::keep_largest(&profile.plots, MAX_CHARTS, |plot| plot.count);
    (!plots.is_empty()).then(|| html! { @for plot in plots {
        @let show = |value| plot_value(value, plot.format);
        h2 { (brief(&plot.name)) }
        (figures(&[("Points", units::count(plot.count)), ("Min", show(plot.min)), ("Mean", show(plot.mean)), ("Max", show(plot.max)), ("Last", show(plot.last))]))
        (time_chart(profile, &plot.series, show))
    }
    (rest_note(rest, "plot", &units::counted(rest.amount, "point"))) })
}

fn plot_value(value: f64, format: u8) -> String {
    let number = match value.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e15).contains(&size) => format!("{size:.2e}"),
        size if size >= 1000.0 || size.fract() == 0.0 => units::count(size.round() as u64),
        size => format!("{size:.*}", (2.0 - size.log10().floor()) as usize),
    };
    let sign = if value < 0.0 { "−" } else { "" };
    match format {
        1 => format!("{sign}{}", units::bytes(value.abs() as u64)),
        2 => format!("{sign}{number}%"),
        3 => format!("{sign}{number} W"),
        _ => format!("{sign}{number}"),
    }
}

/// A value over the profile's duration.
pub fn time_chart(profile: &Profile, series: &Series, show: impl Fn(f64) -> String) -> Markup {
    let start_ns = profile.filter.from_ns.unwrap_or(0);
    let ends = [start_ns, start_ns.saturating_add(profile.duration_ns)];
    chart(series, Shape::Steps, show, ends.map(units::moment))
}

/// The drawing stretches to any width, so its labels are outside it.
fn chart(series: &Series, shape: Shape, show: impl Fn(f64) -> String, ends: [String; 2]) -> Markup {
    let filled = || series.slots.iter().enumerate().filter_map(|(x, slot)| Some((x, (*slot)?)));
    let low = filled().fold(0.0f64, |low, (_, slot)| low.min(slot.min));
    let high = filled().fold(0.0f64, |high, (_, slot)| high.max(slot.max));
    let y = |value: f64| {
        if high > low {
            (1000.0 * (high / 2.0 - value / 2.0) / (high / 2.0 - low / 2.0)).round()
        } else {
            1000.0
        }
    };
    let zero = y(0.0);
    let mut line = String::new();
    for (x, SeriesSlot { min, max, last }) in filled() {
        let _ = match shape {
            Shape::Bars => write!(line, "M{x}.1 {zero}V{}h.8V{zero}z", y(max).min(zero - 4.0)),
            Shape::Steps => {
                let start =
                    if line.is_empty() { format!("M{x} {}", y(min)) } else { format!("H{x}") };
                // A slot's extremes are a stroke with no width, and only its last value holds.
                let mut heights = vec![y(min), y(max), y(last)];
                heights.dedup();
                line += &start;
                heights.into_iter().try_for_each(|height| write!(line, "V{height}"))
            }
        };
    }
    let width = format!("{:.2}", series.width);
    let first = filled().next().map_or(0, |(x, _)| x);
    html! {
        figure.chart {
            div.y { span { (show(high)) } span { (show(low / 2.0 + high / 2.0)) } span { (show(low)) } }
            svg viewBox={ "0 0 " (width) " 1000" } preserveAspectRatio="none" role="img" aria-label={ "From " (show(low)) " to " (show(high)) } {
                path.grid d={ "M0 0H" (width) "M0 500H" (width) "M0 1000H" (width) } {}
                @match shape {
                    Shape::Bars => path.bars d=(line) {},
                    Shape::Steps => {
                        path.area d={ (line) "H" (width) "V" (zero) "H" (first) "z" } {}
                        path.line d={ (line) "H" (width) } {}
                    }
                }
            }
            figcaption { @for end in ends { span { (end) } } }
        }
    }
}
