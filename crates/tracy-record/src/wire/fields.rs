//! The kinds of field that events are made of. All are little-endian and packed.

use std::ffi::CStr;
use std::marker::PhantomData;

use super::dialect::Dialect;

/// Where the 32-bit form of a time difference starts counting.
const FROM_16_BITS: i64 = 1 << 16;
/// Where the 64-bit form starts counting, unless it is negative.
const FROM_32_BITS: i64 = FROM_16_BITS + (1 << 32);

/// Takes fields off the front of some bytes. Each method gives `None` if they run out.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub rest: &'a [u8],
    pub dialect: Dialect,
}

/// How a run of bytes at the end of an event gives its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    U8,
    U16,
    /// In a compact dialect, lengths below 256 have the 8-bit form, so this one counts from there.
    U16AfterU8,
    U32,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn read<F: Field>(&mut self) -> Option<F::Value> {
        F::read(self)
    }

    pub fn bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    pub fn tail(&mut self, tail: Tail) -> Option<&'a [u8]> {
        let length = match tail {
            Tail::U8 => self.read::<u8>()?.into(),
            Tail::U16AfterU8 if self.dialect.compact => usize::from(self.read::<u16>()?) + 256,
            Tail::U16 | Tail::U16AfterU8 => self.read::<u16>()?.into(),
            Tail::U32 => self.read::<u32>()? as usize,
        };
        self.bytes(length)
    }

    /// The text up to the next NUL, which is skipped, or else all that is left.
    pub fn c_string(&mut self) -> &'a [u8] {
        let Ok(text) = CStr::from_bytes_until_nul(self.rest) else {
            return std::mem::take(&mut self.rest);
        };
        self.rest = &self.rest[text.count_bytes() + 1..];
        text.to_bytes()
    }
}

/// An encoding whose size depends on nothing but the protocol.
pub trait Field {
    type Value;

    fn read(reader: &mut Reader) -> Option<Self::Value>;
}

impl<const N: usize> Field for [u8; N] {
    type Value = Self;

    #[inline(always)]
    fn read(reader: &mut Reader) -> Option<Self> {
        let (first, rest) = reader.rest.split_first_chunk()?;
        reader.rest = rest;
        Some(*first)
    }
}

/// Implements [`Field`] for each type from an expression that reads it.
macro_rules! fields {
    ($($field:ty => $value:ty: |$reader:ident| $read:expr;)*) => {$(
        impl Field for $field {
            type Value = $value;

            #[inline(always)]
            fn read($reader: &mut Reader) -> Option<$value> {
                Some($read)
            }
        }
    )*};
}

macro_rules! numbers {
    ($($number:ty)*) => {
        fields! {$(
            $number => $number: |reader| Self::from_le_bytes(reader.read::<[u8; size_of::<Self>()]>()?);
        )*}
    };
}

numbers!(u8 i8 u16 u32 i32 u64 i64 f32 f64);

/// A size of six bytes.
pub struct U48;
/// A colour, sent blue first, as the file's `0xBBGGRR`.
pub struct Color;
/// The shortest form of a time difference.
pub struct Delta16;
/// The middle form.
pub struct Delta32;
/// The longest form, and the only one before the compact dialects.
pub struct Delta64;

fields! {
    bool => bool: |reader| reader.read::<u8>()? != 0;
    U48 => u64: |reader| {
        let low = reader.read::<u32>()?;
        let high = reader.read::<u16>()?;
        u64::from(high) << 32 | u64::from(low)
    };
    Color => u32: |reader| {
        let [blue, green, red] = reader.read::<[u8; 3]>()?;
        u32::from_le_bytes([red, green, blue, 0])
    };
    Delta16 => i64: |reader| reader.read::<u16>()?.into();
    Delta32 => i64: |reader| i64::from(reader.read::<u32>()?) + FROM_16_BITS;
    Delta64 => i64: |reader| match reader.read::<i64>()? {
        difference @ 0.. if reader.dialect.compact => difference.wrapping_add(FROM_32_BITS),
        difference => difference,
    };
}

/// A message's source in the low four bits, and its severity above. Older protocols have none.
pub struct Metadata;
/// The address of a message's text, with any [`Metadata`] as its lowest byte.
pub struct Literal {
    pub address: u64,
    pub metadata: Option<u8>,
}

fields! {
    Metadata => Option<u8>: |reader| match reader.dialect.message_metadata {
        true => Some(reader.read::<u8>()?),
        false => None,
    };
    Literal => Self: |reader| match reader.read::<u64>()? {
        packed if reader.dialect.message_metadata => Self { address: packed >> 8, metadata: Some(packed as u8) },
        address => Self { address: address & (u64::MAX >> 1), metadata: None },
    };
}

/// A field that protocols before `PROTOCOL` lack. It is 0 there.
pub struct Since<const PROTOCOL: u32, F>(PhantomData<F>);

impl<const PROTOCOL: u32, F: Field<Value: Default>> Field for Since<PROTOCOL, F> {
    type Value = F::Value;

    fn read(reader: &mut Reader) -> Option<F::Value> {
        if reader.dialect.protocol >= PROTOCOL { F::read(reader) } else { Some(Default::default()) }
    }
}

/// A field that only protocols before `PROTOCOL` have. It is 0 in the others.
pub struct Before<const PROTOCOL: u32, F>(PhantomData<F>);

impl<const PROTOCOL: u32, F: Field<Value: Default>> Field for Before<PROTOCOL, F> {
    type Value = F::Value;

    fn read(reader: &mut Reader) -> Option<F::Value> {
        if reader.dialect.protocol < PROTOCOL { F::read(reader) } else { Some(Default::default()) }
    }
}
