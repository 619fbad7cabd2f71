//! The longest of any number of things.

use std::cmp::Reverse;

/// Keeps all items that are at least as long as a floor, which rises until few enough are left. Equally long items
/// share one fate, so a zone is never kept without the zones around it.
pub struct Longest<T> {
    items: Vec<(u64, T)>,
    limit: usize,
    floor: u64,
}

impl<T> Longest<T> {
    pub fn new(limit: usize, floor: u64) -> Self {
        Self { items: Vec::new(), limit, floor }
    }

    #[inline(always)]
    pub fn wants(&self, length: u64) -> bool {
        length >= self.floor
    }

    pub fn offer(&mut self, length: u64, item: T) {
        if self.wants(length) {
            self.items.push((length, item));
            if self.items.len() > 2 * self.limit {
                self.shrink();
            }
        }
    }

    fn shrink(&mut self) {
        if self.items.len() > self.limit {
            let (_, &mut (length, _), _) =
                self.items.select_nth_unstable_by_key(self.limit, |&(length, _)| Reverse(length));
            self.floor = length.saturating_add(1);
            self.items.retain(|&(other, _)| other > length);
        }
    }

    /// Takes the items out, in no order. Whatever is shorter than the floor that comes with them was left out.
    pub fn take(&mut self) -> (u64, Vec<T>) {
        self.shrink();
        (self.floor, self.items.drain(..).map(|(_, item)| item).collect())
    }
}
