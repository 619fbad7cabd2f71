//! The result of comparing two sets of runs.

use std::cmp::Reverse;

use tracy_trace::Warning;

use super::change::{Change, Verdict};
use super::member::{MIN_DURATION_NS, Member};
use super::rules::{CONFIDENCE, Per, Rules, SIDES};
use super::suite::{self, Pairing};
use crate::Escaped;
use crate::model::{Options, Profile};

/// Two sets of runs, compared program by program.
#[derive(Debug)]
pub struct Comparison {
    pub(super) rules: Rules,
    /// What the user calls the two sides.
    pub(super) names: [String; 2],
    /// Whether those names say more than the programs' do.
    pub(super) has_revisions: bool,
    /// Those with regressions first.
    pub(super) members: Vec<Member>,
    /// About the runs that are in no member.
    unpaired_warnings: Vec<Warning>,
}

impl Comparison {
    /// Each side has runs of one program, or of a suite's executables. The order of the runs does not matter.
    ///
    /// No verdict depends on a cap, so a run with very many paths or names may be needed again. `read_again`
    /// gets its side (0 for the base), its position there, and the options to read it with.
    pub fn new<E>(
        base: &[Profile],
        new: &[Profile],
        rules: &Rules,
        mut read_again: impl FnMut(usize, usize, &Options) -> Result<Profile, E>,
    ) -> Result<Self, E> {
        let sides = [base, new];
        let runs_of = |pairing: &Pairing| {
            [0, 1]
                .map(|side| Vec::from_iter(pairing.runs[side].iter().map(|&run| &sides[side][run])))
        };
        let (mut pairings, mut unpaired_warnings) = suite::pair(sides);
        if pairings.is_empty() {
            let message = "no program is on both sides, so there is nothing in common to compare; give two \
                           recordings of the same program or suite";
            unpaired_warnings.insert(0, Warning::new("nothing-in-common", message));
        }
        // Most suites have executables with nothing to run.
        let has_content = |pairing: &Pairing| {
            runs_of(pairing)
                .concat()
                .iter()
                .any(|run| run.has_zones || run.duration_ns as f64 >= MIN_DURATION_NS)
        };
        if pairings.iter().any(has_content) {
            pairings.retain(has_content);
        }
        let risk = (1.0 - CONFIDENCE) / (rules.looks * pairings.len()).max(1) as f64;
        let mut members = Vec::new();
        for pairing in &pairings {
            let [base, new] = runs_of(pairing);
            let read_again = |side: usize, run: usize, options: &Options| {
                read_again(side, pairing.runs[side][run], options)
            };
            members.push(Member::new(pairing, [&base, &new], rules, risk, read_again)?);
        }
        let order = [
            Verdict::Regression,
            Verdict::Unsure,
            Verdict::Slower,
            Verdict::Faster,
            Verdict::Noise,
        ];
        members.sort_by_cached_key(|member| {
            order.iter().position(|&verdict| member.has(verdict)).unwrap_or(order.len())
        });
        Ok(Self {
            rules: rules.clone(),
            names: SIDES.map(String::from),
            has_revisions: false,
            members,
            unpaired_warnings,
        })
    }

    /// Gives the base and the new side the names under which the page shows them, such as their paths.
    pub fn name_sides(&mut self, names: [String; 2]) {
        self.names = names;
    }

    /// The same for two versions of the source, whose names every format shows.
    pub fn name_revisions(&mut self, names: [String; 2]) {
        self.names = names;
        self.has_revisions = true;
    }

    /// For programs that the caller has not recorded, since only one side has them.
    pub fn add_warnings(&mut self, warnings: Vec<Warning>) {
        self.unpaired_warnings.extend(warnings);
    }

    /// Whether anything is on both sides and large enough for a verdict.
    pub fn is_judged(&self) -> bool {
        self.members.iter().any(Member::is_judged)
    }

    /// Whether it compares the runs with this label. It leaves out the executables of a suite that had nothing to run.
    pub fn has_member(&self, label: &str) -> bool {
        self.members.iter().any(|member| member.label == label)
    }

    /// The suite members, as their runs are labelled, whose verdict more runs could change.
    pub fn open_members(&self) -> impl Iterator<Item = &str> {
        self.members.iter().filter(|member| member.is_open()).map(|member| &*member.label)
    }

    /// A line for each zone that is slower than [`Rules::fail_above`] allows.
    pub fn regressions(&self) -> Vec<String> {
        let lines = self.members.iter().flat_map(|member| {
            member
                .with_verdict(Verdict::Regression)
                .map(|zone| self.within(member, member.describe(zone)))
        });
        lines.collect()
    }

    /// What makes the result less reliable.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.unpaired_warnings.clone();
        for member in &self.members {
            // Another warning explains those that are unsure for the other measure.
            let is_over = |zone: &&Change| {
                let change = zone.by_call.map_or(zone.change, |(_, estimate)| estimate.change);
                self.rules.fail_above.is_some_and(|limit| change > limit)
            };
            let unsure = member.with_verdict(Verdict::Unsure).filter(is_over);
            let unsure = unsure.map(|zone| {
                let advice = if member.is_whole(zone)
                    && member.measure.per == Per::Run
                    && !member.measure.is_paired
                {
                    "a busier machine could explain that; `--against` can tell"
                } else {
                    "noise could explain that; record more runs"
                };
                Warning::new(
                    "unsure",
                    format!("{} is over the limit, but {advice}", member.describe(zone)),
                )
            });
            let undecided = self.undecided(member).map(|zone| {
                let advice =
                    "varies too much to rule out that it is over the limit; record more runs";
                Warning::new("undecided", format!("{} {advice}", member.describe(zone)))
            });
            let unsure = unsure.chain(undecided);
            for warning in member.warnings.iter().cloned().chain(unsure) {
                warnings.push(Warning::new(&warning.code, self.within(member, warning.message)));
            }
        }
        warnings
    }

    /// Where runs were added up to a bound, the largest row that is still open, unless a verdict already says more.
    pub(super) fn undecided<'a>(&self, member: &'a Member) -> Option<&'a Change> {
        let is_silent = !member.has(Verdict::Regression) && !member.has(Verdict::Unsure);
        let open = member.rows().filter(|zone| zone.is_open && is_silent && self.rules.looks > 1);
        open.min_by_key(|zone| (zone.places[1].file.is_empty(), Reverse(zone.ns[0] as u64)))
    }

    pub(super) fn is_suite(&self) -> bool {
        self.members.len() > 1
    }

    fn within(&self, member: &Member, text: String) -> String {
        if self.is_suite() { format!("{}: {text}", Escaped(&member.name)) } else { text }
    }
}
