//! The sentences that every format of a comparison shares.

use tracy_trace::conventions::without_cargo_hash;

use super::change::{Call, Verdict};
use super::comparison::Comparison;
use super::member::Member;
use super::rules::{CONFIDENCE, Per};
use crate::html::brief;
use crate::units::{counted, in_percent};

impl Comparison {
    pub(super) fn title(&self, quote: fn(&str) -> String) -> String {
        let [base, new] = [0, 1].map(|side| {
            let name = match &self.members[..] {
                [only] if !self.has_revisions => {
                    without_cargo_hash(&only.programs[side]).unwrap_or(&only.programs[side])
                }
                _ => &self.names[side],
            };
            let runs =
                (!self.members.is_empty()).then(|| format!(" ({})", self.describe_runs(side)));
            quote(&brief(name)) + &runs.unwrap_or_default()
        });
        format!("From {base} to {new}")
    }

    /// `10 runs`, or `5 to 20 runs each`.
    pub(super) fn describe_runs(&self, side: usize) -> String {
        let counts = self.members.iter().map(|member| member.runs[side] as u64);
        let most = counts.clone().max().unwrap_or(0);
        let fewest =
            counts.min().filter(|&fewest| fewest < most).map(|fewest| format!("{fewest} to "));
        let each = if self.is_suite() { " each" } else { "" };
        format!("{}{}{each}", fewest.unwrap_or_default(), counted(most, "run"))
    }

    fn noun(&self) -> &'static str {
        let has = |noun: &&str| self.members.iter().any(|member| member.measure.noun() == *noun);
        ["zone", "benchmark", "function"].into_iter().find(has).unwrap_or("zone")
    }

    pub(super) fn conclusion(&self) -> String {
        let noun = self.noun();
        let rows = || self.members.iter().flat_map(|member| &member.zones);
        let count = |verdict| rows().filter(|zone| zone.verdict == verdict).count() as u64;
        if !self.is_judged() {
            let lack = if rows().next().is_none() {
                "can be compared"
            } else {
                "on both sides is large enough"
            };
            return format!("No {noun} {lack}, so nothing was judged.");
        }
        let Some(limit) = self.rules.fail_above.map(in_percent) else {
            let [slower, faster] = [Verdict::Slower, Verdict::Faster].map(count);
            let all = counted(rows().count() as u64, noun);
            return format!("Of {all}, {slower} got slower and {faster} faster.");
        };
        let with =
            |verdict| self.members.iter().flat_map(move |member| member.with_verdict(verdict));
        let failed = match (count(Verdict::Regression), with(Verdict::Regression).next()) {
            (0, None) => {
                let undecided = self.members.iter().filter_map(|member| self.undecided(member));
                let caveat = match with(Verdict::Unsure).chain(undecided).count() {
                    0 => String::new(),
                    unsure => format!(", but {unsure} may be"),
                };
                return format!(
                    "Passed: no {noun} is shown to be more than {limit}% slower{caveat}."
                );
            }
            (0, Some(sum)) if sum.places[1].file.is_empty() && sum.call_ns.is_none() => {
                sum.places[1].name.clone()
            }
            (0, Some(_)) => "a zone's whole calls".into(),
            (zones, _) => counted(zones, noun),
        };
        format!("Failed: {failed} got more than {limit}% slower.")
    }

    pub(super) fn method(&self) -> String {
        let mut sentences = Vec::new();
        for sentence in self.members.iter().flat_map(|member| self.method_of(member)) {
            if !sentences.contains(&sentence) {
                sentences.push(sentence);
            }
        }
        sentences.join(" ")
    }

    fn method_of(&self, member: &Member) -> Vec<String> {
        let measure = member.measure;
        let share = in_percent(self.rules.min_share);
        let mut sentences = Vec::new();
        if !self.is_suite() {
            sentences.push(format!("Times are {}.", measure.describe()));
        }
        if measure.is_running_time {
            sentences.push(
                "Running time is self time without the waits for a CPU, as the machine was busy."
                    .into(),
            );
        }
        let noun = measure.noun();
        if measure.per == Per::Call {
            sentences
                .push("In the row for all together, each weighs as much as in the base.".into());
        }
        sentences.push(if measure.is_of_zones() {
            format!("{}s under {share}% of all {noun}s' time are too small to judge.", measure.capital_noun())
        } else {
            format!(
                "A function's time holds that of the libraries it calls. Those under {share}% of all, or with few \
                 samples, are too small to judge."
            )
        });
        sentences.push(match member.together.interval {
            Some(_) if member.runs == [1, 1] => {
                "The intervals of single runs hold the sampling error alone; for the machine's noise too, record with `--repeat 10`.".into()
            }
            Some(_) => format!(
                "A change counts when its whole interval is beyond zero, or beyond the limit. The intervals hold together with {}% confidence.",
                in_percent(CONFIDENCE)
            ),
            None => format!(
                "Single runs cannot measure noise: a change counts when it is {share}% of all zones' time and the median call bears it out. For intervals, record with `--repeat 10`."
            ),
        });
        for call in Call::ALL {
            if member.zones.iter().chain([&member.together]).any(|zone| zone.is_decided_by(call)) {
                sentences.push(format!(
                    "{} Judged by each run's {} call, which shows the change more clearly than the sums.",
                    call.mark(),
                    call.name()
                ));
            }
        }
        sentences
    }
}
