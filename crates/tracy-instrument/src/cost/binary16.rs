//! Half-precision floats from zero to the largest finite one.
//!
//! The `half` crate would add `syn` and `zerocopy`'s derive macros to every user's first build.

const MANTISSA_BITS: i32 = 10;
/// Numbers below 2 to this power are spaced as those just above it.
const MIN_EXPONENT: i32 = -14;
const LARGEST: u16 = 0x7BFF;
const INFINITY: u16 = 0x7C00;

/// The nearest one to a number that is within their range.
pub fn encode(number: f64) -> u16 {
    let exponent = ((number.to_bits() >> 52) as i32 - 1023).max(MIN_EXPONENT);
    let steps = (number / step(exponent)).round_ties_even() as u16;
    // The mantissa's leading one is added to the exponent, as is a carry from rounding.
    (((exponent - MIN_EXPONENT) as u16) << MANTISSA_BITS) + steps
}

pub fn decode(bits: u16) -> f64 {
    let doublings = (bits >> MANTISSA_BITS).saturating_sub(1);
    let steps = bits - (doublings << MANTISSA_BITS);
    f64::from(steps) * step(MIN_EXPONENT + i32::from(doublings))
}

/// Infinity becomes the largest. Negative numbers and NaN become zero.
pub fn in_range(bits: u16) -> u16 {
    if bits <= INFINITY { bits.min(LARGEST) } else { 0 }
}

/// The distance between neighbours that have this exponent.
fn step(exponent: i32) -> f64 {
    f64::from_bits(((exponent - MANTISSA_BITS + 1023) as u64) << 52)
}

#[test]
fn every_number_and_those_between_agree_with_the_half_crate() {
    use half::f16;
    for bits in 0..=LARGEST {
        let number = f16::from_bits(bits).to_f64();
        assert_eq!(decode(bits), number);
        let next = f16::from_bits(in_range(bits + 1)).to_f64();
        for share in [0.0, 0.25, 0.499, 0.5, 0.501, 0.75] {
            let between = number + (next - number) * share;
            assert_eq!(encode(between), f16::from_f64(between).to_bits(), "{between}");
        }
    }
    let odd = [f16::INFINITY, f16::NAN, f16::NEG_ONE, f16::NEG_ZERO, f16::NEG_INFINITY];
    assert_eq!(odd.map(|number| in_range(number.to_bits())), [LARGEST, 0, 0, 0, 0]);
}
