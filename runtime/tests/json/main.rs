//! The JSON decoder, against serde_json and the standard library.
//!
//! Set `RULEC_TEST_SEEDS` to a number to try that many inputs.

mod framing;
mod lines;
mod numbers;

use rulec_runtime::Context;
use rulec_runtime::decode::{Batch, Field, Format, JsonFormat, More};
use rulec_runtime::value::Json;
use serde_json::Value;

const FIELDS: [Field; 7] = [
    Field { path: &["id"], exact: true },
    Field { path: &["temp"], exact: false },
    Field { path: &["Temp"], exact: false },
    Field { path: &["été"], exact: false },
    Field { path: &["pos"], exact: false },
    Field { path: &["pos", "temp"], exact: false },
    Field { path: &["pos", "pos", "id"], exact: true },
];

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RULEC_TEST_SEEDS").map_or(usual, |count| count.parse().expect("a number"))
}

/// What the decoder found. Lines count from 0.
#[derive(Debug, Default, PartialEq)]
struct Decoded {
    events: Vec<(u32, Vec<Value>)>,
    malformed: Vec<(u32, String)>,
    /// How many events were recognised as laid out like the one before.
    repeats: usize,
}

/// A value, read the way that rules read inside arrays and objects.
fn to_serde(value: Option<Json<'_>>, cx: &Context) -> Value {
    match value {
        None => Value::Null,
        Some(Json::Bool(bool)) => bool.into(),
        Some(Json::Int(int)) => int.into(),
        Some(Json::Float(float)) => float.into(),
        Some(Json::Number(text)) => text.as_str().parse().unwrap_or_default(),
        Some(Json::Text(text)) => text.as_str().into(),
        Some(array @ Json::Array(_)) => array.elements(cx).map(|item| to_serde(item, cx)).collect(),
        Some(object) => {
            object.members(cx).map(|(name, item)| (name.as_str(), to_serde(item, cx))).collect()
        }
    }
}

/// Decodes input that comes `block` bytes at a time, with `more` after all but the last.
fn decode_in_blocks(input: &[u8], block: usize, more: More) -> Decoded {
    let (mut format, mut batch) = (JsonFormat::new(&FIELDS), Batch::default());
    let (mut decoded, mut lines, cx) = (Decoded::default(), 0, Context::default());
    for (block, more) in
        input.chunks(block).map(|block| (block, more)).chain([(&[][..], More::Never)])
    {
        batch.clear();
        batch.bytes.extend_from_slice(block);
        batch.filled = batch.bytes.len();
        // What lies past the input must not be taken for more of it.
        batch.bytes.extend(b"1}\n\"".repeat(64));
        let consumed = format.decode(&mut batch, more).expect("JSON has no fatal mistakes");
        for (index, record) in batch.records.iter().enumerate() {
            let value = |field| to_serde(batch.event(index).json(field, &cx), &cx);
            decoded.events.push((lines + record.line, (0..FIELDS.len()).map(value).collect()));
        }
        let malformed = batch.malformed.iter();
        decoded.malformed.extend(malformed.map(|bad| (lines + bad.line, bad.message.clone())));
        decoded.repeats +=
            batch.records.windows(2).filter(|two| two[0].slots == two[1].slots).count();
        lines += batch.lines;
        batch.bytes.truncate(batch.filled);
        batch.bytes.drain(..consumed);
    }
    assert!(batch.bytes.is_empty(), "input was left over");
    decoded
}

fn decode(input: &[u8]) -> Decoded {
    decode_in_blocks(input, usize::MAX, More::Soon)
}
