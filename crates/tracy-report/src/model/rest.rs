//! What a cap leaves out. Every list keeps its largest items, and shows the rest as one.

use crate::units;

/// The name of the rest. The brackets set it apart from a zone's or a function's.
pub const OTHER: &str = "(other)";

/// Of a name or a text that a profile keeps for a single event.
const MAX_TEXT_BYTES: usize = 1_000;

/// A text's start, and an ellipsis if that is not all.
pub fn shortened(text: String) -> String {
    if text.len() <= MAX_TEXT_BYTES {
        text
    } else {
        format!("{}…", &text[..text.floor_char_boundary(MAX_TEXT_BYTES)])
    }
}

/// A sum that no file can make overflow.
pub fn sum(amounts: impl IntoIterator<Item = u64>) -> u64 {
    amounts.into_iter().fold(0, u64::saturating_add)
}

/// The items that a list leaves out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rest {
    pub count: u64,
    pub amount: u64,
}

impl Rest {
    pub fn of(amounts: impl IntoIterator<Item = u64>) -> Self {
        amounts.into_iter().fold(Self::default(), |rest, amount| Self {
            count: rest.count + 1,
            amount: rest.amount.saturating_add(amount),
        })
    }

    /// Keeps the first `limit` items, and returns the rest.
    pub fn cut<T>(items: &mut Vec<T>, limit: usize, amount: impl Fn(&T) -> u64) -> Self {
        let rest = Self::of(items.iter().skip(limit).map(amount));
        items.truncate(limit);
        rest
    }

    /// All items in their order if they fit, and else the `limit` largest, largest first.
    pub fn keep_largest<T>(
        items: &[T],
        limit: usize,
        amount: impl Fn(&T) -> u64,
    ) -> (Vec<&T>, Self) {
        let mut kept: Vec<_> = items.iter().collect();
        if kept.len() > limit {
            kept.sort_by_key(|item| std::cmp::Reverse(amount(item)));
        }
        let rest = Self::cut(&mut kept, limit, |item| amount(item));
        (kept, rest)
    }

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.amount = self.amount.saturating_add(other.amount);
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// `(other) 12 lines`.
    pub fn label(&self, noun: &str) -> String {
        format!("{OTHER} {}", units::counted(self.count, noun))
    }
}
