//! The summary for a terminal.

mod extras;
mod table;

use std::cmp::Reverse;
use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use crate::model::{Centre, Costs, Heat, Spot, Tree};
use crate::{Profile, units};
use table::{Column, Kind, Screen, Style};

const NARROWEST: usize = 20;
const BAR_WIDTH: usize = 8;
const DEEPEST_INDENT: usize = 12;

/// What the terminal summary shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TextOptions {
    /// The terminal's columns. Less than 20 counts as 20.
    pub width: usize,
    /// The most rows in a table of zones. Source lines get half as many.
    pub top: usize,
    /// Keeps what has this in its name, function or file, in either case.
    pub filter: Option<String>,
    /// The order of the zones. A tree is always in order of total time.
    pub sort: SortKey,
    /// Shows zones under the zones that they ran in.
    pub tree: bool,
    /// Uses ANSI colours.
    pub color: bool,
}

impl Default for TextOptions {
    fn default() -> Self {
        let sort = SortKey::default();
        Self { width: 120, top: 20, filter: None, sort, tree: false, color: false }
    }
}

/// What zones are ranked by. Figures go from the largest down, and names from A to Z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SortKey {
    /// The time not spent in other zones.
    #[default]
    SelfTime,
    /// The time with the zones inside it, and recursion counted once.
    Total,
    /// How often it ran.
    Count,
    /// The mean duration.
    Mean,
    /// The median duration.
    Median,
    /// The duration that 99% of occurrences do not exceed.
    P99,
    /// The longest duration.
    Max,
    /// The zone's name.
    Name,
}

impl SortKey {
    fn title(self) -> &'static str {
        match self {
            Self::SelfTime => "self time",
            Self::Total => "total time",
            Self::Count => "count",
            Self::Mean => "mean duration",
            Self::Median => "median duration",
            Self::P99 => "99th percentile",
            Self::Max => "longest duration",
            Self::Name => "name",
        }
    }

    fn value(self, centre: &Centre) -> Option<u64> {
        let quantile =
            |fraction| (centre.durations.count() > 0).then(|| centre.durations.quantile(fraction));
        match self {
            Self::SelfTime => Some(centre.self_ns),
            Self::Total => Some(centre.outermost_ns),
            Self::Count => Some(centre.count),
            Self::Mean => Some(centre.mean_ns()),
            Self::Median => quantile(0.5),
            Self::P99 => quantile(0.99),
            Self::Max => quantile(1.0),
            Self::Name => None,
        }
    }
}

impl Profile {
    /// Writes the top cost centres and the hottest source lines. The [warnings](Self::warnings) are
    /// left to the caller.
    pub fn write_text(&self, options: &TextOptions, out: &mut dyn Write) -> io::Result<()> {
        let screen = Screen { out, width: options.width.max(NARROWEST), color: options.color };
        let filter = options.filter.as_deref().unwrap_or_default().to_lowercase();
        Summary { profile: self, options, filter, screen }.write()
    }
}

struct Summary<'a> {
    profile: &'a Profile,
    options: &'a TextOptions,
    filter: String,
    screen: Screen<'a>,
}

