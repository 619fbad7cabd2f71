//! Attributes samples and allocations to the user's own lines, and builds the tree of sampled functions.
//!
//! A stack's innermost function is often a library's, which the user cannot change. So its cost goes to the
//! innermost line of the user's code, under the name of the function in which it arose.

use rustc_hash::FxHashMap;
use tracy_trace::records::{FrameFunction, StackFrame};
use tracy_trace::{Names, StackId, StringId};

use super::files::{Files, Owner};
use super::heat::Lines;
use super::stacks::Stacks;
use super::tree::TreeBuilder;
use crate::demangle::demangle;
use crate::model::{FileLine, Heat, Tree};

const UNKNOWN: &str = "[unknown]";
/// The C library's debug information has relative paths, which look like the user's.
const SYSTEM_IMAGES: [&str; 6] =
    ["/lib/", "/lib64/", "/usr/lib", "/System/", "/nix/store/", "<kernel>"];

pub struct Attribution {
    pub sample_count: u64,
    pub tree: Tree,
    pub lines: Lines,
    /// The user's line in each stack that has one.
    pub places: FxHashMap<StackId, FileLine>,
}

/// Each sample counts as `period_ns`.
pub fn attribute(stacks: &Stacks, names: &Names, files: &mut Files, period_ns: u64) -> Attribution {
    let mut builder = AttributionBuilder {
        names,
        files,
        owners: FxHashMap::default(),
        labels: Labels::default(),
        tree: TreeBuilder::default(),
        lines: Lines::default(),
    };
    let mut places = FxHashMap::default();
    let mut sample_count = 0;
    for (id, usage) in stacks.usages() {
        let calls = builder.calls_in(stacks.frames_of(usage));
        let samples = usage.samples.max(0) as u64;
        let sampled_ns = samples.saturating_mul(period_ns);
        if let Some(depth) = innermost_user_call(&calls) {
            let place = builder.place_of(&calls[depth]);
            places.insert(id, place);
            builder.add_to_line(Heat::Samples, place, &calls[0], sampled_ns);
            // An allocation's innermost frames are always the allocator's, so it goes by what the line called.
            builder.add_to_line(Heat::Bytes, place, &calls[depth.saturating_sub(1)], usage.bytes);
        }
        if samples > 0 {
            builder.add_to_tree(&calls, samples, sampled_ns);
            sample_count += samples;
        }
    }
    let tree = builder.tree.finish(builder.labels.texts, Some);
    Attribution { sample_count, tree, lines: builder.lines, places }
}

/// One function of a stack.
struct Call<'a> {
    function: &'a FrameFunction,
    owner: Owner,
}

/// The depth of the innermost call in the user's code, or else in code that may be the user's.
fn innermost_user_call(calls: &[Call]) -> Option<usize> {
    let innermost = |owner| calls.iter().position(|call| call.owner == owner);
    innermost(Owner::User).or_else(|| innermost(Owner::Unknown))
}

struct AttributionBuilder<'a> {
    names: &'a Names,
    files: &'a mut Files,
    /// By image and file.
    owners: FxHashMap<(StringId, StringId), Owner>,
    labels: Labels,
    tree: TreeBuilder,
    lines: Lines,
}

impl AttributionBuilder<'_> {
    /// Every function in `frames`, innermost first, with the inlined ones.
    fn calls_in<'f>(&mut self, frames: impl Iterator<Item = &'f StackFrame>) -> Vec<Call<'f>> {
        let mut calls = Vec::new();
        for frame in frames {
            for function in &frame.functions {
                let owner = self.owner_of(frame.image, function.file);
                let owner = if function.line == 0 { Owner::ThirdParty } else { owner };
                calls.push(Call { function, owner });
            }
        }
        calls
    }

    fn owner_of(&mut self, image: StringId, file: StringId) -> Owner {
        *self.owners.entry((image, file)).or_insert_with(|| {
            let image = self.names.text(image).unwrap_or_default();
            if SYSTEM_IMAGES.iter().any(|prefix| image.starts_with(prefix)) {
                return Owner::ThirdParty;
            }
            self.files.owner(&self.names.text(file).unwrap_or_default())
        })
    }

    fn place_of(&mut self, call: &Call) -> FileLine {
        let path = self.names.text(call.function.file).unwrap_or_default();
        FileLine { file: self.files.position(&path), line: call.function.line }
    }

    fn add_to_line(&mut self, heat: Heat, place: FileLine, origin: &Call, amount: u64) {
        if amount > 0 {
            let label = self.labels.of(origin.function.name, self.names);
            self.lines.add(heat, place, &self.labels.texts[label], amount);
        }
    }

    fn add_to_tree(&mut self, calls: &[Call], samples: u64, sampled_ns: u64) {
        let mut node = 0;
        for label in self.tree_path(calls) {
            node = self.tree.child(node, label);
            self.tree.add(node, samples, sampled_ns);
        }
    }

    /// The labels of a stack's functions, outermost first. Never empty.
    fn tree_path(&mut self, calls: &[Call]) -> Vec<usize> {
        // What comes before the user's code is the runtime's start-up, the same in every stack.
        let outermost = calls.iter().rposition(|call| call.owner != Owner::ThirdParty);
        let calls = outermost.map_or(calls, |depth| &calls[..=depth]);
        let mut path: Vec<usize> =
            calls.iter().rev().map(|call| self.labels.of(call.function.name, self.names)).collect();
        path.dedup_by(|one, other| one == other && self.labels.texts[*one] == UNKNOWN);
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
                self.texts.len() - 1
            })
        })
    }
}
