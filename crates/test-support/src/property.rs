//! Settings for property tests.

use proptest::test_runner::{Config, RngSeed};

/// Settings for a property test that tries the same `cases` inputs on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x7ace),
        failure_persistence: None,
        ..Config::default()
    }
}
