//! How many inputs a random test tries.

/// The seeds of a test: `usual` of them, or as many as `RULEC_TEST_SEEDS` says.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RULEC_TEST_SEEDS").map_or(usual, |count| count.parse().unwrap())
}
