//! Attributes samples and allocations to the user's own lines, and builds the tree of sampled functions.
//!
//! A stack's innermost function is often a library's, which the user cannot change. So its cost goes to the
//! innermost line of the user's code, under the name of the function in which it arose.

use rustc_hash::FxHashMap;
use tracy_trace::conventions::UNKNOWN;
use tracy_trace::records::FrameFunction;
use tracy_trace::{Names, StackId, StringId};

use super::allocators::Role;
use super::call_tree::CallTree;
use super::calls::{Call, Labels, innermost_user_call};
use super::files::{Files, Owner};
use super::functions::{Functions, Lookup};
use super::heat::Lines;
use super::owners::Owners;
use super::stacks::Stacks;
use crate::model::{Blocks, CallSite, FileLine, Function, Heat, Rest, Tree};

/// Stands in for a stack that the trace does not describe.
const UNDESCRIBED: FrameFunction =
    FrameFunction { name: StringId(0), file: StringId(0), line: 0, symbol: 0 };

pub struct Attribution {
    pub sample_count: u64,
    /// Those with none of the user's code in their stack.
    pub lineless: Rest,
    pub tree: Tree,
    pub functions: Vec<Function>,
    pub function_tree: Tree,
    /// Of the allocations that have a call stack.
    pub allocation_tree: CallTree,
    pub lines: Lines,
    /// The user's line that asked for the memory, for each stack that has one.
    pub allocating_lines: FxHashMap<StackId, FileLine>,
    /// The user's line that gets the samples, for each stack that has one.
    pub sampled_lines: FxHashMap<StackId, FileLine>,
}

/// A stack without the allocator's own calls, and the depth there of the user's call that asked it for memory.
fn allocating_calls<'a, 'b>(calls: &'a [Call<'b>]) -> (&'a [Call<'b>], Option<usize>) {
    let is_entry = |&depth: &usize| match calls[depth].role {
        Role::None => false,
        Role::Shim | Role::Entry | Role::CFunction => true,
        Role::ContainerAllocator => calls.get(depth + 1).is_some_and(|caller| {
            caller.role == Role::ContainerAllocator && caller.owner == Owner::ThirdParty
        }),
    };
    let outside = (0..calls.len()).rfind(is_entry).map_or(0, |depth| depth + 1);
    match innermost_user_call(&calls[outside..]) {
        // What the line called stays, as that tells its allocations apart.
        Some(depth) => {
            (&calls[(outside + depth).saturating_sub(1)..], Some((outside + depth).min(1)))
        }
        None => (&calls[outside.min(calls.len() - 1)..], None),
    }
}

pub struct Attributor<'a> {
    stacks: &'a Stacks,
    names: &'a Names,
    owners: Owners,
    labels: Labels,
    /// Positions in the files, by their paths.
    file_positions: FxHashMap<StringId, usize>,
}

impl<'a> Attributor<'a> {
    pub fn new(stacks: &'a Stacks, names: &'a Names, owners: Owners) -> Self {
        Self {
            stacks,
            names,
            owners,
            labels: Labels::default(),
            file_positions: FxHashMap::default(),
        }
    }

    /// Each sample counts as `period_ns`.
    pub fn attribute(mut self, files: &mut Files, period_ns: u64) -> Attribution {
        let mut lines = Lines::default();
        let mut allocating_lines = FxHashMap::default();
        let mut sampled_lines = FxHashMap::default();
        let mut functions = Functions::default();
        let mut tree = CallTree::default();
        let mut allocation_tree = CallTree::default();
        let mut sample_count = 0;
        let mut lineless = Rest::default();
        for (id, usage) in self.stacks.usages() {
            let mut calls = self.calls_in(id);
            if calls.is_empty() {
                calls.push(self.undescribed_call());
            }
            let samples = usage.samples.max(0) as u64;
            let sampled_ns = samples.saturating_mul(period_ns);
            if usage.has_allocations {
                let Blocks { count, bytes } = usage.allocated;
                let (calls, depth) = allocating_calls(&calls);
                if let Some(depth) = depth {
                    let place = self.place_of(&calls[depth], files);
                    allocating_lines.insert(id, place);
                    if bytes > 0 {
                        lines.add(Heat::Bytes, place, self.name_of(&calls[0]), bytes);
                    }
                }
                let path = self.tree_path(calls, &mut allocation_tree, files);
                allocation_tree.add(path, count, bytes);
            }
            if samples > 0 {
                if let Some(depth) = innermost_user_call(&calls) {
                    let place = self.place_of(&calls[depth], files);
                    lines.add(Heat::Samples, place, self.name_of(&calls[0]), sampled_ns);
                    sampled_lines.insert(id, place);
                    let is_users = |&outer: &usize| calls[outer].owner != Owner::ThirdParty;
                    if let Some(outer) = (depth + 1..calls.len()).find(is_users) {
                        let site = self.place_of(&calls[outer], files);
                        lines.add_caller(place, site, self.name_of(&calls[outer]), sampled_ns);
                    }
                } else {
                    lineless.count += samples;
                    lineless.amount = lineless.amount.saturating_add(sampled_ns);
                }
                let path = self.tree_path(&calls, &mut tree, files);
                tree.add(path, samples, sampled_ns);
                let Self { ref labels, names, stacks, .. } = self;
                functions.add(&calls, samples, sampled_ns, Lookup { labels, names, stacks, files });
                sample_count += samples;
            }
        }
        let (functions, function_tree) = functions.finish(self.names, files);
        Attribution {
            sample_count,
            lineless,
            tree: tree.finish(),
            functions,
            function_tree,
            allocation_tree,
            lines,
            allocating_lines,
            sampled_lines,
        }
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
                calls.push(Call { function, label, owner, role, is_inlined });
            }
        }
        calls
    }

    fn name_of(&self, call: &Call) -> &str {
        &self.labels.texts[call.label]
    }

    fn place_of(&mut self, call: &Call, files: &mut Files) -> FileLine {
        let path = call.function.file;
        let file = *(self.file_positions.entry(path))
            .or_insert_with(|| files.position(&self.names.text(path).unwrap_or_default()));
        FileLine { file, line: call.function.line }
    }

    /// Where a function of the user's begins, or for an inlined one, the line of this call.
    fn start_of(&mut self, call: &Call, files: &mut Files) -> Option<FileLine> {
        (call.owner != Owner::ThirdParty).then(|| {
            let first =
                self.stacks.first_line(call.function).filter(|&line| line > 0 && !call.is_inlined);
            let place = self.place_of(call, files);
            FileLine { line: first.unwrap_or(place.line), ..place }
        })
    }

    fn undescribed_call(&mut self) -> Call<'a> {
        Call {
            function: &UNDESCRIBED,
            label: self.labels.of(UNDESCRIBED.name, self.names),
            owner: Owner::ThirdParty,
            role: Role::None,
            is_inlined: false,
        }
    }

    /// The labels of a stack's functions, outermost first.
    fn tree_path(&mut self, calls: &[Call], tree: &mut CallTree, files: &mut Files) -> Vec<usize> {
        // What comes before the user's code is the runtime's start-up, the same in every stack.
        let outermost = calls.iter().rposition(|call| call.owner != Owner::ThirdParty);
        let calls = outermost.map_or(calls, |depth| &calls[..=depth]);
        let mut path = Vec::new();
        for call in calls.iter().rev() {
            let place = self.start_of(call, files);
            let label = tree.function(call.label, self.name_of(call), place);
            if path.last() != Some(&label) || self.name_of(call) != UNKNOWN {
                path.push(label);
            }
        }
        path
    }
}
