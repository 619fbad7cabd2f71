//! How fields become bytes. Each encoding is written once and runs in both directions: it hands its
//! value to an [`Io`], which either stores it or overwrites it with what it reads.

use crate::error::{CodecResult, Error};
use crate::layout::Layout;

/// Tables that are read whole are indexed by 16 bits, so a longer one is damage.
const MAX_TABLE_ROWS: u64 = 1 << 16;
/// Bounds what one damaged length can make the reader allocate.
pub const MAX_BLOB_BYTES: u64 = 64 << 20;

/// The reading or the writing side of a file.
pub trait Io {
    fn fixed<const N: usize>(&mut self, bytes: &mut [u8; N]) -> CodecResult;
    fn blob(&mut self, bytes: &mut Vec<u8>, length: usize) -> CodecResult;
    fn layout(&self) -> Layout;
    fn clocks(&mut self) -> &mut Clocks;
    fn damaged(&self, problem: String) -> Box<Error>;
}

/// Times are stored as differences from the previous one in the same list.
#[derive(Clone, Copy, Default)]
pub struct Clocks {
    pub cpu: i64,
    pub gpu: i64,
}

/// A value with one usual encoding.
pub trait Field: Default {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult;
}

macro_rules! little_endian {
    ($($number:ty)*) => {$(
        impl Field for $number {
            #[inline(always)]
            fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
                let mut bytes = self.to_le_bytes();
                io.fixed(&mut bytes)?;
                *self = Self::from_le_bytes(bytes);
                Ok(())
            }
        }
    )*};
}
little_endian!(u8 i8 u16 i16 u32 i32 u64 i64 f32 f64);

impl Field for bool {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        let mut byte = u8::from(*self);
        byte.transfer(io)?;
        *self = byte != 0;
        Ok(())
    }
}

impl Field for [u8; 12] {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        io.fixed(self)
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        self.0.transfer(io)?;
        self.1.transfer(io)
    }
}

impl<T: Field> Field for Vec<T> {
    fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
        let count = length::<u64>(self.len(), io)?;
        items(self, count, io)
    }
}

/// Transfers the length of a list as an `L`, and returns it.
pub fn length<L: Field + TryFrom<usize> + Into<u64>>(
    length: usize,
    io: &mut impl Io,
) -> CodecResult<u64> {
    let mut stored =
        L::try_from(length).map_err(|_| io.damaged(format!("a list of {length} is too long")))?;
    stored.transfer(io)?;
    Ok(stored.into())
}

pub fn items<T: Field>(list: &mut Vec<T>, count: u64, io: &mut impl Io) -> CodecResult {
    if count > MAX_TABLE_ROWS {
        return Err(io.damaged(format!("a table of {count} rows is impossible")));
    }
    list.resize_with(count as usize, T::default);
    list.iter_mut().try_for_each(|item| item.transfer(io))
}

pub fn sized_blob(bytes: &mut Vec<u8>, length: u64, io: &mut impl Io) -> CodecResult {
    if length > MAX_BLOB_BYTES {
        return Err(io.damaged(format!("a length of {length} bytes is impossible")));
    }
    io.blob(bytes, length as usize)
}

pub fn blob64(bytes: &mut Vec<u8>, io: &mut impl Io) -> CodecResult {
    let length = length::<u64>(bytes.len(), io)?;
    sized_blob(bytes, length, io)
}

pub fn blob32(bytes: &mut Vec<u8>, io: &mut impl Io) -> CodecResult {
    let length = length::<u32>(bytes.len(), io)?;
    sized_blob(bytes, length, io)
}

pub fn list16<T: Field>(list: &mut Vec<T>, io: &mut impl Io) -> CodecResult {
    let count = length::<u16>(list.len(), io)?;
    items(list, count, io)
}

pub fn u24(value: &mut u32, io: &mut impl Io) -> CodecResult {
    let [a, b, c, _] = value.to_le_bytes();
    let mut bytes = [a, b, c];
    io.fixed(&mut bytes)?;
    *value = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]);
    Ok(())
}

pub fn i48(value: &mut i64, io: &mut impl Io) -> CodecResult {
    let mut low = *value as u32;
    let mut high = (*value >> 32) as i16;
    low.transfer(io)?;
    high.transfer(io)?;
    *value = i64::from(high) << 32 | i64::from(low);
    Ok(())
}

#[inline(always)]
fn delta_on_clock<I: Io>(
    time: &mut i64,
    io: &mut I,
    clock: impl Fn(&mut I) -> &mut i64,
) -> CodecResult {
    let previous = *clock(io);
    let mut difference = time.wrapping_sub(previous);
    difference.transfer(io)?;
    *time = previous.wrapping_add(difference);
    *clock(io) = *time;
    Ok(())
}

#[inline(always)]
pub fn delta(time: &mut i64, io: &mut impl Io) -> CodecResult {
    delta_on_clock(time, io, |io| &mut io.clocks().cpu)
}

pub fn gpu_delta(time: &mut i64, io: &mut impl Io) -> CodecResult {
    delta_on_clock(time, io, |io| &mut io.clocks().gpu)
}

/// A field after which a new run of time differences starts.
pub fn reset_clocks<T: Field>(value: &mut T, io: &mut impl Io) -> CodecResult {
    *io.clocks() = Clocks::default();
    value.transfer(io)
}

/// Declares structs together with their encoding. `as NAME` picks an encoding from this module in place of
/// the type's usual one; `where FLAG` leaves the field out of versions without that [`Layout`] flag.
macro_rules! rows {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $kind:ty $(as $encoding:ident)? $(where $flag:ident)?,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name { $($(#[$field_meta])* pub $field: $kind,)* }

        impl Field for $name {
            #[inline]
            fn transfer(&mut self, io: &mut impl Io) -> CodecResult {
                $(if true $(&& io.layout().$flag)? {
                    rows!(@encoding $($encoding)?)(&mut self.$field, io)?;
                })*
                Ok(())
            }
        }
    )*};
    (@encoding) => { Field::transfer };
    (@encoding $encoding:ident) => { crate::codec::$encoding };
}
pub(crate) use rows;
