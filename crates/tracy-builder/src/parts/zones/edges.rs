//! A zone's start and end on a tape, in 8 bytes together if both follow the edge before within 32 µs.
//!
//! An edge opens with 16 bits: whether it is a start, and the pause before it. A start goes on with its location
//! and its [`Outcome`]. A pause that does not fit follows in 8 bytes.

use tracy_trace::LocationId;

pub const MAX_BYTES: usize = START_BYTES + 8;
const START_BYTES: usize = 6;
const END_BYTES: usize = 2;
const OUTCOME_OFFSET: usize = 4;
const LONG_PAUSE: u16 = u16::MAX >> 1;
/// In place of an outcome that did not fit, or came when its start had left memory.
const LATE: u16 = u16::MAX;

/// What a start says that is known only at its zone's end.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub children: u32,
    pub has_extra: bool,
}

pub enum Edge {
    /// It has no outcome if that was late.
    Start {
        location: LocationId,
        outcome: Option<Outcome>,
    },
    End,
}

/// Returns how many bytes it took, as does [`write_end`].
#[inline(always)]
pub fn write_start(out: &mut [u8; MAX_BYTES], pause: i64, location: LocationId) -> usize {
    out[2..OUTCOME_OFFSET].copy_from_slice(&location.0.to_le_bytes());
    out[OUTCOME_OFFSET..START_BYTES].copy_from_slice(&LATE.to_le_bytes());
    write_pause(out, pause, true, START_BYTES)
}

#[inline(always)]
pub fn write_end(out: &mut [u8; MAX_BYTES], pause: i64) -> usize {
    write_pause(out, pause, false, END_BYTES)
}

#[inline(always)]
fn write_pause(out: &mut [u8; MAX_BYTES], pause: i64, is_start: bool, length: usize) -> usize {
    let mut write_head =
        |pause: u16| out[..2].copy_from_slice(&(pause << 1 | u16::from(is_start)).to_le_bytes());
    if (0..LONG_PAUSE.into()).contains(&pause) {
        write_head(pause as u16);
        return length;
    }
    write_head(LONG_PAUSE);
    out[length..][..8].copy_from_slice(&pause.to_le_bytes());
    length + 8
}

/// Completes the start that `bytes` open with. Returns false if the outcome does not fit.
#[inline(always)]
pub fn write_outcome(bytes: &mut [u8], outcome: Outcome) -> bool {
    let Some(start) = bytes.first_chunk_mut::<START_BYTES>() else { return false };
    if outcome.children >= u32::from(LATE >> 1) {
        return false;
    }
    let bits = (outcome.children as u16) << 1 | u16::from(outcome.has_extra);
    start[OUTCOME_OFFSET..].copy_from_slice(&bits.to_le_bytes());
    true
}

/// Takes an edge off the front of `bytes`, with the pause before it.
#[inline(always)]
pub fn read(bytes: &mut &[u8]) -> Option<(Edge, i64)> {
    let head = u16::from_le_bytes(take(bytes)?);
    let mut edge = Edge::End;
    if head % 2 == 1 {
        let [a, b, c, d] = take(bytes)?;
        let bits = u16::from_le_bytes([c, d]);
        let outcome = Outcome { children: (bits >> 1).into(), has_extra: bits % 2 == 1 };
        let location = LocationId(i16::from_le_bytes([a, b]));
        edge = Edge::Start { location, outcome: (bits != LATE).then_some(outcome) };
    }
    match head >> 1 {
        LONG_PAUSE => Some((edge, i64::from_le_bytes(take(bytes)?))),
        pause => Some((edge, pause.into())),
    }
}

/// Takes the next edge only if it is an end after a short pause, and returns that.
#[inline(always)]
pub fn read_short_end(bytes: &mut &[u8]) -> Option<i64> {
    let head = u16::from_le_bytes(*bytes.first_chunk()?);
    if head % 2 == 1 || head >> 1 == LONG_PAUSE {
        return None;
    }
    *bytes = &bytes[END_BYTES..];
    Some((head >> 1).into())
}

#[inline(always)]
fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

#[test]
fn an_outcome_that_does_not_fit_stays_late() {
    for (children, has_extra, fits) in [
        (32_766, true, true),
        (32_767, false, false),
        (32_767, true, false),
        (1 << 16, false, false),
    ] {
        let mut bytes = [0; MAX_BYTES];
        write_start(&mut bytes, 5, LocationId(-3));
        assert_eq!(write_outcome(&mut bytes, Outcome { children, has_extra }), fits);
        let Some((Edge::Start { location, outcome }, 5)) = read(&mut &bytes[..]) else { panic!() };
        assert_eq!(location, LocationId(-3));
        let outcome = outcome.map(|outcome| (outcome.children, outcome.has_extra));
        assert_eq!(outcome, fits.then_some((children, has_extra)));
    }
}
