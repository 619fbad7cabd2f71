//! A tree of call stacks, whose labels know where their functions are.

use rustc_hash::FxHashMap;

use super::tree::TreeBuilder;
use crate::model::{FileLine, Tree};

#[derive(Default)]
pub struct CallTree {
    builder: TreeBuilder,
    labels: Vec<String>,
    places: Vec<Option<FileLine>>,
    /// By a number for the name, and the file. Short names such as `new` recur in many files.
    by_name: FxHashMap<(usize, Option<usize>), usize>,
}

impl CallTree {
    /// A function's label. Its place is the lowest line that it is given.
    pub fn function(&mut self, number: usize, name: &str, place: Option<FileLine>) -> usize {
        let label =
            *self.by_name.entry((number, place.map(|place| place.file))).or_insert_with(|| {
                self.labels.push(name.into());
                self.places.push(place);
                self.labels.len() - 1
            });
        self.places[label] = self.places[label].min(place);
        label
    }

    /// Adds a path of labels, outermost first.
    pub fn add(&mut self, path: Vec<usize>, count: u64, amount: u64) {
        self.builder.add_samples(path, count, amount);
    }

    /// Adds what has no call stack, directly under the root.
    pub fn add_alone(&mut self, name: String, place: Option<FileLine>, count: u64, amount: u64) {
        self.labels.push(name);
        self.places.push(place);
        self.add(vec![self.labels.len() - 1], count, amount);
    }

    pub fn finish(self) -> Tree {
        Tree { places: self.places, ..self.builder.finish(self.labels, Some) }
    }
}
