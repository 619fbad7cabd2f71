//! Attributes samples and allocations to the user's own lines, and builds the tree of sampled functions.
//!
//! A stack's innermost function is often a library's, which the user cannot change. So its cost goes to the
//! innermost line of the user's code, under the name of the function in which it arose.

use rustc_hash::FxHashMap;
use tracy_trace::records::FrameFunction;
use tracy_trace::{Names, StackId, StringId, demangle};

use super::allocators::{self, Role};
use super::files::{Files, Owner};
use super::heat::Lines;
use super::owners::Owners;
use super::stacks::Stacks;
use super::tree::{MAX_DEPTH, ROOT, Step, TreeBuilder};
use crate::model::{CallSite, FileLine, Heat, Rest, Tree};

const UNKNOWN: &str = "[unknown]";

pub struct Attribution {
    pub sample_count: u64,
    /// Those with none of the user's code in their stack.
    pub lineless: Rest,
    pub tree: Tree,
    pub lines: Lines,
    /// The user's line in each stack that has one.
    pub places: FxHashMap<StackId, FileLine>,
}

/// One function of a stack.
struct Call<'a> {
    function: &'a FrameFunction,
    /// A position in `Labels::texts`.
    label: usize,
    owner: Owner,
    role: Role,
}

/// The depth of the innermost call in the user's code, or else in code that may be the user's.
fn innermost_user_call(calls: &[Call]) -> Option<usize> {
    let innermost = |owner| calls.iter().position(|call| call.owner == owner);
    innermost(Owner::User).or_else(|| innermost(Owner::Unknown))
}

/// The depth of the user's call that asked the allocator for memory.
fn allocating_call(calls: &[Call]) -> Option<usize> {
    let is_entry = |&depth: &usize| match calls[depth].role {
        Role::None => false,
        Role::Shim | Role::Entry | Role::CFunction => true,
        Role::ContainerAllocator => calls.get(depth + 1).is_some_and(|caller| {
            caller.role == Role::ContainerAllocator && caller.owner == Owner::ThirdParty
        }),
    };
    let outside = (0..calls.len()).rfind(is_entry).map_or(0, |depth| depth + 1);
    innermost_user_call(&calls[outside..]).map(|depth| outside + depth)
}

pub struct Attributor<'a> {
    stacks: &'a Stacks,
    names: &'a Names,
    owners: Owners,
    labels: Labels,
    tree: TreeBuilder,
}

impl<'a> Attributor<'a> {
    pub fn new(stacks: &'a Stacks, names: &'a Names, owners: Owners) -> Self {
        Self { stacks, names, owners, labels: Labels::default(), tree: TreeBuilder::default() }
    }

    /// Each sample counts as `period_ns`.
    pub fn attribute(mut self, files: &mut Files, period_ns: u64) -> Attribution {
        let mut lines = Lines::default();
        let mut places = FxHashMap::default();
        let mut sample_count = 0;
        let mut lineless = Rest::default();
        for (id, usage) in self.stacks.usages() {
            let calls = self.calls_in(id);
            let name = |depth: usize| &self.labels.texts[calls[depth].label];
            let samples = usage.samples.max(0) as u64;
            let sampled_ns = samples.saturating_mul(period_ns);
            if usage.bytes > 0
                && let Some(depth) = allocating_call(&calls)
            {
                let place = self.place_of(&calls[depth], files);
                places.insert(id, place);
                // The innermost frames are always the allocator's, so it goes by what the line called.
                lines.add(Heat::Bytes, place, name(depth.saturating_sub(1)), usage.bytes);
            }
            if samples > 0 {
                if let Some(depth) = innermost_user_call(&calls) {
                    let place = self.place_of(&calls[depth], files);
                    lines.add(Heat::Samples, place, name(0), sampled_ns);
                } else {
                    lineless.count += samples;
                    lineless.amount = lineless.amount.saturating_add(sampled_ns);
                }
                self.add_to_tree(&calls, samples, sampled_ns);
                sample_count += samples;
            }
        }
        let tree = self.tree.finish(self.labels.texts, Some);
        Attribution { sample_count, lineless, tree, lines, places }
    }

