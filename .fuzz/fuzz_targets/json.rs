//! The JSON decoder takes any bytes, and each event that it finds is valid JSON.
#![no_main]

use rulec_runtime::decode::JsonFormat;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    rulec_fuzz::decode(JsonFormat::new, input, rulec_fuzz::assert_json);
});
