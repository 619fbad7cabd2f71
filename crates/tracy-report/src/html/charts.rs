//! Values against time. Every chart covers the profile's duration, with the same axis.

use std::fmt::Write;

use maud::{Markup, html};

use super::names::brief;
use super::widgets::{figures, rest_note};
use crate::model::{MAX_CHARTS, Profile, Rest, Series, SeriesSlot};
use crate::units;

/// A drawing is this high, and as wide as its series.
const HEIGHT: f64 = 1000.0;
const MAX_TICKS: u64 = 8;
/// As plots number their formats.
const BYTES: u8 = 1;

pub fn plots(profile: &Profile) -> Option<Markup> {
    let (plots, rest) = Rest::keep_largest(&profile.plots, MAX_CHARTS, |plot| plot.count);
    (!plots.is_empty()).then(|| html! { @for plot in plots {
        @let unit = Unit::fitting(plot.format, plot.min, plot.max);
        @let show = |value| unit.show(value);
        h2 { (brief(&plot.name)) }
        (figures(&[("Points", units::count(plot.count)), ("Min", show(plot.min)), ("Mean", show(plot.mean)), ("Max", show(plot.max)), ("Last", show(plot.last))]))
        (steps(profile, &plot.series, plot.format))
    }
    (rest_note(rest, "plot", &units::counted(rest.amount, "point"))) })
}

pub fn bytes(profile: &Profile, series: &Series) -> Markup {
    steps(profile, series, BYTES)
}

/// How a plot's values are written.
struct Unit {
    format: u8,
    /// For values that three digits do not tell apart.
    decimals: Option<usize>,
}

impl Unit {
    fn fitting(format: u8, low: f64, high: f64) -> Self {
        let brief = Self { format, decimals: None };
        let [low_text, middle, high_text] =
            [low, low.midpoint(high), high].map(|value| brief.show(value));
        if low >= high || high.abs() >= 1e15 || (low_text != middle && middle != high_text) {
            return brief;
        }
        let decimals = (1.0 - (high - low).log10().floor()).clamp(0.0, 12.0) as usize;
        Self { format, decimals: Some(decimals) }
    }

    fn show(&self, value: f64) -> String {
        let sign = if value < 0.0 { "−" } else { "" };
        let number = match (value.abs(), self.decimals) {
            (size, None) if self.format == BYTES => {
                return format!("{sign}{}", units::bytes(size as u64));
            }
            (size, Some(0)) => units::count(size.round() as u64),
            (size, Some(decimals)) => format!("{size:.decimals$}"),
            (0.0, _) => "0".into(),
            (size, _) if !(1e-3..1e15).contains(&size) => format!("{size:.2e}"),
            (size, _) if size >= 1000.0 || size.fract() == 0.0 => units::count(size.round() as u64),
            (size, _) => format!("{size:.*}", (2.0 - size.log10().floor()) as usize),
        };
        format!(
            "{sign}{number}{}",
            ["", " B", "%", " W"].get(usize::from(self.format)).unwrap_or(&"")
        )
    }
}

fn filled(series: &Series) -> impl Iterator<Item = (usize, SeriesSlot)> + Clone {
    series.slots.iter().enumerate().filter_map(|(x, slot)| Some((x, (*slot)?)))
}

fn height_of(value: f64, low: f64, high: f64) -> f64 {
    // Halves, so that no difference overflows.
    if high > low {
        (HEIGHT * (high / 2.0 - value / 2.0) / (high / 2.0 - low / 2.0)).round()
    } else {
        HEIGHT / 2.0
    }
}