impl Summary<'_> {
    fn write(&mut self) -> io::Result<()> {
        let profile = self.profile;
        self.screen.say(Style::Bold, &self.headline())?;
        for (title, costs) in [("Zones", &profile.zones), ("GPU zones", &profile.gpu)] {
            match (costs.centres.is_empty(), self.options.tree) {
                (true, _) => {}
                (false, true) => self.tree(title, &costs.tree)?,
                (false, false) => self.centres(title, costs)?,
            }
        }
        if self.options.tree && profile.zones.centres.is_empty() && profile.sample_count > 0 {
            self.tree("Sampled functions", &profile.sample_tree)?;
        }
        self.phases()?;
        self.asynchronous()?;
        self.hot_lines()
    }

    fn headline(&self) -> String {
        let profile = self.profile;
        let busy = profile.threads.iter().filter(|thread| thread.zones > 0 || thread.samples > 0);
        let others = [
            (busy.count() as u64, "thread"),
            (profile.gpu.zone_count(), "GPU zone"),
            (profile.sample_count, "sample"),
        ];
        let mut facts =
            vec![units::time(profile.duration_ns), counted(profile.zones.zone_count(), "zone")];
        facts.extend(others.iter().filter(|fact| fact.0 > 0).map(|&(n, noun)| counted(n, noun)));
        let program = if profile.program.is_empty() { "Trace" } else { &profile.program };
        format!("{program}: {}", facts.join(", "))
    }

    fn centres(&mut self, title: &str, costs: &Costs) -> io::Result<()> {
        let sort = self.options.sort;
        let mut rows: Vec<_> = costs.centres.iter().filter(|centre| self.keeps(centre)).collect();
        if rows.is_empty() {
            return self.no_match(title);
        } else if sort == SortKey::Name {
            rows.sort_by_cached_key(|centre| centre.name.to_lowercase());
        } else {
            rows.sort_by_cached_key(|centre| Reverse(sort.value(centre)));
        }
        let hidden = rows.split_off(self.options.top.min(rows.len())).len();
        let figures = |title, key: SortKey, rank| {
            let format = if key == SortKey::Count { units::count } else { units::time };
            let cells = rows.iter().map(|row| key.value(row).map(format).unwrap_or_default());
            Column::new(title, Kind::Figure, if key == sort { 0 } else { rank }, cells)
        };
        let mut columns = vec![figures("self", SortKey::SelfTime, 1)];
        columns.extend(self.shares(rows.iter().map(|row| row.self_ns).collect()));
        columns.extend([
            figures("total", SortKey::Total, 5),
            figures("count", SortKey::Count, 3),
            figures("mean", SortKey::Mean, 6),
        ]);
        let savings = rows
            .iter()
            .map(|row| if row.saved_ns == 0 { String::new() } else { units::time(row.saved_ns) });
        columns.extend(costs.has_savings().then(|| Column::new("saved", Kind::Figure, 3, savings)));
        columns.extend((sort == SortKey::Median).then(|| figures("median", sort, 0)));
        columns.extend([figures("p99", SortKey::P99, 8), figures("max", SortKey::Max, 9)]);
        let names = rows.iter().map(|row| match row.open_count {
            0 => row.name.clone(),
            _ => format!("{} (open)", row.name),
        });
        columns.push(Column::new("zone", Kind::Name, 0, names));
        columns.push(Column::new("place", Kind::Place, 4, rows.iter().map(|row| self.place(row))));

        self.screen.heading(&format!("{title} by {}", sort.title()))?;
        self.screen.table(columns)?;
        self.more(hidden)?;
        if rows.iter().any(|row| row.open_count > 0) {
            let legend = "(open): never ended, and counted up to the last known time";
            self.screen.say(Style::Dim, legend)?;
        }
        Ok(())
    }

    fn tree(&mut self, title: &str, tree: &Tree) -> io::Result<()> {
        let (rows, hidden) = self.branches(tree);
        if rows.is_empty() && hidden == 0 {
            return self.no_match(title);
        }
        let nodes = || rows.iter().map(|(node, _)| &tree.nodes[*node]);
        let times = nodes().map(|node| units::time(node.total_ns));
        let mut columns = vec![Column::new("total", Kind::Figure, 0, times)];
        columns.extend(self.shares(nodes().map(|node| node.total_ns).collect()));
        columns.extend([
            Column::new("self", Kind::Figure, 3, nodes().map(|node| units::time(node.self_ns))),
            Column::new("count", Kind::Figure, 4, nodes().map(|node| units::count(node.count))),
            Column::new("name", Kind::Prose, 0, rows.iter().map(|(_, label)| label.clone())),
        ]);
        self.screen.heading(&format!("{title} as a tree"))?;
        self.screen.table(columns)?;
        self.more(hidden)
    }

    /// The largest nodes on the paths through a match, drawn in order, and how many more there are.
    fn branches(&self, tree: &Tree) -> (Vec<(usize, String)>, usize) {
        let nodes = &tree.nodes;
        let label = |node: usize| &tree.labels[nodes[node].label];
        let mut kept: Vec<_> =
            (0..nodes.len()).map(|at| at > 0 && self.matches(label(at))).collect();
        for at in (1..nodes.len()).filter(|_| !self.filter.is_empty()) {
            let is_kept = kept[at];
            nodes[at].children.iter().for_each(|&child| kept[child] |= is_kept);
        }
        for at in (1..nodes.len()).rev() {
            kept[at] |= nodes[at].children.iter().any(|&child| kept[child]);
        }
        let children = |at: usize| nodes.get(at).into_iter().flat_map(|node| &node.children);
        let ranked = |at| {
            children(at)
                .filter(|&&child| kept[child])
                .map(|&child| (nodes[child].total_ns, Reverse(child)))
        };
        let mut candidates: std::collections::BinaryHeap<_> = ranked(0).collect();
        let mut shown = vec![false; nodes.len()];
        for _ in 0..self.options.top {
            let Some((_, Reverse(largest))) = candidates.pop() else { break };
            shown[largest] = true;
            candidates.extend(ranked(largest));
        }

        let (mut rows, mut pending) = (Vec::new(), vec![(0, 0, String::new(), true)]);
        while let Some((at, depth, mut indent, is_last)) = pending.pop() {
            let (branch, below) = match depth {
                0 | 1 => ("", ""),
                _ if depth > DEEPEST_INDENT => ("… ", ""),
                _ if is_last => ("└ ", "  "),
                _ => ("├ ", "│ "),
            };
            rows.extend((at > 0).then(|| (at, format!("{indent}{branch}{}", label(at)))));
            indent.push_str(below);
            let last_first = children(at).rev().filter(|&&child| shown[child]).enumerate();
            pending
                .extend(last_first.map(|(n, &child)| (child, depth + 1, indent.clone(), n == 0)));
        }
        let hidden = kept.iter().filter(|&&is_kept| is_kept).count().saturating_sub(rows.len());
        (rows, hidden)
    }

    fn hot_lines(&mut self) -> io::Result<()> {
        let profile = self.profile;
        let (title, costs) = match profile.main_heat {
            Heat::Samples => ("Hottest lines, from samples", &profile.zones),
            Heat::Zones => ("Hottest blocks, from zones", &profile.zones),
            Heat::Gpu => ("Hottest blocks, from GPU zones", &profile.gpu),
            Heat::Bytes => return Ok(()),
        };
        let code = |file: usize, spot: &Spot| {
            let line = profile.files[file].source.as_ref()?.line(spot.line);
            Some(line.trim().replace('\t', " "))
        };
        let mut rows = profile.hottest(profile.main_heat);
        rows.retain(|&(file, spot)| {
            self.matches(&profile.files[file].path)
                || spot.functions.iter().any(|(function, _)| self.matches(function))
                || spot.centres.iter().any(|&centre| self.keeps(&costs.centres[centre]))
        });
        rows.truncate(self.options.top.div_ceil(2));
        // Without their sources, blocks would only repeat the table of zones.
        let tells_more = |&(file, spot): &(usize, &Spot)| {
            spot.heat == Heat::Samples || code(file, spot).is_some()
        };
        if !rows.iter().any(tells_more) {
            return Ok(());
        }
        let places = rows.iter().map(|&(file, spot)| match &profile.files[file].path {
            path if spot.lines.len() > 1 => format!("{path}:{}-{}", spot.line, spot.lines.end - 1),
            path => format!("{path}:{}", spot.line),
        });
        let texts = rows.iter().map(|&(file, spot)| {
            let function = || spot.functions.first().map(|(function, _)| format!("in {function}"));
            code(file, spot).or_else(function).unwrap_or_default()
        });
        let times = rows.iter().map(|(_, spot)| units::time(spot.amount));
        let mut columns = vec![Column::new("self", Kind::Figure, 0, times)];
        columns.extend(self.shares(rows.iter().map(|(_, spot)| spot.amount).collect()));
        columns.push(Column::new("place", Kind::Place, 0, places));
        columns.push(Column::new("source", Kind::Prose, 3, texts));
        self.screen.heading(title)?;
        self.screen.table(columns)
    }

    /// Each time as a share of the run, and as a bar beside the longest.
    fn shares(&self, times: Vec<u64>) -> [Column; 2] {
        let longest = times.iter().copied().max().unwrap_or(0).max(1);
        let percents = times.iter().map(|&ns| units::percent(self.profile.share(ns)));
        let bars = times.iter().map(|&ns| {
            let eighths = (ns as f64 / longest as f64 * (8 * BAR_WIDTH) as f64).round() as usize;
            "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
        });
        [Column::new("share", Kind::Figure, 2, percents), Column::new("", Kind::Bar, 7, bars)]
    }

    fn place(&self, centre: &Centre) -> String {
        match centre.file_index.map_or(&centre.file, |file| &self.profile.files[file].path) {
            path if centre.line == 0 => path.clone(),
            path => format!("{path}:{}", centre.line),
        }
    }

    fn more(&mut self, hidden: usize) -> io::Result<()> {
        if hidden == 0 {
            return Ok(());
        }
        self.screen.say(Style::Dim, &format!("and {} more", units::count(hidden as u64)))
    }

    fn no_match(&mut self, title: &str) -> io::Result<()> {
        let filter = self.options.filter.as_deref().unwrap_or_default();
        self.screen.heading(&format!("{title}: none match `{filter}`"))
    }

    fn keeps(&self, centre: &Centre) -> bool {
        [&centre.name, &centre.function, &self.place(centre)].iter().any(|text| self.matches(text))
    }

    fn matches(&self, text: &str) -> bool {
        self.filter.is_empty() || text.to_lowercase().contains(&self.filter)
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", units::count(count), if count == 1 { "" } else { "s" })
}

/// Shows text with the characters that steer a terminal written as escapes.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            if is_control_or_bidi(c) {
                write!(f, "{}", c.escape_default())
            } else {
                f.write_char(c)
            }
        })
    }
}

/// Control characters, and those that break lines or reorder text.
pub(crate) fn is_control_or_bidi(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
