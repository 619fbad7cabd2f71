//! A block of up to 256 rows as bytes.
//!
//! It is stored column by column: the first value, then each difference from the value before, in the
//! fewest whole bytes that fit them all. That is about 7 bytes a zone.

use super::row::Columns;

pub const BLOCK_ROWS: usize = 256;
/// Values move eight bytes at a time, so the last one needs room to spill over.
pub const SLACK: usize = 8;
const MAX_COLUMNS: usize = 12;
/// The width of a column's differences, and its first value.
const COLUMN_HEADER: usize = 9;

pub const fn max_block_bytes<R: Columns>() -> usize {
    1 + R::COUNT * (COLUMN_HEADER + 8 * BLOCK_ROWS)
}

/// Encodes and decodes blocks. It holds the working memory, which would cost too much to clear for each.
#[derive(Default)]
pub struct Codec {
    /// By column and row: the zigzag-encoded difference from the row before.
    differences: Option<Box<[[u64; BLOCK_ROWS]; MAX_COLUMNS]>>,
}

impl Codec {
    fn differences<R: Columns>(&mut self) -> &mut [[u64; BLOCK_ROWS]; MAX_COLUMNS] {
        const { assert!(R::COUNT <= MAX_COLUMNS) };
        self.differences.get_or_insert_with(|| Box::new([[0; BLOCK_ROWS]; MAX_COLUMNS]))
    }

    /// Writes 1 to [`BLOCK_ROWS`] rows to the start of `out`, and returns how many bytes they took.
    pub fn encode<R: Columns>(&mut self, rows: &[R], out: &mut [u8]) -> usize {
        let differences = self.differences::<R>();
        let first = columns_of(rows[0]);
        let mut previous = first;
        let mut all_bits = [0; MAX_COLUMNS];
        for (position, &row) in (0..BLOCK_ROWS).zip(&rows[1..]) {
            let values = columns_of(row);
            for column in 0..R::COUNT {
                let difference = zigzag(values[column].wrapping_sub(previous[column]));
                differences[column][position] = difference;
                all_bits[column] |= difference;
            }
            previous = values;
        }

        let count = rows.len() - 1;
        out[0] = count as u8;
        let mut at = 1;
        for column in 0..R::COUNT {
            let width = 8 - all_bits[column].leading_zeros() as usize / 8;
            out[at] = width as u8;
            out[at + 1..at + COLUMN_HEADER].copy_from_slice(&first[column].to_le_bytes());
            at += COLUMN_HEADER;
            pack(&differences[column][..count], width, &mut out[at..]);
            at += width * count;
        }
        at
    }

    /// Replaces `rows` with the block at the start of `bytes`, and returns how many bytes it took.
    pub fn decode<R: Columns>(&mut self, bytes: &[u8], rows: &mut Vec<R>) -> usize {
        let differences = self.differences::<R>();
        let count = usize::from(bytes[0]);
        let mut values = [0; MAX_COLUMNS];
        let mut at = 1;
        for column in 0..R::COUNT {
            let width = usize::from(bytes[at]);
            values[column] = word(&bytes[at + 1..]) as i64;
            at += COLUMN_HEADER;
            unpack(&bytes[at..], width, &mut differences[column][..count]);
            at += width * count;
        }

        rows.clear();
        rows.push(row_of(&values));
        rows.extend((0..count).map(move |position| {
            for column in 0..R::COUNT {
                let difference = unzigzag(differences[column][position]);
                values[column] = values[column].wrapping_add(difference);
            }
            row_of::<R>(&values)
        }));
        at
    }
}

#[inline(always)]
fn columns_of(row: impl Columns) -> [i64; MAX_COLUMNS] {
    let mut values = [0; MAX_COLUMNS];
    let mut column = 0;
    row.store(&mut |value| {
        values[column] = value;
        column += 1;
    });
    values
}

#[inline(always)]
fn row_of<R: Columns>(values: &[i64; MAX_COLUMNS]) -> R {
    let mut column = 0;
    R::load(&mut || {
        column += 1;
        values[column - 1]
    })
}

fn pack(differences: &[u64], width: usize, out: &mut [u8]) {
    match width {
        0 => {}
        1 => out.iter_mut().zip(differences).for_each(|(byte, &value)| *byte = value as u8),
        2 => {
            let pairs = out.as_chunks_mut().0.iter_mut();
            pairs.zip(differences).for_each(|(pair, &value)| *pair = (value as u16).to_le_bytes());
        }
        _ => {
            for (position, value) in differences.iter().enumerate() {
                out[position * width..][..8].copy_from_slice(&value.to_le_bytes());
            }
        }
    }
}

fn unpack(bytes: &[u8], width: usize, differences: &mut [u64]) {
    match width {
        0 => differences.fill(0),
        1 => differences.iter_mut().zip(bytes).for_each(|(value, &byte)| *value = byte.into()),
        2 => {
            for (value, &pair) in differences.iter_mut().zip(bytes.as_chunks().0) {
                *value = u16::from_le_bytes(pair).into();
            }
        }
        _ => {
            let mask = u64::MAX >> (64 - 8 * width);
            for (position, value) in differences.iter_mut().enumerate() {
                *value = word(&bytes[position * width..]) & mask;
            }
        }
    }
}

#[inline(always)]
fn word(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}

/// Makes numbers near zero small, whatever their sign.
#[inline(always)]
fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

#[inline(always)]
fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}
