//! Frame times and plots.

use std::fmt::Write;

use maud::{Markup, html};

use super::table;
use super::widgets::figures;
use crate::model::{Profile, Series};
use crate::{Escaped, units};

/// How the space between two slots is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Each slot stands alone.
    Bars,
    /// A value holds until the next.
    Steps,
}

pub fn frames(profile: &Profile) -> Option<Markup> {
    (!profile.frames.is_empty()).then(|| html! { @for set in &profile.frames {
        @let durations = &set.durations;
        @let count = durations.count();
        h2 { (Escaped(&set.name)) }
        (figures(&[
            ("Frames", units::count(count)),
            ("Mean", units::time(set.total_ns / count.max(1))),
            ("Median", units::time(durations.quantile(0.5))),
            ("p99", units::time(durations.quantile(0.99))),
            ("Max", units::time(durations.max())),
        ]))
        div.beside {
            (chart(&set.series, Shape::Bars, |ns| units::time(ns as u64), ["first frame", "last frame"]))
            (table::plain(&["#Slowest frame", "#At", "#Took"], html! {
                @for frame in &set.slowest {
                    tr { (table::count(frame.number)) (table::time(frame.start_ns)) (table::time(frame.duration_ns)) }
                }
            }))
        }
    } })
}

pub fn plots(profile: &Profile) -> Option<Markup> {
    (!profile.plots.is_empty()).then(|| html! { @for plot in &profile.plots {
        @let show = |value| plot_value(value, plot.format);
        h2 { (Escaped(&plot.name)) }
        (figures(&[("Points", units::count(plot.count)), ("Min", show(plot.min)), ("Mean", show(plot.mean)), ("Max", show(plot.max)), ("Last", show(plot.last))]))
        (chart(&plot.series, Shape::Steps, show, ["0", &units::time(plot.span_ns)]))
    } })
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

/// The drawing stretches to any width, so its labels are outside it.
pub fn chart(
    series: &Series,
    shape: Shape,
    show: impl Fn(f64) -> String,
    ends: [&str; 2],
) -> Markup {
    let (low, high) = series
        .iter()
        .flatten()
        .fold((0.0f64, 0.0f64), |(low, high), &(min, max)| (low.min(min), high.max(max)));
    let y = |value: f64| {
        if high > low {
            (1000.0 * (high / 2.0 - value / 2.0) / (high / 2.0 - low / 2.0)).round()
        } else {
            1000.0
        }
    };
    let zero = y(0.0);
    let mut line = String::new();
    let filled = || series.iter().enumerate().filter_map(|(x, slot)| Some((x, (*slot)?)));
    for (x, (min, max)) in filled() {
        let _ = match shape {
            Shape::Bars => write!(line, "M{x}.1 {zero}V{}h.8V{zero}z", y(max).min(zero - 4.0)),
            Shape::Steps if line.is_empty() => write!(line, "M{x} {}V{}", y(min), y(max)),
            Shape::Steps if min == max => write!(line, "H{x}V{}", y(max)),
            Shape::Steps => write!(line, "H{x}V{}V{}", y(min), y(max)),
        };
    }
    let width = series.len();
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