    /// A stack's calls, innermost first, and the innermost of the user's.
    pub fn describe(&mut self, stack: StackId, files: &Files) -> (Vec<CallSite>, Option<CallSite>) {
        let calls = self.calls_in(stack);
        let site = |call: &Call| CallSite {
            function: self.labels.texts[call.label].clone(),
            file: files.shown_path(&self.names.text(call.function.file).unwrap_or_default()),
            line: call.function.line,
        };
        let place = innermost_user_call(&calls).map(|depth| site(&calls[depth]));
        (calls.iter().map(site).collect(), place)
    }

    /// Every function in a stack, innermost first, with the inlined ones.
    fn calls_in(&mut self, stack: StackId) -> Vec<Call<'a>> {
        let mut calls = Vec::new();
        for frame in self.stacks.frames_of(stack) {
            for (depth, function) in frame.functions.iter().enumerate() {
                let label = self.labels.of(function.name, self.names);
                let is_inlined = depth + 1 < frame.functions.len();
                let role = match self.labels.roles[label] {
                    Role::CFunction if is_inlined => Role::None,
                    role => role,
                };
                let owner = match role {
                    Role::Shim => Owner::ThirdParty,
                    _ => self.owners.of(frame, function),
                };
                calls.push(Call { function, label, owner, role });
            }
        }
        calls
    }

    fn place_of(&self, call: &Call, files: &mut Files) -> FileLine {
        let path = self.names.text(call.function.file).unwrap_or_default();
        FileLine { file: files.position(&path), line: call.function.line }
    }

    fn add_to_tree(&mut self, calls: &[Call], samples: u64, sampled_ns: u64) {
        if self.tree.is_full() {
            self.tree.shrink(ROOT);
        }
        let mut step = Step::to(ROOT);
        for label in self.tree_path(calls) {
            step = self.tree.step(step.inner_parent, label);
            self.tree.add(step.node, samples, 0);
        }
        self.tree.add(step.node, 0, sampled_ns);
    }

    /// The labels of a stack's functions, outermost first. Never empty.
    fn tree_path(&mut self, calls: &[Call]) -> Vec<usize> {
        // What comes before the user's code is the runtime's start-up, the same in every stack.
        let outermost = calls.iter().rposition(|call| call.owner != Owner::ThirdParty);
        let calls = outermost.map_or(calls, |depth| &calls[..=depth]);
        let mut path: Vec<usize> = calls.iter().rev().map(|call| call.label).collect();
        path.dedup_by(|one, other| one == other && self.labels.texts[*one] == UNKNOWN);
        if path.len() > MAX_DEPTH {
            // Down there, only the function that was running has a place.
            path.drain(MAX_DEPTH..path.len() - 1);
        }
        if path.is_empty() {
            path.push(self.labels.of(StringId(0), self.names));
        }
        path
    }
}

/// Function names, each demangled once.
#[derive(Default)]
struct Labels {
    texts: Vec<String>,
    /// One for each text.
    roles: Vec<Role>,
    by_id: FxHashMap<StringId, usize>,
    by_text: FxHashMap<String, usize>,
}

impl Labels {
    fn of(&mut self, id: StringId, names: &Names) -> usize {
        *self.by_id.entry(id).or_insert_with(|| {
            // Without debug information, a client gives the nearest symbol and an offset.
            let text = names.text(id).unwrap_or(UNKNOWN.into());
            let symbol = text
                .rsplit_once(" + ")
                .filter(|(_, offset)| offset.parse::<u64>().is_ok())
                .map_or(&*text, |(symbol, _)| symbol);
            *self.by_text.entry(demangle(symbol).into()).or_insert_with_key(|text| {
                self.texts.push(text.clone());
                self.roles.push(allocators::role(text));
                self.texts.len() - 1
            })
        })
    }
}
