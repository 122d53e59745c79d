//! Random lines and their mutants: the same verdicts and values as serde_json.

use std::collections::BTreeMap;

use fastrand::Rng;
use rulec_runtime::decode::{Field, More};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Value};

use crate::{FIELDS, decode, decode_in_blocks, seeds};

const NAMES: &str = r"id ID temp Temp TEMP t\u0065mp été ÉTÉ pos pos POS x a\\ 7 a_name_too_long_to_be_predicted_at_once";
const SCALARS: &str = r#"null true false 0 -0 7 10 -12 905 0.5 -20.05 100.001 1e5 2E-07 1.5e+10
    1800000000000 18446744073709551616 "" "pump-17" "2027-01-02T03:04:05Z" "a\"b" "\\" "x\\n\/y"
    "\u00e9z" "\ud83d\ude00" "é€😀" "{a:[1,2]}" "temp""#;
const MUTATIONS: &[u8] = b"\"\"\\\\{}[],:  \t\r0019-+.eEuntdA/\x00\x1f\x7f\x80\xc3\xff";

fn pick<'a>(rng: &mut Rng, words: &'a str) -> &'a str {
    rng.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap_or_default()
}

fn spaced(rng: &mut Rng, text: &str) -> String {
    let mut blank = || [" ", "\t", "  "].get(rng.usize(..20)).copied().unwrap_or_default();
    format!("{}{text}{}", blank(), blank())
}

fn value(rng: &mut Rng, depth: u8) -> String {
    let text = match rng.u8(..8) {
        0..3 if depth > 0 => object(rng, depth - 1),
        3 if depth > 0 => {
            let items: Vec<_> = (0..rng.u8(..3)).map(|_| value(rng, depth - 1)).collect();
            format!("[{}]", items.join(","))
        }
        _ => pick(rng, SCALARS).to_owned(),
    };
    spaced(rng, &text)
}

fn object(rng: &mut Rng, depth: u8) -> String {
    let members: Vec<_> = (0..rng.u8(..6))
        .map(|_| {
            let name = format!("\"{}\"", pick(rng, NAMES));
            format!("{}:{}", spaced(rng, &name), value(rng, depth))
        })
        .collect();
    format!("{{{}}}", members.join(","))
}

/// Most mutants keep their length, so that they are held against the original's shape.
fn mutant(rng: &mut Rng, line: &[u8]) -> Vec<u8> {
    let (mut line, at) = (line.to_vec(), rng.usize(1..line.len()));
    let byte = MUTATIONS[rng.usize(..MUTATIONS.len())];
    match rng.u8(..10) {
        0 => line.insert(at, byte),
        1 => _ = line.remove(at),
        2 => line.truncate(at.max(2)),
        3 => line[at] ^= 1,
        _ => line[at] = byte,
    }
    line.retain(|byte| *byte != b'\n');
    line
}

/// Lines that repeat, with a mutant between each two.
fn lines(seed: u64) -> Vec<Vec<u8>> {
    let mut rng = Rng::with_seed(seed);
    let originals = [0, 1, 2].map(|depth| object(&mut rng, depth).into_bytes());
    let mut lines: Vec<_> = originals.iter().flat_map(|line| vec![line.clone(); 5]).collect();
    for _ in 0..100 {
        let original = &originals[rng.usize(..originals.len())];
        let mutant = mutant(&mut rng, original);
        if mutant.trim_ascii() != b"{" && !is_beyond_comparison(&mutant) {
            lines.extend([mutant, original.clone()]);
        }
    }
    lines
}

/// Whether more events may follow on the line, or serde_json cannot hold one of its numbers.
fn is_beyond_comparison(line: &[u8]) -> bool {
    let mut values = Deserializer::from_slice(line).into_iter::<Value>();
    match values.next() {
        Some(Err(error)) => error.to_string().contains("out of range"),
        _ => matches!(line[values.byte_offset()..].trim_ascii_start(), [b'{' | b'[', ..]),
    }
}

/// An exact name wins over one in another case, and then the later over the earlier.
fn look_up(json: &str, Field { path, exact }: Field) -> Option<Value> {
    let Some((wanted, path)) = path.split_first() else { return json.parse().ok() };
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let (_, value) = members
        .into_iter()
        .filter(|(name, _)| {
            name == wanted || !exact && name.to_lowercase() == wanted.to_lowercase()
        })
        .max_by_key(|(name, value)| (name == wanted, value.get().as_ptr()))?;
    look_up(value.get(), Field { path, exact })
}

#[test]
fn each_line_is_read_or_rejected_as_serde_json_does() {
    for seed in seeds(100) {
        // After so many lines with no shape in common, shapes are given up.
        let shapeless = if seed % 5 == 0 { 5000 } else { 0 };
        let first = (0..shapeless).map(|number| format!("{{\"n{number}\":1}}").into_bytes());
        let lines: Vec<_> = first.chain(lines(seed)).collect();
        let decoded = decode(&lines.join(if seed % 4 == 0 { &b"\r\n"[..] } else { b"\n" }));
        let mut events = decoded.events.into_iter().peekable();
        let mut malformed = decoded.malformed.into_iter().peekable();
        for (number, line) in (0..).zip(&lines) {
            let text = String::from_utf8_lossy(line);
            let expected = serde_json::from_slice::<Map<_, _>>(line)
                .map(|_| FIELDS.map(|field| look_up(&text, field).unwrap_or_default()).to_vec());
            let is_rejected = malformed.next_if(|(line, _)| *line == number).is_some();
            assert_eq!(is_rejected, expected.is_err(), "seed {seed}: {text}");
            let found = events.next_if(|(line, _)| *line == number).map(|(_, values)| values);
            assert_eq!(found, expected.ok(), "seed {seed}: {text}");
        }
        assert_eq!((events.next(), malformed.next()), (None, None), "seed {seed}");
        assert_eq!(decoded.repeats > 0, shapeless == 0, "seed {seed}: whether a shape was used");
    }
}

#[test]
fn the_size_of_blocks_changes_nothing() {
    for seed in seeds(12) {
        let input = lines(seed).join(&b'\n');
        let whole = decode(&input);
        for block in [3, 64, 257, 4096] {
            let in_blocks = decode_in_blocks(&input, block, More::Soon);
            assert_eq!(in_blocks.events, whole.events, "seed {seed}, blocks of {block}");
            assert_eq!(in_blocks.malformed, whole.malformed, "seed {seed}, blocks of {block}");
        }
    }
}

#[test]
fn shapes_are_given_up_if_each_matches_only_a_few_lines() {
    let input: String = (0..6000).map(|id| format!("{{\"n{id}\":1}}\n").repeat(8)).collect();
    let decoded = decode_in_blocks(input.as_bytes(), 1 << 16, More::Soon);
    assert_eq!(decoded.events.len(), 48_000);
    assert!((1..12_000).contains(&decoded.repeats), "{}", decoded.repeats);
}

#[test]
fn ever_new_names_and_layouts_change_no_value() {
    let line = |id: usize| format!("{{\"n{id}\":\"{}\",\"id\":{id}}}\n", "-".repeat(id % 300));
    let input: String = (0..5000).map(|id| line(id).repeat(1 + id / 2500 * 2)).collect();
    let decoded = decode_in_blocks(input.as_bytes(), 1 << 16, More::Soon);
    let mut ids: Vec<_> = decoded.events.iter().map(|(_, values)| values[0].clone()).collect();
    assert_eq!(ids.len(), input.lines().count());
    ids.dedup();
    assert_eq!(ids, (0..5000).collect::<Vec<_>>());
}
