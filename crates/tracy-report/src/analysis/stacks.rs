//! Charges samples and allocations to the user's own lines, and builds the tree of sampled functions.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::records::{CallStack, FrameFunction, StackFrame};
use tracy_trace::{Names, StackId, StringId};

use super::files::{Files, Owner};
use super::heat::Lines;
use super::tree::TreeBuilder;
use crate::demangle::demangle;
use crate::model::{Heat, Tree};

const UNKNOWN: &str = "[unknown]";
/// The C library's debug information has relative paths, which look like the user's.
const SYSTEM_IMAGES: [&str; 6] =
    ["/lib/", "/lib64/", "/usr/lib", "/System/", "/nix/store/", "<kernel>"];

#[derive(Default)]
pub struct Stacks {
    /// Only the stacks that something is charged to. Their frames come later in the file.
    used: BTreeMap<StackId, Use>,
    stacks_seen: u32,
    frames: FxHashMap<u64, StackFrame>,
}

#[derive(Default)]
struct Use {
    samples: i64,
    bytes: u64,
    frames: Vec<u64>,
}

/// What the stacks come to.
#[derive(Default)]
pub struct Blame {
    pub sample_count: u64,
    pub tree: Tree,
    pub lines: Lines,
    /// The user's file and line in each stack that has one.
    pub places: FxHashMap<StackId, (usize, u32)>,
}

impl Stacks {
    pub fn add_samples(&mut self, stack: StackId, count: i64) {
        self.used.entry(stack).or_default().samples += count;
    }

    pub fn add_bytes(&mut self, stack: StackId, bytes: u64) {
        let used = self.used.entry(stack).or_default();
        used.bytes = used.bytes.saturating_add(bytes);
    }

    pub fn take_stack(&mut self, stack: CallStack) {
        self.stacks_seen = self.stacks_seen.saturating_add(1);
        if let Some(used) = self.used.get_mut(&StackId(self.stacks_seen)) {
            used.frames = stack.frames;
        }
    }

    pub fn take_frame(&mut self, frame: StackFrame) {
        self.frames.insert(frame.frame, frame);
    }

    pub fn paths(&self, names: &Names) -> Vec<String> {
        let ids: FxHashSet<StringId> = self
            .frames
            .values()
            .flat_map(|frame| &frame.functions)
            .map(|function| function.file)
            .collect();
        ids.into_iter().filter_map(|id| Some(names.text(id)?.into())).collect()
    }

    pub fn blame(&self, names: &Names, files: &mut Files, period_ns: u64) -> Blame {
        let (mut blame, mut tree, mut labels) =
            (Blame::default(), TreeBuilder::default(), Labels::default());
        let mut owners = FxHashMap::default();
        let text = |id: StringId| names.text(id).unwrap_or_default();
        for (&id, used) in &self.used {
            let frames = used.frames.iter().filter_map(|frame| self.frames.get(frame));
            let with_owner = |(image, function): (StringId, &'_ FrameFunction)| {
                let owner = *owners.entry((image, function.file)).or_insert_with(|| {
                    let is_system =
                        SYSTEM_IMAGES.iter().any(|start| text(image).starts_with(start));
                    if is_system { Owner::Others } else { files.owner(&text(function.file)) }
                });
                (function.clone(), if function.line == 0 { Owner::Others } else { owner })
            };
            let functions: Vec<_> = frames
                .flat_map(|frame| frame.functions.iter().map(|function| (frame.image, function)))
                .map(with_owner)
                .collect();
            let innermost_of =
                |least: Owner| functions.iter().position(|(_, owner)| *owner >= least);
            let samples = used.samples.max(0) as u64;

            if let Some(depth) = innermost_of(Owner::User).or_else(|| innermost_of(Owner::Unknown))
            {
                let (blamed, _) = &functions[depth];
                let place = (files.position(&text(blamed.file)), blamed.line);
                blame.places.insert(id, place);
                // An allocation's innermost frames are always the allocator's, so it goes by what the line called.
                let amounts = [
                    (Heat::Samples, samples.saturating_mul(period_ns), 0),
                    (Heat::Bytes, used.bytes, depth.saturating_sub(1)),
                ];
                for (heat, amount, culprit) in
                    amounts.into_iter().filter(|&(_, amount, _)| amount > 0)
                {
                    let label = labels.of(functions[culprit].0.name, names);
                    blame.lines.add(heat, place, &labels.texts[label], amount);
                }
            }
            if samples > 0 {
                // What comes before the user's code is the runtime's start-up, the same in every stack.
                let outermost = functions
                    .iter()
                    .rposition(|(_, owner)| *owner > Owner::Others)
                    .map_or(functions.len(), |depth| depth + 1);
                let mut path: Vec<usize> = functions[..outermost]
                    .iter()
                    .rev()
                    .map(|(function, _)| labels.of(function.name, names))
                    .collect();
                path.dedup_by(|one, other| one == other && labels.texts[*one] == UNKNOWN);
                if path.is_empty() {
                    path.push(labels.of(StringId(0), names));
                }
                let mut node = 0;
                for label in path {
                    node = tree.child(node, label);
                    tree.add(node, samples, samples.saturating_mul(period_ns));
                }
                blame.sample_count += samples;
            }
        }
        blame.tree = tree.finish(labels.texts, Some);
        blame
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
