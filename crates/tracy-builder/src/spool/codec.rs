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
    /// By column and row.
    columns: Option<Box<[[i64; BLOCK_ROWS]; MAX_COLUMNS]>>,
}

impl Codec {
    fn columns<R: Columns>(&mut self) -> &mut [[i64; BLOCK_ROWS]; MAX_COLUMNS] {
        const { assert!(R::COUNT <= MAX_COLUMNS) };
        self.columns.get_or_insert_with(|| Box::new([[0; BLOCK_ROWS]; MAX_COLUMNS]))
    }

    /// Writes 1 to [`BLOCK_ROWS`] rows to the start of `out`, and returns how many bytes they took.
    pub fn encode<R: Columns>(&mut self, rows: &[R], out: &mut [u8]) -> usize {
        let columns = self.columns::<R>();
        for (position, row) in (0..BLOCK_ROWS).zip(rows) {
            let mut column = 0;
            row.store(&mut |value| {
                columns[column][position] = value;
                column += 1;
            });
        }

        out[0] = (rows.len() - 1) as u8;
        let mut at = 1;
        for column in &columns[..R::COUNT] {
            at += encode_column(&column[..rows.len()], &mut out[at..]);
        }
        at
    }

    /// Replaces `rows` with the block at the start of `bytes`, and returns how many bytes it took.
    pub fn decode<R: Columns>(&mut self, bytes: &[u8], rows: &mut Vec<R>) -> usize {
        let columns = self.columns::<R>();
        let count = usize::from(bytes[0]) + 1;
        let mut at = 1;
        for column in &mut columns[..R::COUNT] {
            at += decode_column(&bytes[at..], &mut column[..count]);
        }

        rows.clear();
        rows.extend((0..count).map(|position| {
            let mut column = 0;
            R::load(&mut || {
                column += 1;
                columns[column - 1][position % BLOCK_ROWS]
            })
        }));
        at
    }
}

fn encode_column(values: &[i64], out: &mut [u8]) -> usize {
    let differences = values.iter().zip(&values[1..]).map(|(last, next)| next.wrapping_sub(*last));
    let width = signed_width(differences.clone());
    let (header, out) = out.split_at_mut(COLUMN_HEADER);
    header[0] = width as u8;
    header[1..].copy_from_slice(&values[0].to_le_bytes());
    match width {
        0 => {}
        1 => out.iter_mut().zip(differences).for_each(|(byte, value)| *byte = value as u8),
        2 => {
            let pairs = out.as_chunks_mut().0.iter_mut();
            pairs.zip(differences).for_each(|(pair, value)| *pair = (value as u16).to_le_bytes());
        }
        _ => {
            for (position, value) in differences.enumerate() {
                out[position * width..][..8].copy_from_slice(&value.to_le_bytes());
            }
        }
    }
    COLUMN_HEADER + width * (values.len() - 1)
}

fn decode_column(bytes: &[u8], values: &mut [i64]) -> usize {
    let (header, bytes) = bytes.split_at(COLUMN_HEADER);
    let width = usize::from(header[0]);
    values[0] = word(&header[1..]);
    match width {
        0 => values.fill(values[0]),
        1 => add_up(values, bytes.iter().map(|&byte| (byte as i8).into())),
        2 => {
            add_up(values, bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair).into()))
        }
        _ => {
            let unused_bits = 64 - 8 * width;
            let difference = |row| word(&bytes[row * width..]) << unused_bits >> unused_bits;
            add_up(values, (0..BLOCK_ROWS).map(difference));
        }
    }
    COLUMN_HEADER + width * (values.len() - 1)
}

/// The fewest bytes that hold each of these numbers with its sign, or 0 if all are 0.
fn signed_width(numbers: impl Iterator<Item = i64>) -> usize {
    // The highest bit that differs from the one below it is the sign.
    let changes = numbers.fold(0, |changes, number| changes | (number ^ (number << 1)));
    8 - changes.leading_zeros() as usize / 8
}

/// Sets each value after the first to the one before it plus a difference.
#[inline(always)]
fn add_up(values: &mut [i64], differences: impl Iterator<Item = i64>) {
    let mut sum = values[0];
    for (value, difference) in values[1..].iter_mut().zip(differences) {
        sum = sum.wrapping_add(difference);
        *value = sum;
    }
}

#[inline(always)]
fn word(bytes: &[u8]) -> i64 {
    bytes.first_chunk().map_or(0, |word| i64::from_le_bytes(*word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_takes_the_fewest_bytes_that_hold_it() {
        for width in 1..=8 {
            let highest = i64::MAX >> (64 - 8 * width);
            let first_of_this_width = (highest >> 8) + 1;
            for difference in [highest, -highest - 1, first_of_this_width] {
                let values = [7, 7i64.wrapping_add(difference), 7i64.wrapping_add(difference)];
                let mut bytes = [0xAA; 64];
                let size = encode_column(&values, &mut bytes);
                assert_eq!(size, COLUMN_HEADER + 2 * width, "{difference}");

                let mut decoded = [0; 3];
                assert_eq!(decode_column(&bytes, &mut decoded), size);
                assert_eq!(decoded, values);
            }
        }
    }
}
