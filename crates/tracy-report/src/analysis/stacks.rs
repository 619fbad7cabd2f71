//! Counts samples and allocated bytes by call stack. The stacks themselves come later in the file.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_trace::records::{CallStack, FrameFunction, StackFrame, Symbol};
use tracy_trace::{Names, StackId, StringId};

use crate::model::Blocks;

#[derive(Default)]
pub struct Stacks {
    /// Only the stacks that have samples or allocations.
    usages: BTreeMap<StackId, Usage>,
    stacks_seen: u32,
    frames: FxHashMap<u64, StackFrame>,
    /// The file and the line of each symbol that was not inlined, by address.
    definitions: FxHashMap<u64, (StringId, u32)>,
}

#[derive(Default)]
pub struct Usage {
    /// Wait samples are subtracted before samples are added, so this can be negative.
    pub samples: i64,
    pub allocated: Blocks,
    /// Whether it allocated, in the time range or before.
    pub has_allocations: bool,
    frames: Vec<u64>,
}

impl Stacks {
    pub fn add_samples(&mut self, stack: StackId, count: i64) {
        self.usages.entry(stack).or_default().samples += count;
    }

    pub fn add_allocated(&mut self, stack: StackId, blocks: Blocks) {
        let usage = self.usages.entry(stack).or_default();
        usage.has_allocations = true;
        usage.allocated.add(blocks);
    }

    /// Keeps a stack's frames although it has no cost.
    pub fn keep(&mut self, stack: StackId) {
        self.usages.entry(stack).or_default();
    }

    pub fn define_stack(&mut self, stack: CallStack) {
        self.stacks_seen = self.stacks_seen.saturating_add(1);
        if let Some(usage) = self.usages.get_mut(&StackId(self.stacks_seen)) {
            usage.frames = stack.frames;
        }
    }

    pub fn define_frame(&mut self, frame: StackFrame) {
        self.frames.insert(frame.frame, frame);
    }

    pub fn define_symbol(&mut self, symbol: &Symbol) {
        if !symbol.inlined {
            self.definitions.insert(symbol.address, (symbol.file, symbol.line));
        }
    }

    /// The line on which a function is defined, if that is in the file that the frame names.
    pub fn first_line(&self, function: &FrameFunction) -> Option<u32> {
        let &(file, line) = self.definitions.get(&function.symbol)?;
        (file == function.file).then_some(line)
    }

    /// The path of every source file in any frame.
    pub fn paths(&self, names: &Names) -> Vec<String> {
        let ids: FxHashSet<StringId> = self
            .frames
            .values()
            .flat_map(|frame| &frame.functions)
            .map(|function| function.file)
            .collect();
        ids.into_iter().filter_map(|id| Some(names.text(id)?.into())).collect()
    }

    pub fn frames(&self) -> impl Iterator<Item = &StackFrame> {
        self.frames.values()
    }

    pub fn usages(&self) -> impl Iterator<Item = (StackId, &Usage)> {
        self.usages.iter().map(|(&id, usage)| (id, usage))
    }

    /// The frames of a stack that the trace describes, innermost first.
    pub fn frames_of(&self, stack: StackId) -> impl Iterator<Item = &StackFrame> {
        let frames = self.usages.get(&stack).into_iter().flat_map(|usage| &usage.frames);
        frames.filter_map(|frame| self.frames.get(frame))
    }
}