/// A value that holds until the next. The chart spans the least to the greatest.
fn steps(profile: &Profile, series: &Series, format: u8) -> Markup {
    let low = filled(series).map(|(_, slot)| slot.min).reduce(f64::min).unwrap_or(0.0);
    let high = filled(series).map(|(_, slot)| slot.max).reduce(f64::max).unwrap_or(0.0);
    let unit = Unit::fitting(format, low, high);
    let y = |value| height_of(value, low, high);
    let mut line = String::new();
    let mut readings = String::new();
    for (x, SeriesSlot { min, max, last, .. }) in filled(series) {
        line += &if line.is_empty() { format!("M{x} {}", y(min)) } else { format!("H{x}") };
        // A slot's extremes are a stroke with no width, and only its last value holds.
        let mut heights = vec![y(min), y(max), y(last)];
        heights.dedup();
        heights.into_iter().for_each(|height| _ = write!(line, "V{height}"));
        _ = match [min, max, last].map(|value| unit.show(value)) {
            [min, max, _] if min == max => write!(readings, "{x}:{max}|"),
            [min, max, last] => write!(readings, "{x}:{min} to {max}:{last}|"),
        };
    }
    let first = filled(series).next().map_or(0, |(x, _)| x);
    let base = if high > low { y(0f64.clamp(low, high)) } else { HEIGHT };
    let width = format!("{:.2}", series.width);
    let drawing = html! { @if !line.is_empty() {
        path.area d={ (line) "H" (width) "V" (base) "H" (first) "z" } {}
        path.line d={ (line) "H" (width) } {}
    } };
    let mut labels = [high, low.midpoint(high), low].map(|value| unit.show(value));
    if high == low {
        labels = [String::new(), unit.show(low), String::new()];
    }
    chart(profile, series, labels, &readings, drawing)
}

/// A bar for the longest frame that starts in each slot, as wide as it lasted.
pub fn frame_times(profile: &Profile, series: &Series) -> Markup {
    let high = filled(series).map(|(_, slot)| slot.max).fold(0.0, f64::max);
    let next_starts = filled(series).skip(1).map(|(x, _)| x as f64).chain([series.width]);
    let mut bars = String::new();
    let mut readings = String::new();
    for ((x, slot), next) in filled(series).zip(next_starts) {
        let width = (slot.max / series.slot_ns as f64).min(next - x as f64).max(1.0) - 0.2;
        let top = height_of(slot.max, 0.0, high).min(HEIGHT - 8.0);
        _ = write!(bars, "M{x} {HEIGHT}V{top}h{width:.1}V{HEIGHT}z");
        _ = write!(
            readings,
            "{x}:frame {} took {}|",
            slot.number_of_max,
            units::time(slot.max as u64)
        );
    }
    let labels = [high, high / 2.0, 0.0].map(|ns| units::time(ns as u64));
    chart(profile, series, labels, &readings, html! { path.bars d=(bars) {} })
}

/// The drawing stretches to any width, so its labels are outside it. `readings` has, for the script, what each
/// filled slot says, and what holds after it if that differs.
fn chart(
    profile: &Profile,
    series: &Series,
    labels: [String; 3],
    readings: &str,
    drawing: Markup,
) -> Markup {
    if profile.summed_runs.is_some() {
        return html! {};
    }
    let from_ns = profile.filter.from_ns.unwrap_or(0);
    let width = format!("{:.2}", series.width);
    let range = if labels[0].is_empty() {
        format!("Always {}", labels[1])
    } else {
        format!("From {} to {}", labels[2], labels[0])
    };
    html! {
        figure.chart tabindex="0" data-from=(from_ns) data-slot=(series.slot_ns) data-readings=(readings) {
            p.readout role="status" {}
            div.y { @for label in labels { span { (label) } } }
            svg viewBox={ "0 0 " (width) " " (HEIGHT) } preserveAspectRatio="none" role="img" aria-label=(range) {
                path.grid d={ "M0 0H" (width) "M0 500H" (width) "M0 1000H" (width) } {}
                (drawing)
                path.cursor {}
            }
            figcaption { @for ns in ticks(from_ns, profile.duration_ns) {
                span style={ "left:" (format!("{:.2}%", 100.0 * profile.share(ns - from_ns))) } { (units::moment(ns)) }
            } }
        }
    }
}

/// Round times within the chart.
fn ticks(from_ns: u64, duration_ns: u64) -> impl Iterator<Item = u64> {
    let steps = (3..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = steps.into_iter().find(|step| duration_ns / step < MAX_TICKS).unwrap_or(u64::MAX);
    (from_ns.div_ceil(step)..=from_ns.saturating_add(duration_ns) / step)
        .map(move |number| number * step)
}
