//! Rows are structs in memory, and columns of integers on disk.

use tracy_trace::{LocationId, StackId, StringId};

/// A value that can be stored as a fixed number of integers.
pub trait Columns: Copy {
    /// How many integers.
    const COUNT: usize;

    /// Hands each integer to `put`.
    fn store(self, put: &mut impl FnMut(i64));

    /// Takes the integers from `next`, in the order in which `store` gave them.
    fn load(next: &mut impl FnMut() -> i64) -> Self;
}

/// What rows are sorted by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// What the row belongs to: its thread, its plot, its pool.
    pub group: i64,
    /// Its place within the group.
    pub order: i64,
}

/// What a spool holds.
pub trait Row: Columns {
    fn key(&self) -> Key;
}

macro_rules! one_column {
    ($($type:ty: |$value:ident| $store:expr, |$column:ident| $load:expr;)*) => {$(
        impl Columns for $type {
            const COUNT: usize = 1;

            #[inline(always)]
            fn store(self, put: &mut impl FnMut(i64)) {
                let $value = self;
                put($store);
            }

            #[inline(always)]
            fn load(next: &mut impl FnMut() -> i64) -> Self {
                let $column = next();
                $load
            }
        }
    )*};
}

one_column! {
    bool: |value| value.into(), |column| column != 0;
    u8: |value| value.into(), |column| column as u8;
    i8: |value| value.into(), |column| column as i8;
    u16: |value| value.into(), |column| column as u16;
    u32: |value| value.into(), |column| column as u32;
    u64: |value| value as i64, |column| column as u64;
    i64: |value| value, |column| column;
    f64: |value| value.to_bits() as i64, |column| f64::from_bits(column as u64);
    LocationId: |id| id.0.into(), |column| LocationId(column as i16);
    StackId: |id| id.0.into(), |column| StackId(column as u32);
    StringId: |id| id.0.into(), |column| StringId(column as u32);
}

/// Declares a struct that is stored as its fields' columns. With `sorted by`, it is a whole [`Row`].
macro_rules! row {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident $(sorted by ($group:ident, $order:ident))? {
            $($(#[$field_meta:meta])* $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        $visibility struct $name {
            $($(#[$field_meta])* $field: $type,)*
        }

        impl $crate::spool::Columns for $name {
            const COUNT: usize = 0 $(+ <$type as $crate::spool::Columns>::COUNT)*;

            #[inline(always)]
            fn store(self, put: &mut impl FnMut(i64)) {
                $($crate::spool::Columns::store(self.$field, put);)*
            }

            #[inline(always)]
            fn load(next: &mut impl FnMut() -> i64) -> Self {
                $(let $field = $crate::spool::Columns::load(next);)*
                Self { $($field),* }
            }
        }

        $(impl $crate::spool::Row for $name {
            #[inline(always)]
            fn key(&self) -> $crate::spool::Key {
                $crate::spool::Key { group: self.$group as i64, order: self.$order as i64 }
            }
        })?
    };
}
pub(crate) use row;
