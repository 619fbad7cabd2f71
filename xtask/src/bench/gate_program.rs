//! The program that `gate` compares. `PARSE_ROUNDS` is what it changes.

use std::hint::black_box;

use tracy_instrument::profile;

const PARSE_ROUNDS: u64 = 100_000;

fn spin(rounds: u64) {
    (0..rounds).fold(1u64, |state, round| black_box(state.wrapping_mul(31) ^ round));
}

#[profile]
fn parse() {
    spin(PARSE_ROUNDS);
}

#[profile]
fn check() {
    spin(60_000);
}

#[profile]
fn emit() {
    spin(40_000);
}

#[profile]
fn compile() {
    parse();
    check();
    emit();
}

fn main() {
    (0..300).for_each(|_| compile());
}
