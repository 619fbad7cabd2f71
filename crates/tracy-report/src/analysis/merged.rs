//! Makes one list of several, and remembers where each item went.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Several lists as one.
pub struct Merged<T> {
    pub items: Vec<T>,
    /// For each list, where each of its items went.
    pub positions: Vec<Vec<usize>>,
}

/// Items with the same key are added to the first of them.
pub fn merge<T, K: Hash + Eq>(
    lists: impl IntoIterator<Item = Vec<T>>,
    key: impl Fn(&T) -> K,
    add: impl Fn(&mut T, T),
) -> Merged<T> {
    let mut by_key = FxHashMap::default();
    let mut items = Vec::new();
    let mut position = |item: T| match by_key.entry(key(&item)) {
        Entry::Occupied(known) => {
            add(&mut items[*known.get()], item);
            *known.get()
        }
        Entry::Vacant(new) => {
            items.push(item);
            *new.insert(items.len() - 1)
        }
    };
    let positions =
        lists.into_iter().map(|list| list.into_iter().map(&mut position).collect()).collect();
    Merged { items, positions }
}

impl<T> Merged<T> {
    pub fn largest_first(self, amount: impl Fn(&T) -> u64) -> Self {
        let mut numbered: Vec<_> = self.items.into_iter().enumerate().collect();
        numbered.sort_by_key(|(_, item)| Reverse(amount(item)));
        let mut new = vec![0; numbered.len()];
        numbered.iter().enumerate().for_each(|(at, &(old, _))| new[old] = at);
        let positions =
            self.positions.into_iter().map(|list| list.into_iter().map(|old| new[old]).collect());
        Self {
            items: numbered.into_iter().map(|(_, item)| item).collect(),
            positions: positions.collect(),
        }
    }
}
