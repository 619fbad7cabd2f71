//! Sums samples by function, as a list and as a tree.
//!
//! Optimised code is full of inlined helpers, such as `next` or `index`, whose time says nothing until one knows
//! what they were inlined into. So library code that was inlined is part of the function that holds it.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tracy_trace::{Names, StringId};

use super::calls::{Call, Labels, innermost_user_call};
use super::files::{Files, Owner};
use super::paths::is_placeholder;
use super::stacks::Stacks;
use super::tree::TreeBuilder;
use crate::model::{Function, Tree};

/// Rust's runtime calls `main`, and each thread's closure, through this.
const RUST_ENTRY: &str = "__rust_begin_short_backtrace";

#[derive(Default)]
pub struct Functions {
    entries: Vec<Entry>,
    /// By label and file. Short names such as `new` recur, so the file is a part of what a function is.
    by_ids: FxHashMap<(usize, StringId), usize>,
    /// The same, since a file can have several paths.
    by_path: FxHashMap<(usize, Option<String>), usize>,
    /// The self time of a library's function, by the user's function that led to it.
    by_caller: FxHashMap<(usize, usize), u64>,
    stacks_seen: u64,
    tree: TreeBuilder,
}

struct Entry {
    function: Function,
    /// Its file, once it is known to be the user's.
    users_file: Option<StringId>,
    /// The last stack that was added to its total, which must count recursion once.
    last_stack: u64,
}

/// What describes the calls of a stack.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    pub labels: &'a Labels,
    pub names: &'a Names,
    pub stacks: &'a Stacks,
    pub files: &'a Files,
}

impl Functions {
    /// `calls` are innermost first, and at least one.
    pub fn add(&mut self, calls: &[Call], samples: u64, ns: u64, lookup: Lookup) {
        let is_listed = |call: &&Call| !call.is_inlined || call.owner != Owner::ThirdParty;
        let calls: Vec<Call> = calls.iter().filter(is_listed).copied().collect();
        let mut path: Vec<usize> = calls.iter().map(|call| self.position(call, lookup)).collect();
        let Some(&innermost) = path.first() else { return };
        self.stacks_seen += 1;
        for &position in &path {
            let entry = &mut self.entries[position];
            if std::mem::replace(&mut entry.last_stack, self.stacks_seen) != self.stacks_seen {
                entry.function.total_ns = entry.function.total_ns.saturating_add(ns);
            }
        }
        let function = &mut self.entries[innermost].function;
        function.self_ns = function.self_ns.saturating_add(ns);
        if let Some(depth @ 1..) = innermost_user_call(&calls) {
            let sum = self.by_caller.entry((innermost, path[depth])).or_default();
            *sum = sum.saturating_add(ns);
        }
        path.truncate(depth_without_start_up(&calls, lookup.labels));
        path.reverse();
        // Code without symbols goes by its library, so a repeat is no recursion.
        path.dedup_by(|one, other| one == other && self.entries[*one].function.is_unnamed());
        self.tree.add_samples(path, samples, ns);
    }

    fn position(&mut self, call: &Call, lookup: Lookup) -> usize {
        let Lookup { labels, names, stacks, files } = lookup;
        let file = call.function.file;
        let position = *self.by_ids.entry((call.label, file)).or_insert_with(|| {
            let path = names.text(file).filter(|path| !is_placeholder(path));
            let path = path.map(|path| files.shown_path(&path));
            *self.by_path.entry((call.label, path.clone())).or_insert_with(|| {
                let name = labels.texts[call.label].clone();
                let label = self.entries.len();
                let function = Function { name, label, file: path, ..Function::default() };
                self.entries.push(Entry { function, users_file: None, last_stack: 0 });
                self.entries.len() - 1
            })
        });
        let entry = &mut self.entries[position];
        if call.owner != Owner::ThirdParty {
            entry.users_file = Some(file);
        }
        if entry.function.file.is_some() {
            // An inlined function has no first line, so the lowest that was seen stands for it.
            let first = stacks.first_line(call.function).filter(|_| !call.is_inlined);
            let lines = [entry.function.line, first, Some(call.function.line)];
            entry.function.line = lines.into_iter().flatten().filter(|&line| line > 0).min();
        }
        position
    }

    /// The list has the largest self time first.
    pub fn finish(mut self, names: &Names, files: &mut Files) -> (Vec<Function>, Tree) {
        let mut by_caller: Vec<_> = self.by_caller.into_iter().collect();
        by_caller.sort_unstable_by_key(|&(pair, ns)| (Reverse(ns), pair));
        for ((callee, caller), ns) in by_caller {
            if self.entries[callee].function.main_caller.is_none() {
                let name = self.entries[caller].function.name.clone();
                self.entries[callee].function.main_caller = Some((name, ns));
            }
        }
        let place = |Entry { function, users_file, .. }| {
            let path = users_file.and_then(|file| names.text(file));
            Function { file_index: path.map(|path| files.position(&path)), ..function }
        };
        let mut functions: Vec<Function> = self.entries.into_iter().map(place).collect();
        let labels = functions.iter().map(|function| function.name.clone()).collect();
        functions.sort_by(|a, b| {
            (b.self_ns, b.total_ns, &a.name, &a.file)
                .cmp(&(a.self_ns, a.total_ns, &b.name, &b.file))
        });
        (functions, self.tree.finish(labels, Some))
    }
}

/// How many calls are left without the runtime's start-up, which is the same in every stack. Where there are no
/// line tables to say whose code a call is, names tell.
fn depth_without_start_up(calls: &[Call], labels: &Labels) -> usize {
    let name = |call: &Call| labels.texts[call.label].as_str();
    let outermost = (calls.iter().rposition(|call| call.owner != Owner::ThirdParty))
        .or_else(|| calls.iter().rposition(|call| name(call).contains(RUST_ENTRY))?.checked_sub(1))
        .or_else(|| calls.iter().rposition(|call| name(call) == "main"));
    outermost.map_or(calls.len(), |depth| depth + 1)
}
