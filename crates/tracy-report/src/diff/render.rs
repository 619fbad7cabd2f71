//! A comparison as text, Markdown, HTML and JSON.

use std::io::{self, Write};

use maud::html;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{CONFIDENCE, Change, Comparison, Lone, Place, Verdict};
use crate::{Escaped, units};

/// What the formats for people share. The last two columns are the zone and its place.
struct Table {
    title: &'static str,
    /// Each with whether it holds numbers.
    columns: Vec<(&'static str, bool)>,
    /// Each with its CSS class.
    rows: Vec<(&'static str, Vec<String>)>,
    left_out: usize,
}

impl Comparison {
    /// Writes tables of at most `top` zones, though of all regressions, for a terminal of `width` columns.
    pub fn write_text(&self, top: usize, width: usize, out: &mut dyn Write) -> io::Result<()> {
        write_wrapped(&self.title(), width, out)?;
        for table in self.tables(top) {
            writeln!(out, "\n{}", table.title)?;
            table.write_text(width, out)?;
        }
        writeln!(out)?;
        write_wrapped(&self.conclusion(), width, out)?;
        write_wrapped(&self.method(), width, out)
    }

    /// Writes the same as Markdown with GitHub's tables, for a pull request or a job summary.
    pub fn write_markdown(&self, top: usize, out: &mut dyn Write) -> io::Result<()> {
        let title = self.title_with(code_span);
        writeln!(out, "### {title}\n\n**{}**", self.conclusion())?;
        for warning in self.warnings() {
            writeln!(out, "\n> Warning: {}", code_span(&warning.message))?;
        }
        for table in self.tables(top) {
            let names: Vec<_> = table.columns.iter().map(|column| column.0).collect();
            let rule: String =
                table.columns.iter().map(|column| if column.1 { "--:|" } else { "---|" }).collect();
            writeln!(out, "\n#### {}\n\n| {} |\n|{rule}", table.title, names.join(" | "))?;
            for (_, mut cells) in table.rows {
                for cell in cells.iter_mut().rev().take(2) {
                    *cell = code_span(cell).replace('|', "\\|");
                }
                writeln!(out, "| {} |", cells.join(" | "))?;
            }
            if table.left_out > 0 {
                writeln!(out, "\nand {} more", table.left_out)?;
            }
        }
        writeln!(out, "\n{}", self.method())
    }

    /// Writes one self-contained page with every zone.
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let body = html! { main {
            h1 { (self.title()) }
            p.worse[!self.regressions().is_empty()] { strong { (self.conclusion()) } }
            @for warning in self.warnings() { p.warning { (Escaped(&warning.message).to_string()) } }
            @for table in self.tables(usize::MAX) {
                h2 { (table.title) }
                div.scroll tabindex="0" { table {
                    thead { tr { @for &(name, is_number) in &table.columns { th.n[is_number] scope="col" { (name) } } } }
                    tbody { @for (class, cells) in &table.rows { tr {
                        @for (cell, &(name, is_number)) in cells.iter().zip(&table.columns) {
                            td.n[is_number] {
                                @if matches!(name, "change" | "verdict") { span class=(class) { (cell) } } @else { (cell) }
                            }
                        }
                    } } }
                } }
            }
            p.muted { (self.method()) }
        } };
        out.write_all(crate::html::page(&self.title(), body).0.as_bytes())
    }

    /// Writes every figure. `schema` rises when a field changes its meaning or goes.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let side = |at: usize| json!({"program": self.programs[at], "run_count": self.runs[at]});
        let lone = |zones: &[Lone]| {
            zones.iter().map(|zone| zone.place.json(zone.calls, zone.ns)).collect::<Value>()
        };
        let warnings = self
            .warnings()
            .into_iter()
            .map(|warning| json!({"code": warning.code, "message": warning.message}));
        let all = json!({
            "schema": 1,
            "base": side(0),
            "new": side(1),
            "confidence_percent": self.together.interval.map(|_| in_percent(CONFIDENCE)),
            "fail_above_percent": self.rules.fail_above.map(in_percent),
            "min_share_percent": in_percent(self.rules.min_share),
            "regressed": !self.regressions().is_empty(),
            "together": self.together.json(),
            "zones": self.zones.iter().map(Change::json).collect::<Value>(),
            "new_zones": lone(&self.added),
            "vanished_zones": lone(&self.vanished),
            "warnings": warnings.collect::<Value>(),
        });
        writeln!(out, "{all:#}")
    }

