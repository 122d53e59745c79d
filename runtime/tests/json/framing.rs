//! Where events begin and end, what a mistake costs, and the limits.

use rulec_runtime::decode::{Batch, Format, JsonFormat, MAX_DEPTH, MAX_EVENT_BYTES, More};

use crate::{Decoded, FIELDS, decode, decode_in_blocks};

/// Each event as `id@line`, then each mistake as `!line`.
fn outline(decoded: &Decoded) -> String {
    let events = decoded.events.iter().map(|(line, values)| format!("{}@{line}", values[0]));
    let mistakes = decoded.malformed.iter().map(|(line, _)| format!("!{line}"));
    events.chain(mistakes).collect::<Vec<_>>().join(" ")
}

/// Checks input, in which `#` stands for `"id":`, in blocks of every size.
fn assert_outline(input: &str, expected: &str) {
    let input = input.replace('#', "\"id\":");
    for block in 1..=input.len() {
        let decoded = decode_in_blocks(input.as_bytes(), block, More::Soon);
        assert_eq!(outline(&decoded), expected, "{input:?} in blocks of {block}");
        if !expected.contains('!') {
            let decoded = decode_in_blocks(input.as_bytes(), block, More::Later);
            assert_eq!(outline(&decoded), expected, "{input:?} with a pause after each {block}");
        }
    }
}

#[test]
fn events_come_on_lines_in_arrays_or_pretty_printed() {
    assert_outline("{#1}\r\n\n  {#2} {#3}{#4}", "1@0 2@2 3@2 4@2");
    assert_outline("[{#1},{#2}]\n[]\n[ {#3} ]", "1@0 2@0 3@2");
    assert_outline("[\n  {\n    #1\n  },\n  {\n    #2\n  }\n]\n", "1@1 2@4");
    assert_outline("{\n  #1,\n  \"pos\": {\n    #9\n  }\n}\n{\n  #2\n}", "1@0 2@6");
    assert_outline("\u{feff}{#1}\n\u{feff}{#2}\n", "1@0 2@1");
}

#[test]
fn an_event_after_a_truncated_one_does_not_wait_on_a_quiet_source() {
    let bytes = b"{\"id\":\n{\"id\":2}\n".to_vec();
    let mut batch = Batch { filled: bytes.len(), bytes, ..Batch::default() };
    assert_eq!(JsonFormat::new(&FIELDS).decode(&mut batch, More::Later), Ok(batch.filled));
    assert_eq!((batch.raw(0), batch.malformed.len()), (&b"{\"id\":2}"[..], 1));
}

#[test]
fn a_broken_line_costs_only_itself() {
    for broken in ["{#", "{#1", "{#[", "{#\"a", "{", "}", "{#1}}", "{#1},", "7", "[1]", "text"] {
        assert_outline(&format!("{{#1}}\n{broken}\n{{#2}}\n{{#3}}\n"), "1@0 2@2 3@3 !1");
    }
    assert_outline("{#1}\n{#\n{#2}", "1@0 2@2 !1");
    assert_outline(" {#1}\n {\n {#2}\n", "1@0 2@2 !1");
}

#[test]
fn a_broken_element_or_pretty_object_costs_only_itself() {
    assert_outline("[{#1},{#x},{#2},7,{#3}]\n{#4}", "1@0 2@0 3@0 4@1 !0 !0");
    assert_outline("{\n  #1,,\n  \"pos\": {\n    #9\n  }\n}\n{\n  #2\n}\n", "2@6 !0");
    assert_outline("[\n  {\n    #x\n  },\n  {\n    #2\n  }\n]\n", "2@4 !1");
    assert_outline("[\n  {\n    #1\n  {\n    #2\n  }\n]\n", "2@3 !1");
    assert_outline("[{#1},{#2}", "1@0 2@0 !0");
}

#[test]
fn nesting_is_limited() {
    for (open, close) in [("[", "]"), ("{\"pos\":", "}")] {
        let nested = |depth: usize| {
            let (open, close) = (open.repeat(depth - 1), close.repeat(depth - 1));
            format!("{{\"id\":{depth},\"pos\":{open}0{close}}}\n")
        };
        let decoded = decode([MAX_DEPTH + 1, 100_000, MAX_DEPTH].map(nested).concat().as_bytes());
        assert_eq!(outline(&decoded), "128@2 !0 !1");
        assert!(decoded.malformed.iter().all(|(_, message)| message.contains("128 levels")));
    }
}

#[test]
fn size_is_limited() {
    let event = |len: usize| format!("{{\"id\":1,\"x\":\"{}\"}}\n", "a".repeat(len - 15));
    let input = [MAX_EVENT_BYTES, MAX_EVENT_BYTES + 1, MAX_EVENT_BYTES * 2, 20].map(event).concat();
    let decoded = decode_in_blocks(input.as_bytes(), 12 << 20, More::Soon);
    assert_eq!(outline(&decoded).split(" !2").next(), Some("1@0 1@3 !1"));
    assert!(decoded.malformed.iter().all(|(_, message)| message.contains("16 MiB")));
}
