//! The sampled functions of both sides, as rows.
//!
//! As in a report's hottest lines, a library's time goes to the user's function that called it. A function that only
//! one side has counts towards the nearest caller that both have, so that moving code into a new function, or
//! renaming one, changes no figure.

use rustc_hash::FxHashMap;

use super::matching;
use super::zone::{Rows, ZoneRuns, matched};
use crate::model::{NodeLabel, Place, Profile};

/// How the functions of benchmark harnesses start that repeat their work for a fixed time.
const TIMED_HARNESSES: [&str; 4] =
    ["criterion::", "divan::", "test::bench::", "benchmark::internal::"];

/// Whether it gets the same samples however slow its code is.
pub fn runs_for_fixed_time(run: &Profile) -> bool {
    let mut names = run.functions.iter().map(|function| function.name.trim_start_matches('<'));
    names.any(|name| TIMED_HARNESSES.iter().any(|harness| name.starts_with(harness)))
}

pub fn rows(runs: [&[&Profile]; 2]) -> Rows {
    let mut sides = runs.map(Side::of);
    let positions = matching::pair(&sides[0].functions, &sides[1].functions);
    for &[in_base, in_new] in &positions {
        let is_users = sides[0].is_users[in_base] || sides[1].is_users[in_new];
        sides[0].is_users[in_base] = is_users;
        sides[1].is_users[in_new] = is_users;
    }
    let own_ns = [0, 1].map(|at| {
        let is_matched = matched(sides[at].functions.len(), &positions, at);
        sides[at].add_times(&is_matched)
    });
    let functions = [&sides[0].functions[..], &sides[1].functions];
    let mut rows = Rows::new(functions, [&own_ns[0], &own_ns[1]], &positions);
    rows.pairs.retain(|pair| pair.iter().flat_map(|function| &function.ns).any(|&ns| ns > 0.0));
    rows.unmatched.iter_mut().for_each(|all| all.retain(|function| function.ns > 0.0));
    rows
}

/// The runs of one build.
struct Side<'a> {
    runs: &'a [&'a Profile],
    functions: Vec<ZoneRuns>,
    is_users: Vec<bool>,
    /// For each run, the position in `functions` of each label in its tree.
    by_label: Vec<Vec<usize>>,
}

/// Who is charged with the samples at a node of the tree. All are positions in `Side::functions`.
#[derive(Clone, Copy, Default)]
struct Charged {
    /// If it did not matter which side has a function.
    own: Option<usize>,
    /// Of the functions that both sides have.
    row: Option<usize>,
    /// The row that called that one.
    caller: Option<usize>,
    /// The function inside the row that the samples are in.
    callee: Option<usize>,
}

impl<'a> Side<'a> {
    fn of(runs: &'a [&'a Profile]) -> Self {
        let mut side =
            Self { runs, functions: Vec::new(), is_users: Vec::new(), by_label: Vec::new() };
        // The line is no part of the key: that of an inlined function depends on where the samples fell.
        let mut positions = FxHashMap::default();
        for run in runs {
            let mut by_label = vec![0; run.functions.len()];
            for function in &run.functions {
                let position =
                    *positions.entry((&function.name, &function.file)).or_insert_with(|| {
                        let file = function.file.clone().unwrap_or_default();
                        let place = Place {
                            name: function.name.clone(),
                            file: file.clone(),
                            ..Place::default()
                        };
                        side.functions.push(ZoneRuns::new(place, file, runs.len()));
                        side.is_users.push(false);
                        side.functions.len() - 1
                    });
                let line = &mut side.functions[position].place.line;
                *line = function
                    .line
                    .into_iter()
                    .chain((*line > 0).then_some(*line))
                    .min()
                    .unwrap_or(0);
                side.is_users[position] |= function.file_index.is_some();
                by_label[function.label] = position;
            }
            side.by_label.push(by_label);
        }
        side
    }

    /// Returns the mean of each function's own time.
    fn add_times(&mut self, is_matched: &[bool]) -> Vec<f64> {
        let mut own_ns = vec![0.0; self.functions.len()];
        for (run, profile) in self.runs.iter().enumerate() {
            let nodes = &profile.function_tree.nodes;
            let mut outer = vec![Charged::default(); nodes.len()];
            for (at, node) in nodes.iter().enumerate() {
                let charged = match node.label {
                    NodeLabel::Named(label) => {
                        self.enter(outer[at], self.by_label[run][label as usize], is_matched)
                    }
                    _ => outer[at],
                };
                node.children.iter().for_each(|&child| outer[child] = charged);
                if node.self_ns > 0 {
                    let mean_ns = node.self_ns as f64 / self.runs.len() as f64;
                    charged.own.inspect(|&own| own_ns[own] += mean_ns);
                    self.charge(charged, run, node.self_ns as f64, mean_ns);
                }
            }
        }
        own_ns
    }

    /// A library's function is charged only where none of the user's called it.
    fn enter(&self, outer: Charged, function: usize, is_matched: &[bool]) -> Charged {
        let takes_over = |from: Option<usize>| {
            self.is_users[function] || from.is_none_or(|from| !self.is_users[from])
        };
        let own = if takes_over(outer.own) { Some(function) } else { outer.own };
        if !is_matched[function] || !takes_over(outer.row) {
            let callee = if self.is_users[function] {
                Some(function)
            } else {
                outer.callee.or(Some(function))
            };
            return Charged { own, callee, ..outer };
        }
        let caller = if outer.row == Some(function) { outer.caller } else { outer.row };
        Charged { own, row: Some(function), caller, callee: None }
    }

    fn charge(&mut self, charged: Charged, run: usize, ns: f64, mean_ns: f64) {
        let Some(row) = charged.row else { return };
        let [caller, callee] = [charged.caller, charged.callee]
            .map(|at| at.map(|at| self.functions[at].place.name.clone()));
        let row = &mut self.functions[row];
        row.ns[run] += ns;
        for (name, sums) in [(caller, &mut row.by_caller), (callee, &mut row.by_callee)] {
            if let Some(name) = name {
                *sums.entry(name).or_default() += mean_ns;
            }
        }
    }
}