    fn title(&self) -> String {
        self.title_with(|program| Escaped(program).to_string())
    }

    fn title_with(&self, quote: fn(&str) -> String) -> String {
        let [base, new] = [0, 1]
            .map(|at| format!("{} ({})", quote(&self.programs[at]), plural(self.runs[at], "run")));
        format!("From {base} to {new}")
    }

    fn conclusion(&self) -> String {
        let count = |verdict| self.zones.iter().filter(|zone| zone.verdict == verdict).count();
        let Some(limit) = self.rules.fail_above.map(in_percent) else {
            let [slower, faster] = [Verdict::Slower, Verdict::Faster].map(count);
            return format!(
                "Of {}, {slower} got slower and {faster} faster.",
                plural(self.zones.len(), "zone")
            );
        };
        match count(Verdict::Regression) {
            _ if self.zones.is_empty() => "No zone is on both sides, so nothing was judged.".into(),
            0 if self.regressions().is_empty() => {
                let doubt = match self.with_verdict(Verdict::Unsure).count() {
                    0 => String::new(),
                    unsure => format!(", but {unsure} may be"),
                };
                format!("Passed: no zone is shown to be more than {limit}% slower{doubt}.")
            }
            0 => format!("Failed: all zones together got more than {limit}% slower."),
            zones => format!("Failed: {} got more than {limit}% slower.", plural(zones, "zone")),
        }
    }

    fn method(&self) -> String {
        let share = in_percent(self.rules.min_share);
        let mut evidence = match self.together.interval {
            Some(_) => format!(
                "A change counts when its whole interval is beyond zero, or beyond the limit. The intervals hold together with {}% confidence.",
                in_percent(CONFIDENCE)
            ),
            None => format!(
                "Single runs cannot measure noise: a change counts when it is {share}% of all zones' time and the median call bears it out. For intervals, record with `run --repeat 10`."
            ),
        };
        if self.zones.iter().chain([&self.together]).any(|zone| zone.by_median) {
            evidence += " † Timed as calls × the median call, which shows the change more clearly than the sums.";
        }
        format!(
            "Times are self time per run. Zones under {share}% of all zones' time are too small to judge. {evidence}"
        )
    }

    fn tables(&self, top: usize) -> Vec<Table> {
        let shown =
            top.max(self.zones.iter().filter(|zone| zone.verdict == Verdict::Regression).count());
        let mut columns = vec![("verdict", false), ("change", true)];
        columns.extend(self.together.interval.map(|_| ("interval", true)));
        columns.extend([
            ("base", true),
            ("new", true),
            ("calls", true),
            ("zone", false),
            ("place", false),
        ]);
        let together = Some(&self.together).filter(|_| self.zones.len() > 1);
        let rows = self.zones.iter().take(shown).chain(together).map(Change::row).collect();
        let left_out = self.zones.len().saturating_sub(shown);
        let mut tables = vec![Table { title: "Zones on both sides", columns, rows, left_out }];
        for (title, zones) in [("New zones", &self.added), ("Vanished zones", &self.vanished)] {
            let rows = zones.iter().take(top).map(|zone| {
                let figures = [units::time(zone.ns as u64), calls(zone.calls)];
                ("", figures.into_iter().chain(zone.place.cells()).collect())
            });
            let columns = vec![("time", true), ("calls", true), ("zone", false), ("place", false)];
            tables.push(Table {
                title,
                columns,
                rows: rows.collect(),
                left_out: zones.len().saturating_sub(top),
            });
        }
        tables.retain(|table| table.rows.len() + table.left_out > 0);
        tables
    }
}

impl Change {
    pub(super) fn describe(&self) -> String {
        let ([name, place], [base, new]) =
            (self.places[1].cells(), self.ns.map(|ns| units::time(ns as u64)));
        let subject = if place.is_empty() { name } else { format!("`{name}` at {place}") };
        format!("{subject} ({}, from {base} to {new})", signed(self.change))
    }

