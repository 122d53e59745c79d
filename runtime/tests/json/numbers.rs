//! Numbers convert as the standard library converts them.

use fastrand::Rng;
use rulec_runtime::Context;
use rulec_runtime::decode::{Batch, Format, JsonFormat, More};
use rulec_runtime::value::{Json, Number};

use crate::{FIELDS, seeds};

fn digits(rng: &mut Rng) -> String {
    let longest = if rng.bool() { 5 } else { 21 };
    (0..rng.u8(1..=longest)).map(|_| rng.digit(10)).collect()
}

fn number(rng: &mut Rng) -> String {
    let whole = digits(rng).parse::<u128>().unwrap_or_default();
    let mut text = format!("{}{whole}", if rng.bool() { "-" } else { "" });
    if rng.bool() {
        text += &format!(".{}", digits(rng));
    }
    if rng.u8(..4) == 0 {
        text += &format!("{}{}", ["e", "E", "e-", "E+"][rng.usize(..4)], rng.u8(..));
    }
    text
}

fn numbers(seed: u64) -> impl Iterator<Item = String> {
    let mut rng = Rng::with_seed(seed);
    (0..200).map(move |_| number(&mut rng))
}

#[test]
fn numbers_have_the_value_that_std_parses() {
    let cx = Context::default();
    let edges = [i64::MIN.into(), i64::MAX.into(), 1 << 53, 99_999_999, 10_i128.pow(16), 0];
    let edges = edges.into_iter().flat_map(|edge| [edge - 1, edge, edge + 1]);
    let numbers: Vec<_> =
        edges.map(|edge| edge.to_string()).chain(seeds(100).flat_map(numbers)).collect();
    let line =
        |text: &String| format!("{{\"id\":{text}{}}}\n", [",\"7\":12345678", ""][text.len() % 2]);
    let bytes = numbers.iter().map(line).collect::<String>().into_bytes();
    let mut batch = Batch { filled: bytes.len(), bytes, ..Batch::default() };
    JsonFormat::new(&FIELDS).decode(&mut batch, More::Never).unwrap();
    for (index, text) in numbers.iter().enumerate() {
        let (event, float) = (batch.event(index), text.parse().unwrap());
        let expected = text.parse().map_or(Number::Float(float), Number::Int);
        assert_eq!(event.json(0, &cx).and_then(Json::number), Some(expected), "{text}");
        assert_eq!(event.column(0, "id", &cx), Some(float), "{text}");
        if let Number::Int(int) = expected {
            assert_eq!(event.column(0, "id", &cx), Some(int), "{text}");
        }
    }
}
