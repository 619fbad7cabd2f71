//! Sorts the runs of two sides by the executable or the test that they are of.

use std::collections::{BTreeMap, BTreeSet};

use tracy_trace::Warning;

use super::rules::SIDES;
use crate::model::{MIN_SAMPLES, Profile};

const MAX_NAMES_IN_WARNING: usize = 5;

/// The runs of one program on both sides.
pub struct Pairing {
    pub name: String,
    /// Positions among each side's runs.
    pub runs: [Vec<usize>; 2],
    /// Whether the runs at one position there are those of one turn.
    pub is_paired: bool,
}

/// A test can start other programs, so its name alone does not tell which one a run is of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    member: &'a str,
    program: &'a str,
}

/// What two keys must share to be paired.
type Likeness = fn(Key<'_>) -> Option<[&str; 2]>;
type Groups<'a> = BTreeMap<Key<'a>, Vec<usize>>;

/// The warnings are about the runs that the other side has no match for.
pub fn pair(sides: [&[Profile]; 2]) -> (Vec<Pairing>, Vec<Warning>) {
    let mut groups = sides.map(group);
    let all_keys: BTreeSet<Key> = groups[1].keys().copied().collect();
    let is_one_each = groups.iter().all(|side| side.len() == 1);
    let has_no_members = groups.iter().any(|side| side.keys().all(|key| key.member.is_empty()));
    // What must agree, from the strictest test to the loosest.
    let tests: [(bool, Likeness); 4] = [
        (true, |key| Some([key.member, key.program])),
        (true, |key| (!key.member.is_empty()).then_some([key.member, ""])),
        (has_no_members, |key| Some(["", key.program])),
        (is_one_each, |_| Some(["", ""])),
    ];
    let mut pairings = Vec::new();
    for (_, test) in tests.into_iter().filter(|(applies, _)| *applies) {
        let mut alike = BTreeMap::<_, [Vec<Key>; 2]>::new();
        for (side, groups) in groups.iter().enumerate() {
            for (likeness, key) in groups.keys().filter_map(|&key| Some((test(key)?, key))) {
                alike.entry(likeness).or_default()[side].push(key);
            }
        }
        for keys in alike.into_values().filter(|keys| keys.iter().all(|keys| keys.len() == 1)) {
            let mut runs =
                [0, 1].map(|side| groups[side].remove(&keys[side][0]).unwrap_or_default());
            let is_paired = sort_into_turns(sides, &mut runs);
            pairings.push(Pairing { name: name_of(keys[1][0], &all_keys), runs, is_paired });
        }
    }
    pairings.sort_by(|a, b| a.name.cmp(&b.name));
    let warnings = (0..2).filter_map(|side| left_out(SIDES[side], sides[side], &groups[side]));
    (pairings, warnings.collect())
}

fn group(runs: &[Profile]) -> Groups<'_> {
    let mut groups = Groups::new();
    for (position, run) in runs.iter().enumerate() {
        let key = Key { member: &run.label.member, program: run.program_name() };
        groups.entry(key).or_default().push(position);
    }
    groups
}

fn name_of(key: Key, all: &BTreeSet<Key>) -> String {
    let from_first = all.range(Key { program: "", ..key }..);
    let has_other_program =
        from_first.take_while(|other| other.member == key.member).any(|other| *other != key);
    match key.member {
        "" => key.program.into(),
        member if has_other_program => format!("{member} ({})", key.program),
        member => member.into(),
    }
}

/// Returns whether every run has its own counterpart on the other side.
fn sort_into_turns(sides: [&[Profile]; 2], runs: &mut [Vec<usize>; 2]) -> bool {
    let turn = |side: usize, run: usize| sides[side][run].label.turn.as_deref();
    let [base, new] = [0, 1].map(|side| {
        runs[side].sort_by_key(|&run| turn(side, run));
        Vec::from_iter(runs[side].iter().map(|&run| turn(side, run)))
    });
    base == new && !base.contains(&None) && base.windows(2).all(|pair| pair[0] != pair[1])
}

/// A program that hardly ran has a trace in some runs only, and is no loss.
fn left_out(side: &str, runs: &[Profile], groups: &Groups) -> Option<Warning> {
    let has_content = |&run: &usize| runs[run].has_zones || runs[run].sample_count >= MIN_SAMPLES;
    let keys: BTreeSet<Key> = groups
        .iter()
        .filter(|(_, runs)| runs.iter().any(has_content))
        .map(|(key, _)| *key)
        .collect();
    let code = if keys.first()?.member.is_empty() { "mixed-programs" } else { "unpaired" };
    let names =
        keys.iter().take(MAX_NAMES_IN_WARNING).map(|&key| format!("`{}`", name_of(key, &keys)));
    let mut names = names.collect::<Vec<_>>().join(", ");
    if keys.len() > MAX_NAMES_IN_WARNING {
        names += &format!(" and {} more", keys.len() - MAX_NAMES_IN_WARNING);
    }
    Some(Warning::new(
        code,
        format!("only {side} has recorded anything of {names}, so that is not compared"),
    ))
}