    fn row(&self) -> (&'static str, Vec<String>) {
        let (class, verdict) = match self.verdict {
            Verdict::Regression => ("worse", "REGRESSION"),
            Verdict::Unsure => ("", "unsure"),
            Verdict::Slower => ("worse", "slower"),
            Verdict::Faster => ("better", "faster"),
            Verdict::Noise => ("muted", "noise"),
            Verdict::TooSmall => ("muted", "too small"),
        };
        let mut cells = vec![
            format!("{verdict}{}", if self.by_median { "†" } else { "" }),
            signed(self.change),
        ];
        cells.extend(
            self.interval.map(|(least, most)| format!("{} to {}", signed(least), signed(most))),
        );
        cells.extend(self.ns.map(|ns| units::time(ns as u64)));
        let [before, after] = self.calls.map(calls);
        cells.push(if before == after { after } else { format!("{before} → {after}") });
        cells.extend(self.places[1].cells());
        (class, cells)
    }

    fn json(&self) -> Value {
        let [base, new] = [0, 1].map(|at| self.places[at].json(self.calls[at], self.ns[at]));
        json!({
            "name": self.places[1].name,
            "base": base,
            "new": new,
            "change_percent": in_percent(self.change),
            "interval_percent": self.interval.map(|(least, most)| [least, most].map(in_percent)),
            "by_median": self.by_median,
            "verdict": self.verdict,
        })
    }
}

impl Place {
    fn cells(&self) -> [String; 2] {
        let place = if self.file.is_empty() {
            String::new()
        } else {
            format!("{}:{}", self.file_name(), self.line)
        };
        [&self.name, &place].map(|text| Escaped(text).to_string())
    }

    fn json(&self, calls: f64, ns: f64) -> Value {
        json!({"name": self.name, "file": self.file, "line": self.line, "count": calls.round() as u64, "self_ns": ns as u64})
    }
}

impl Table {
    fn write_text(&self, width: usize, out: &mut dyn Write) -> io::Result<()> {
        const SHORTEST_NAME: usize = 18;
        let heading: Vec<_> = self.columns.iter().map(|column| column.0.to_owned()).collect();
        let rows = || [&heading].into_iter().chain(self.rows.iter().map(|row| &row.1));
        let mut widths: Vec<_> = (0..heading.len())
            .map(|at| rows().map(|row| row[at].width()).max().unwrap_or(0))
            .collect();
        let excess = |widths: &[usize]| {
            let used = widths.iter().filter(|&&width| width > 0).map(|width| width + 2);
            used.sum::<usize>().saturating_sub(width.saturating_add(2))
        };
        // Columns go, the least useful first, until a readable part of the name fits.
        let name = heading.len() - 2;
        for dropped in ["calls", "place", "new", "base", "interval"] {
            if excess(&widths) > widths[name].saturating_sub(SHORTEST_NAME)
                && let Some(at) = heading.iter().position(|column| column == dropped)
            {
                widths[at] = 0;
            }
        }
        widths[name] = widths[name].saturating_sub(excess(&widths)).max(4);
        for row in rows() {
            let mut line = String::new();
            for at in (0..row.len()).filter(|&at| widths[at] > 0) {
                let cell = shorten(&row[at], widths[at]);
                let gap = " ".repeat(widths[at].saturating_sub(cell.width()));
                line += &if self.columns[at].1 {
                    format!("{gap}{cell}  ")
                } else {
                    format!("{cell}{gap}  ")
                };
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        if self.left_out > 0 { writeln!(out, "and {} more", self.left_out) } else { Ok(()) }
    }
}

/// Keeps the end, where qualified names differ.
fn shorten(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let tails = text.char_indices().rev().map(|(at, _)| &text[at..]);
    format!("…{}", tails.take_while(|tail| tail.width() < width).last().unwrap_or_default())
}

fn write_wrapped(text: &str, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width.min(100) => {
                *line += &format!(" {word}")
            }
            _ => lines.push(shorten(word, width)),
        }
    }
    writeln!(out, "{}", lines.join("\n"))
}

/// Inside one, nothing becomes a link, a mention or markup.
fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    if text.is_empty() {
        String::new()
    } else {
        format!("{fence}{gap}{}{gap}{fence}", Escaped(text))
    }
}

fn signed(fraction: f64) -> String {
    match fraction * 100.0 {
        percent if percent >= 99_999.5 => ">99999%".into(),
        percent if percent >= 99.95 => format!("{percent:+.0}%"),
        percent if percent.abs() < 0.05 => "0.0%".into(),
        percent => format!("{percent:+.1}%"),
    }
}

fn in_percent(fraction: f64) -> f64 {
    ((fraction * 1e6).round() / 1e4).min(f64::MAX)
}

fn calls(mean: f64) -> String {
    units::count(mean.round() as u64)
}

fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
