//! What an input is to the trace that it goes into.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tracy_builder::{Label, Location};
use tracy_trace::Warning;
use tracy_trace::conventions::is_profiler_thread;
use tracy_trace::part::{Cut, Process};

use crate::align::TimeMap;

/// Each process's code is moved by its number, shifted to bits that programs' addresses do not use.
const ADDRESS_BITS: u32 = 48;
pub const MAX_PROCESSES: usize = 1 << 12;
/// No system gives a thread so high an id.
const FIRST_SPARE_ID: u32 = 1 << 30;

pub struct Role {
    /// The times to keep, as the input has them.
    pub range: Range<i64>,
    /// The true times of the zones that the input has cut already.
    pub cuts: Vec<Cut>,
    pub map: TimeMap,
    /// Among several inputs, a time that the trace does not count.
    pub before_all: Option<i64>,
    /// Absent if there is no other input, so that nothing is renamed.
    pub owner: Option<Owner>,
    /// Whether its main frames are the trace's.
    pub has_main_frames: bool,
    /// Whether its CPUs are.
    pub has_cpus: bool,
    /// How many of the trace's samples each of its own stands for.
    pub sample_weight: f64,
}

impl Role {
    pub fn alone(range: Range<i64>, cuts: impl IntoIterator<Item = Cut>) -> Self {
        Self {
            range,
            cuts: cuts.into_iter().collect(),
            map: TimeMap::default(),
            before_all: None,
            owner: None,
            has_main_frames: true,
            has_cpus: true,
            sample_weight: 1.0,
        }
    }

    pub fn qualify(&self, name: &str) -> String {
        self.owner.as_ref().map_or_else(|| name.into(), |owner| owner.qualify(name))
    }

    /// The profiler's own threads are known by how their names begin.
    pub fn thread_name(&self, name: &str) -> String {
        match &self.owner {
            Some(owner) if is_profiler_thread(name) && !owner.was_merged => {
                format!("{name} ({})", owner.name())
            }
            Some(owner) if !is_profiler_thread(name) => owner.qualify(name),
            _ => name.into(),
        }
    }

    /// An address of code, where no other process has any. The kernel's stay in the upper half.
    pub fn code_address(&self, address: u64) -> u64 {
        let distance = self.owner.as_ref().map_or(0, |owner| owner.first_number << ADDRESS_BITS);
        match address as i64 {
            0 => 0,
            ..0 => address.wrapping_sub(distance),
            _ => address.wrapping_add(distance),
        }
    }
}

/// The processes of one input among several.
pub struct Owner {
    /// Each as the input has it, and as the trace does. There is at least one.
    pub processes: Vec<(Process, Process)>,
    /// How many the inputs before it have.
    pub first_number: u64,
    /// Whether its names have their process in them already.
    pub was_merged: bool,
}

impl Owner {
    pub fn name(&self) -> String {
        Vec::from_iter(self.processes.iter().map(|(_, new)| &*new.name)).join(" + ")
    }

    pub fn qualify(&self, name: &str) -> String {
        let mut renamed = self.processes.iter().filter(|_| self.was_merged);
        let again = renamed.find_map(|(old, new)| Some(new.qualify(old.unqualify(name)?)));
        again.unwrap_or_else(|| format!("{}: {name}", self.name()))
    }

    /// The process of a thread, for which the input names `old_id`.
    pub fn process(&self, old_id: Option<u64>) -> &Process {
        let known = self.processes.iter().find(|(old, _)| Some(old.id) == old_id);
        &known.unwrap_or(&self.processes[0]).1
    }
}

/// What the inputs so far have used up.
#[derive(Default)]
pub struct Shared {
    thread_ids: FxHashSet<u32>,
    spare_ids: u32,
    pub location_keys: FxHashMap<Location<Option<Label>>, u64>,
    pub lock_ids: u32,
    pub section_ids: u32,
    pub section_categories: u16,
    /// What a file holds for only one process.
    pub lost: BTreeSet<&'static str>,
}

impl Shared {
    /// `wanted`, unless another thread has it.
    pub fn thread_id(&mut self, wanted: u64) -> u32 {
        let mut id = u32::try_from(wanted).unwrap_or(FIRST_SPARE_ID);
        while !self.thread_ids.insert(id) {
            self.spare_ids += 1;
            id = FIRST_SPARE_ID + self.spare_ids;
        }
        id
    }

    pub fn loss_warning(&self) -> Option<Warning> {
        let lost = Vec::from_iter(self.lost.iter().copied()).join(" and ");
        let message = format!(
            "A trace holds {lost} for one process, which is the first that has any. To keep another's, \
             merge it first."
        );
        (!self.lost.is_empty()).then(|| Warning::new("merge-loss", message))
    }
}
