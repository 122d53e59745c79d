//! The CSV decoder takes any bytes.
#![no_main]

use rulec_runtime::decode::CsvFormat;

libfuzzer_sys::fuzz_target!(|input: &[u8]| rulec_fuzz::decode(CsvFormat::new, input, |_| ()));
