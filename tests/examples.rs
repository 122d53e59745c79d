//! Rules built by the command and run end to end.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "other test crates use the rest")]
mod common;

#[test]
fn every_example_passes_its_tests() {
    for example in common::examples() {
        // The report, with any differences, joins that of this test.
        let status = common::rulec(&example, "test").status().unwrap();
        assert!(status.success(), "{}", example.display());
    }
}
