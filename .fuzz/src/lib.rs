//! What the targets for the decoders share.

use rulec_runtime::Context;
use rulec_runtime::decode::{Batch, Epoch, Event, Field, Format, More};
use rulec_runtime::value::{Bytea, Date, Datum, Interval, Numeric, Text, Time, Value};

const FIELDS: [Field; 4] = [
    Field { path: &["a"], exact: false },
    Field { path: &["b"], exact: true },
    Field { path: &["a", "b"], exact: false },
    Field { path: &[], exact: false },
];

/// Decodes the input in blocks, and reads each field of each event as every type. Its first byte
/// chooses the size of the blocks, and whether the whole event is a field.
pub fn decode<F: Format>(new: fn(&[Field]) -> F, input: &[u8], check_event: fn(&[u8])) {
    let Some((&choice, input)) = input.split_first() else { return };
    let fields = &FIELDS[..3 + usize::from(choice & 1)];
    let more = if choice & 2 == 0 { More::Soon } else { More::Later };
    let blocks = input.chunks(usize::from(choice >> 2).pow(2) + 1).map(|block| (block, more));
    let (mut format, mut batch, cx) = (new(fields), Batch::default(), Context::default());
    for (block, more) in blocks.chain([(&[][..], More::Never)]) {
        batch.bytes.extend_from_slice(block);
        batch.filled = batch.bytes.len();
        batch.clear();
        let Ok(consumed) = format.decode(&mut batch, more) else { return };
        for index in 0..batch.records.len() {
            check_event(batch.raw(index));
            (0..fields.len()).for_each(|field| read(batch.event(index), field, &cx));
        }
        assert!(batch.malformed.iter().all(|bad| batch.bytes.get(bad.bytes.clone()).is_some()));
        batch.bytes.truncate(batch.filled);
        batch.bytes.drain(..consumed);
    }
    assert!(batch.bytes.is_empty(), "input was left over");
}

fn read(event: Event<'_>, field: usize, cx: &Context) {
    let (json, epoch) = (event.json(field, cx), Epoch::default());
    json.inspect(|json| json.write_key(&mut Vec::new()));
    let values: [Datum<'_>; 13] = [
        json.into(),
        event.column::<bool>(field, "", cx).into(),
        event.column::<i16>(field, "", cx).into(),
        event.column::<i64>(field, "", cx).into(),
        event.column::<f64>(field, "", cx).into(),
        event.column::<Numeric>(field, "", cx).into(),
        event.column::<Text<'_>>(field, "", cx).into(),
        event.column::<Bytea<'_>>(field, "", cx).into(),
        event.column::<Date>(field, "", cx).into(),
        event.column::<Time>(field, "", cx).into(),
        event.column::<Interval>(field, "", cx).into(),
        event.timestamp(field, "", &epoch, cx).into(),
        event.instant(field, "", &epoch, cx).into(),
    ];
    for value in values {
        let mut written = Vec::new();
        value.write_json(&mut written);
        assert_json(&written);
    }
}

/// Checks bytes with another parser.
pub fn assert_json(bytes: &[u8]) {
    let text = str::from_utf8(bytes).expect("JSON is UTF-8");
    serde_json::from_str::<&serde_json::value::RawValue>(text).expect(text);
}
