//! A comparison as a comment on a pull request: the verdict and the regressions, with the rest folded.

use std::io::{self, Write};

use tracy_trace::Warning;

use super::change::Verdict;
use super::comparison::Comparison;
use super::tables::{Field, Places, Table, Tables, more_members};
use crate::Escaped;
use crate::model::shortened;
use crate::units::counted;

/// GitHub refuses a comment of more than 65,536 characters. This leaves room for a workflow's own words.
const MAX_BYTES: usize = 60_000;
/// No limit on rows is needed above this, as they could not fit.
const MAX_ROWS: usize = 1024;
const MAX_OPEN_WARNINGS: usize = 5;
/// These qualify the verdict, so they are not folded away.
const OPEN_WARNINGS: [&str; 9] = [
    "nothing-in-common",
    "no-zones",
    "fewer-slower-calls",
    "more-calls",
    "not-judged",
    "unpaired",
    "mixed-programs",
    "unsure",
    "undecided",
];

/// Of each list.
#[derive(Clone, Copy)]
struct MaxRows {
    regressions: usize,
    folded: usize,
}

impl Comparison {
    /// Writes Markdown with GitHub's tables, each of at most `top` zones besides the regressions. Unless `top` is
    /// `usize::MAX`, the lists are cut further until it fits a comment.
    pub fn write_markdown(&self, top: usize, out: &mut dyn Write) -> io::Result<()> {
        let mut warnings = self.warnings();
        warnings.sort_by_key(|warning| {
            OPEN_WARNINGS.iter().position(|code| *code == warning.code).unwrap_or(usize::MAX)
        });
        if top == usize::MAX {
            return out.write_all(
                self.markdown(&warnings, MaxRows { regressions: top, folded: top }).as_bytes(),
            );
        }
        let mut max = MaxRows { regressions: MAX_ROWS, folded: top.min(MAX_ROWS) };
        loop {
            let text = self.markdown(&warnings, max);
            if text.len() <= MAX_BYTES || max.regressions == 1 {
                return out.write_all(text.as_bytes());
            } else if max.folded > 0 {
                max.folded /= 2;
            } else {
                max.regressions /= 2;
            }
        }
    }

    fn markdown(&self, warnings: &[Warning], max: MaxRows) -> String {
        let tables = |member| Tables { comparison: self, member, places: Places::FromProject };
        let mut parts = vec![format!("### {}", self.conclusion()), self.title(code_span) + "."];
        let failed: Vec<_> =
            self.members.iter().filter(|member| member.has(Verdict::Regression)).collect();
        let (shown, hidden) = failed.split_at(max.regressions.min(failed.len()));
        parts
            .extend(shown.iter().map(|member| table(&tables(member).regressions(max.regressions))));
        parts
            .extend((!hidden.is_empty()).then(|| more_members(hidden.len()) + " with regressions"));

        let is_open = |warning: &&Warning| OPEN_WARNINGS.contains(&&*warning.code);
        let (open, folded) =
            warnings.split_at(warnings.iter().take(MAX_OPEN_WARNINGS).take_while(is_open).count());
        parts.extend(open.iter().map(quote));

        let and_warnings = if folded.is_empty() { "" } else { ", other warnings" };
        parts.push(format!("<details><summary>All figures{and_warnings} and the method</summary>"));
        let (shown, hidden) = self.members.split_at(max.folded.max(1).min(self.members.len()));
        parts.extend(
            shown.iter().flat_map(|member| tables(member).all(max.folded)).map(|one| table(&one)),
        );
        parts.extend((!hidden.is_empty()).then(|| more_members(hidden.len())));
        let (shown, hidden) = folded.split_at(max.folded.max(MAX_OPEN_WARNINGS).min(folded.len()));
        parts.extend(shown.iter().map(quote));
        parts.extend(
            (!hidden.is_empty())
                .then(|| format!("and {}", counted(hidden.len() as u64, "more warning"))),
        );
        parts.extend([self.method(), "</details>\n".into()]);
        parts.join("\n\n")
    }
}

fn quote(warning: &Warning) -> String {
    format!("> Warning: {}", code_span(&shortened(warning.message.clone())))
}

fn table(table: &Table) -> String {
    let member = table.member.as_deref().map(|name| code_span(name) + ": ");
    let mut text = format!("#### {}{}", member.unwrap_or_default(), table.title);
    if !table.rows.is_empty() {
        let titles: Vec<_> = table.fields.iter().map(|field| field.title()).collect();
        let rule: String = table
            .fields
            .iter()
            .map(|field| if field.is_number() { "--:|" } else { "---|" })
            .collect();
        text += &format!("\n\n| {} |\n|{rule}", titles.join(" | "));
    }
    for row in &table.rows {
        let cells = row.iter().zip(&table.fields).map(|(cell, field)| match field {
            Field::Name(_) | Field::Place | Field::Cause => code_span(cell).replace('|', "\\|"),
            _ => cell.clone(),
        });
        text += &format!("\n| {} |", cells.collect::<Vec<_>>().join(" | "));
    }
    table.rest.iter().fold(text, |text, rest| format!("{text}\n\n{rest}"))
}

/// Inside a code span, nothing becomes a link, a mention or markup.
fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let gap = if longest > 0 { " " } else { "" };
    if text.is_empty() {
        String::new()
    } else {
        format!("{fence}{gap}{}{gap}{fence}", Escaped(text))
    }
}
