//! A flame graph alone, as an image that needs no script.

use std::io::{self, Write};

use maud::{Markup, html};
use unicode_width::UnicodeWidthChar;

use crate::html::{FlameBox, Graph, brief, short_function};
use crate::model::Profile;
use crate::summary::Stacks;

const WIDTH: f64 = 1200.0;
const MARGIN: f64 = 10.0;
const TOP: f64 = 44.0;
const ROW_HEIGHT: f64 = 20.0;
/// Of one column of the labels' font.
const CHAR_WIDTH: f64 = 7.3;
/// The page's light colours, by level of heat.
const FILLS: [&str; 7] =
    ["#eceae5", "#fef0c7", "#fdd98a", "#fdb458", "#f5873a", "#c9451a", "#8f1d14"];
const FIRST_DARK_FILL: u8 = 5;

impl Profile {
    /// Writes the flame graph of one kind of stacks.
    pub fn write_svg(&self, stacks: Stacks, out: &mut dyn Write) -> io::Result<()> {
        let graph = Graph::new(self, stacks);
        let mut drawing = Drawing { profile: self, boxes: String::new(), rows: 0 };
        if let Some(root) = graph.root() {
            drawing.add(&root, MARGIN, WIDTH - 2.0 * MARGIN, 0);
        }
        let height = TOP + f64::from(drawing.rows) * ROW_HEIGHT + MARGIN;
        let part = self.describe_filter().map(|filter| format!(". {filter}")).unwrap_or_default();
        let title =
            xml_text(&format!("{}: {}{part}", brief(&self.program), graph.title.to_lowercase()));
        let image = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(WIDTH) height=(height) viewBox={ "0 0 " (WIDTH) " " (height) }
                font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="12" fill="#1d2025" {
                title { (title) }
                rect width="100%" height="100%" fill="#fff" {}
                text x=(MARGIN) y="26" font-size="15" font-weight="bold" { (title) }
                (maud::PreEscaped(drawing.boxes))
            }
        };
        writeln!(out, "{}", image.0)
    }
}

struct Drawing<'a> {
    profile: &'a Profile,
    boxes: String,
    rows: u32,
}

impl Drawing<'_> {
    // A tree's depth is bounded, so this recursion is too.
    fn add(&mut self, this: &FlameBox, x: f64, width: f64, row: u32) {
        self.rows = self.rows.max(row + 1);
        self.boxes += &self.draw(this, x, width, TOP + f64::from(row) * ROW_HEIGHT).0;
        let mut x = x;
        for child in &this.children {
            self.add(child, x, width * child.share_of_parent, row + 1);
            x += width * child.share_of_parent;
        }
    }

    fn draw(&self, this: &FlameBox, x: f64, width: f64, y: f64) -> Markup {
        let place =
            this.place.map(|place| format!(" · {}", brief(&self.profile.path_and_line(place))));
        let title = format!("{}: {}{}", brief(this.name), this.figures, place.unwrap_or_default());
        let name = short_function(this.name);
        let with_amount = format!("{name} {}", this.amount);
        // A part of a number would read as another.
        let fits = fitted(&with_amount, width - 8.0) == with_amount;
        let label = if fits { with_amount } else { fitted(&name, width - 8.0) };
        let number = |value: f64| format!("{value:.2}");
        html! { g {
            title { (xml_text(&title)) }
            rect x=(number(x)) y=(y) width=(number(width)) height=(ROW_HEIGHT - 1.0) rx="2"
                fill=(FILLS[usize::from(this.level)]) stroke=[(width > 2.0).then_some("#fff")] stroke-width="0.5" {}
            @if !label.is_empty() {
                text x=(number(x + 4.0)) y=(y + 14.0) fill=[(this.level >= FIRST_DARK_FILL).then_some("#fff")] { (xml_text(&label)) }
            }
        } }
    }
}

/// As much of a label as fits, or nothing if that is too little to read.
fn fitted(label: &str, width: f64) -> String {
    let room = (width / CHAR_WIDTH) as usize;
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(1);
        used <= room
    };
    let mut start: String = label.chars().take_while(fits).collect();
    if start.len() < label.len() {
        start.pop();
        start = if room < 3 { String::new() } else { start + "…" };
    }
    start
}

/// Besides control characters, XML forbids these two.
fn xml_text(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
