//! Events, and result rows in one form whether a binary or `rule!` made them.

use std::fmt::Debug;

use serde_json::{Map, Value, json};

/// Tests count time in milliseconds from this instant, a whole hour in 2023.
pub const START: i64 = 1_699_999_200_000;
pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// What a wrong clock adds to a time.
pub const TO_1970: i64 = -START;
pub const TO_2099: i64 = 76 * 365 * DAY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub id: i64,
    pub key: &'static str,
    pub value: Option<f64>,
    pub time: i64,
    /// Whether it belongs to the second input and not to `readings`.
    pub is_command: bool,
}

impl Event {
    pub fn reading(key: &'static str, time: i64, value: f64) -> Self {
        Self { id: 0, key, value: Some(value), time, is_command: false }
    }

    pub fn line(&self) -> String {
        let event = json!({"id": self.id, "k": self.key, "v": self.value, "ts": START + self.time});
        format!("{event}\n")
    }
}

/// A result. Null is `-`, and an instant is its time from `START`.
#[derive(Debug, PartialEq)]
pub struct Row {
    pub output: String,
    /// Each column's name and value.
    pub cells: Vec<(String, String)>,
    /// As it was given, with every digit.
    pub text: String,
}

impl Row {
    /// Reads `Name(NameRow { column: Some(value), .. })`.
    pub fn from_struct(row: &dyn Debug) -> Self {
        let text = format!("{row:?}");
        let (head, fields) = text.split_once(" { ").unwrap();
        let cell = |field: &str| {
            let (name, wrapped) = field.split_once(": ").unwrap();
            let value = wrapped.rsplit('(').next().unwrap().trim_matches([')', '}', ' ', '"']);
            let value = match value.parse::<f64>() {
                Ok(micros) if wrapped.contains("Timestamp") => instant(micros as i64),
                Err(_) if value != "None" => value.to_owned(),
                parsed => number(parsed.ok()),
            };
            (name.to_owned(), value)
        };
        Self {
            output: output_name(head.split('(').next().unwrap()),
            cells: fields.split(", ").map(cell).collect(),
            text: text.clone(),
        }
    }

    pub fn from_json(line: &str) -> Self {
        let mut row: Map<String, Value> = serde_json::from_str(line).unwrap();
        let output = output_name(row.remove("$output").unwrap().as_str().unwrap());
        let cell = |value: Value| match value {
            Value::Null | Value::Number(_) => number(value.as_f64()),
            Value::String(text) => {
                text.parse().map_or(text, |at: jiff::Timestamp| instant(at.as_microsecond()))
            }
            other => other.to_string(),
        };
        let cells = row.into_iter().map(|(name, value)| (name, cell(value))).collect();
        Self { output, cells, text: line.to_owned() }
    }
}

/// The name that the rule file gives an output, from that or its variant's.
fn output_name(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        snake.extend((letter.is_uppercase() && !snake.is_empty()).then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn instant(micros: i64) -> String {
    (micros / 1000 - START).to_string()
}

/// A number, short of the digits that depend on the order of addition.
pub fn number(value: Option<f64>) -> String {
    // The odd half keeps exact fractions such as 1/64 off the boundary.
    value.map_or("-".to_owned(), |value| ((value * 1e5 + 0.5012345).floor() / 1e5).to_string())
}
