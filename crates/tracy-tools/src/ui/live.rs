//! `--live`: the last seconds, in a panel or as blocks of plain text.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use tracy_record::{FrameTimes, LIVE_SPAN};
use tracy_report::terminal::{BOLD, Column, DIM, Ellipsis, HOT, Terminal, TextWidths, shorten};
use tracy_report::{Escaped, units};

use super::panel::{Panel, Size};
use super::text_options::stderr_options;
use crate::diagnostic::LiveProgram;
use crate::fs::short_path;

const BLOCK_INTERVAL: Duration = Duration::from_secs(1);
const MAX_ROWS: usize = 22;
/// Of zones, lines, frames and messages, with their headings.
const MAX_SECTION_ROWS: [usize; 4] = [9, 6, 2, 4];
const TEXT_WIDTHS: TextWidths = TextWidths { readable: 16, min: 4 };
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const MAX_BARS: usize = 60;

pub struct LiveView {
    panel: Option<Panel>,
    started: Instant,
    last_block: Instant,
}

impl LiveView {
    pub fn new() -> Self {
        Self { panel: Panel::new(), started: Instant::now(), last_block: Instant::now() }
    }

    pub fn show(&mut self, programs: &[LiveProgram]) {
        let options = stderr_options();
        let elapsed = self.started.elapsed();
        if let Some(panel) = &mut self.panel {
            panel.draw(|size| render(programs, elapsed, size, options.color));
        } else if self.last_block.elapsed() >= BLOCK_INTERVAL {
            self.last_block = Instant::now();
            let lines =
                render(programs, elapsed, Size { columns: options.width, rows: MAX_ROWS }, false);
            let _ = io::stderr().write_all(format!("{}\n\n", lines.join("\n")).as_bytes());
        }
    }
}

/// No line is wider, and there are no more, than `size` allows.
fn render(programs: &[LiveProgram], elapsed: Duration, size: Size, color: bool) -> Vec<String> {
    let width = size.columns;
    let mut sections = [
        zones(programs, width),
        lines(programs, width),
        frames(programs, width),
        messages(programs),
    ];
    let rows = size.rows.min(MAX_ROWS);
    while sections.iter().map(Vec::len).sum::<usize>() >= rows.max(1) {
        shrink(&mut sections);
    }
    let names = Vec::from_iter(programs.iter().map(|program| &*program.name)).join(", ");
    let title = format!(
        "── Live at {} s, the last {} s of {}",
        elapsed.as_secs(),
        LIVE_SPAN.as_secs(),
        Escaped(&names)
    );
    let mut styled = vec![(BOLD, title)];
    for (position, section) in sections.into_iter().enumerate() {
        for (row, text) in section.into_iter().enumerate() {
            let style = match (position, row) {
                (0 | 1, 0) => DIM,
                (0 | 1, 1) => HOT,
                _ => Default::default(),
            };
            styled.push((style, text));
        }
    }
    let fit = |(style, text): (_, String)| {
        let text = shorten(&text, width, Ellipsis::End);
        if color { format!("{style}{text}{style:#}") } else { text }
    };
    styled.into_iter().take(rows).map(fit).collect()
}

/// Takes a row from the longest section.
fn shrink(sections: &mut [Vec<String>; 4]) {
    let longest = (0..sections.len()).max_by_key(|&position| sections[position].len()).unwrap_or(0);
    match (longest, &mut sections[longest]) {
        // A heading alone says nothing.
        (0 | 1, table) if table.len() == 2 => table.clear(),
        (3, messages) => _ = messages.remove(0),
        (_, rows) => _ = rows.pop(),
    }
}

/// Says whose it is, where there are several.
fn owned(programs: &[LiveProgram], owner: &LiveProgram, text: &str) -> String {
    if programs.len() > 1 { format!("{}: {text}", owner.name) } else { text.into() }
}

fn place(file: &str, line: u32) -> String {
    match line {
        0 => file.rsplit('/').next().unwrap_or(file).into(),
        _ => format!("{}:{line}", short_path(file.as_ref())),
    }
}

fn table(columns: Vec<Column>, width: usize) -> Vec<String> {
    let mut text = Vec::new();
    let _ = Terminal { out: &mut text, width, color: false }.table(columns, TEXT_WIDTHS);
    let rows = Vec::from_iter(String::from_utf8_lossy(&text).lines().map(String::from));
    if rows.len() > 1 { rows } else { Vec::new() }
}

/// The first `count` by their share, which is of one thread's time.
fn hottest<'a, T: 'a>(
    all: impl Iterator<Item = (&'a LiveProgram, &'a T, u64, u64)>,
    count: usize,
) -> Vec<(&'a LiveProgram, &'a T, f64)> {
    let mut all = Vec::from_iter(
        all.map(|(owner, one, ns, span_ns)| (owner, one, ns as f64 / span_ns.max(1) as f64)),
    );
    all.sort_by(|a, b| b.2.total_cmp(&a.2));
    all.truncate(count);
    all
}

fn zones(programs: &[LiveProgram], width: usize) -> Vec<String> {
    let all = programs.iter().flat_map(|owner| {
        owner
            .activity
            .zones
            .iter()
            .map(move |zone| (owner, zone, zone.self_ns, owner.activity.span_ns))
    });
    let rows = hottest(all, MAX_SECTION_ROWS[0] - 1);
    let zones = || rows.iter().map(|row| row.1);
    let if_ended = |count: u64, ns: u64| if count == 0 { "open".into() } else { units::time(ns) };
    let columns = vec![
        Column::numbers("Self", rows.iter().map(|row| units::percent(row.2))),
        Column::text(
            "Zone",
            Ellipsis::Middle,
            rows.iter().map(|(owner, zone, _)| owned(programs, owner, &zone.name)),
        ),
        Column::numbers("Count", zones().map(|zone| units::count(zone.count))).drop_priority(3),
        Column::numbers(
            "Mean",
            zones().map(|zone| if_ended(zone.count, zone.total_ns / zone.count.max(1))),
        )
        .drop_priority(1),
        Column::numbers("Max", zones().map(|zone| if_ended(zone.count, zone.max_ns)))
            .drop_priority(2),
        Column::text("Source", Ellipsis::Start, zones().map(|zone| place(&zone.file, zone.line)))
            .drop_priority(4),
    ];
    table(columns, width)
}

fn lines(programs: &[LiveProgram], width: usize) -> Vec<String> {
    let all = programs.iter().flat_map(|owner| {
        owner
            .lines
            .iter()
            .map(move |line| (owner, line, line.ns, owner.lines_span.as_nanos() as u64))
    });
    let rows = hottest(all, MAX_SECTION_ROWS[1] - 1);
    let columns = vec![
        Column::numbers("CPU", rows.iter().map(|row| units::percent(row.2))),
        Column::text(
            "Line",
            Ellipsis::Start,
            rows.iter().map(|(_, line, _)| place(&line.file, line.line)),
        ),
        Column::text(
            "Function",
            Ellipsis::Middle,
            rows.iter().map(|(owner, line, _)| owned(programs, owner, &line.function)),
        )
        .drop_priority(1),
    ];
    table(columns, width)
}

fn frames(programs: &[LiveProgram], width: usize) -> Vec<String> {
    let line = |owner: &LiveProgram| {
        let FrameTimes { name, count, total_ns, max_ns, last_ns } =
            owner.activity.frames.as_ref()?;
        let text = format!(
            "{}: mean {}, max {}, {:.0} a second ",
            Escaped(&owned(programs, owner, name)),
            units::time(total_ns / count.max(&1)),
            units::time(*max_ns),
            *count as f64 * 1e9 / owner.activity.span_ns.max(1) as f64,
        );
        let room = width.saturating_sub(text.len()).min(MAX_BARS);
        Some(text + &bars(last_ns, room))
    };
    programs.iter().filter_map(line).take(MAX_SECTION_ROWS[2]).collect()
}

/// Each bar is the longest of its frames, so that no spike is missed.
fn bars(times: &[u64], count: usize) -> String {
    let longest = times.iter().copied().max().unwrap_or(0).max(1);
    let groups = times.chunks(times.len().div_ceil(count.max(1)).max(1)).take(count);
    let height = |group: &[u64]| group.iter().copied().max().unwrap_or(0) as f64 / longest as f64;
    groups.map(|group| BARS[(height(group) * (BARS.len() - 1) as f64).round() as usize]).collect()
}

fn messages(programs: &[LiveProgram]) -> Vec<String> {
    let talkative = programs.iter().filter(|program| !program.activity.messages.is_empty());
    let each = (MAX_SECTION_ROWS[3] / talkative.clone().count().max(1)).max(1);
    let mut rows = Vec::new();
    for owner in talkative.take(MAX_SECTION_ROWS[3]) {
        let all = &owner.activity.messages;
        for message in &all[all.len().saturating_sub(each)..] {
            let seconds = message.time_ns as f64 / 1e9;
            rows.push(format!(
                "{seconds:.3} s  {}",
                Escaped(&owned(programs, owner, &message.text))
            ));
        }
    }
    rows
}
