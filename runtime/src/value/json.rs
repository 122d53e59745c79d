//! Values whose type is known only when they arrive.

use std::cmp::Ordering;

use super::{Stored, Text, Value};
use crate::Context;
use crate::decode::{self, Elements, Members};
use crate::row::{Bytes, Packer, take_array};

/// A JSON value other than null: a field of a stream without a schema, an array or a struct.
///
/// What came from the input keeps its spelling, so a value that is only passed on is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Json<'a> {
    /// `true` or `false`.
    Bool(bool),
    /// A computed whole number.
    Int(i64),
    /// A computed float.
    Float(f64),
    /// A valid JSON number, as it was written.
    Number(Text<'a>),
    /// A string, with its escapes resolved.
    Text(Text<'a>),
    /// A valid JSON array, as it was written.
    Array(Text<'a>),
    /// A valid JSON object, as it was written.
    Object(Text<'a>),
}

/// The value of a JSON number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Written without a fraction or exponent, and within 64 bits.
    Int(i64),
    /// Any other.
    Float(f64),
}

impl Number {
    /// The nearest float.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }

    /// The exact order of two numbers.
    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        self.to_f64().compare(other.to_f64()).then_with(|| self.excess().cmp(&other.excess()))
    }

    /// What rounding to a float loses.
    #[inline]
    fn excess(self) -> i16 {
        match self {
            Self::Int(int) => (i128::from(int) - (int as f64) as i128) as i16,
            Self::Float(_) => 0,
        }
    }
}

impl From<Number> for Json<'_> {
    #[inline]
    fn from(number: Number) -> Self {
        match number {
            Number::Int(int) => Self::Int(int),
            Number::Float(float) => Self::Float(float),
        }
    }
}

impl<'a> Json<'a> {
    /// The value of a number. Numeric text is not one.
    #[inline]
    pub fn number(self) -> Option<Number> {
        match self {
            Self::Int(int) => Some(Number::Int(int)),
            Self::Float(float) => Some(Number::Float(float)),
            Self::Number(text) => Some(decode::number(text.as_bytes())),
            _ => None,
        }
    }

    /// The members of an object, in the order written. Any other value has none.
    pub fn members(self, cx: &'a Context) -> Members<'a> {
        Members::of(self, cx)
    }

    /// The elements of an array. Any other value has none.
    pub fn elements(self, cx: &'a Context) -> Elements<'a> {
        Elements::of(self, cx)
    }

    /// The place of this value's type in the order of all values.
    fn rank(self) -> u8 {
        match self {
            Self::Bool(_) => 1,
            Self::Int(_) | Self::Float(_) | Self::Number(_) => 2,
            Self::Text(_) => 3,
            Self::Array(_) => 4,
            Self::Object(_) => 5,
        }
    }

    /// The digits of a whole number too long for 64 bits, which tell such ids apart.
    fn long_digits(self) -> Text<'a> {
        match self {
            Self::Number(text)
                if text.as_bytes().len() > 18
                    && matches!(self.number(), Some(Number::Float(_)))
                    && text.as_bytes().iter().all(u8::is_ascii_digit) =>
            {
                text
            }
            _ => Text::default(),
        }
    }

    fn compare_by_key(self, other: Self) -> Ordering {
        let (mut left, mut right) = (Vec::new(), Vec::new());
        self.write_key(&mut left);
        other.write_key(&mut right);
        left.cmp(&right)
    }

    /// Appends the contents of an array or object, so that spacing and member order do not count.
    fn write_nested_key(self, key: &mut Vec<u8>) {
        let cx = Context::default();
        let write = |value: Option<Json<'_>>, key: &mut Vec<u8>| match value {
            Some(value) => value.write_key(key),
            None => key.push(u8::MAX),
        };
        let mut members: Vec<_> = self.members(&cx).collect();
        members.sort_by_key(|(name, _)| *name);
        for (name, value) in members {
            key.push(1);
            name.write_key(key);
            write(value, key);
        }
        self.elements(&cx).for_each(|element| write(element, key));
        key.push(0);
    }
}

impl<'a> Value<'a> for Json<'a> {
    #[inline]
    fn compare(self, other: Self) -> Ordering {
        if let (Self::Text(left), Self::Text(right)) = (self, other) {
            return left.cmp(&right);
        }
        match (self.number(), other.number()) {
            (Some(left), Some(right)) => {
                left.compare(right).then_with(|| self.long_digits().cmp(&other.long_digits()))
            }
            _ if self.rank() != other.rank() => self.rank().cmp(&other.rank()),
            _ => self.compare_by_key(other),
        }
    }

    #[inline]
    fn equals(self, other: Self) -> bool {
        self == other || self.compare(other).is_eq()
    }

    #[inline]
    fn write(self, row: &mut Packer<'_>) -> Option<()> {
        fn tagged<'a>(tag: u8, value: impl Value<'a>, row: &mut Packer<'_>) -> Option<()> {
            row.put([tag])?;
            value.write(row)
        }
        match self {
            Self::Bool(value) => tagged(0, value, row),
            Self::Int(value) => tagged(1, value, row),
            Self::Float(value) => tagged(2, value, row),
            Self::Number(text) => tagged(3, text, row),
            Self::Text(text) => tagged(4, text, row),
            Self::Array(text) => tagged(5, text, row),
            Self::Object(text) => tagged(6, text, row),
        }
    }

    #[inline]
    fn read(row: &mut &'a [u8]) -> Self {
        match take_array(row) {
            [0] => Self::Bool(Value::read(row)),
            [1] => Self::Int(Value::read(row)),
            [2] => Self::Float(Value::read(row)),
            [3] => Self::Number(Value::read(row)),
            [4] => Self::Text(Value::read(row)),
            [5] => Self::Array(Value::read(row)),
            _ => Self::Object(Value::read(row)),
        }
    }

    fn write_key(self, key: &mut Vec<u8>) {
        key.push(self.rank());
        match (self, self.number()) {
            (_, Some(number)) => {
                number.to_f64().write_key(key);
                number.excess().write_key(key);
                self.long_digits().write_key(key);
            }
            (Self::Bool(value), _) => value.write_key(key),
            (Self::Text(text), _) => text.write_key(key),
            _ => self.write_nested_key(key),
        }
    }

    #[inline]
    fn identity(self) -> Option<&'a [u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            _ => None,
        }
    }
}

/// The stored form of [`Json`].
#[derive(Clone, Debug)]
pub struct OwnedJson {
    /// The value, with any text left empty.
    shape: Json<'static>,
    text: Bytes,
}

impl Json<'_> {
    /// The same kind of value around other text, and the text that it had.
    #[inline]
    fn swap_text<'b>(&self, new: Text<'b>) -> (Json<'b>, &[u8]) {
        match *self {
            Self::Bool(value) => (Json::Bool(value), &[]),
            Self::Int(value) => (Json::Int(value), &[]),
            Self::Float(value) => (Json::Float(value), &[]),
            Self::Number(old) => (Json::Number(new), old.as_bytes()),
            Self::Text(old) => (Json::Text(new), old.as_bytes()),
            Self::Array(old) => (Json::Array(new), old.as_bytes()),
            Self::Object(old) => (Json::Object(new), old.as_bytes()),
        }
    }
}

impl Stored for OwnedJson {
    type Value<'a> = Json<'a>;

    #[inline]
    fn store(value: Json<'_>) -> Self {
        let (shape, text) = value.swap_text(Text::default());
        Self { shape, text: Bytes::from(text) }
    }

    #[inline]
    fn view(&self) -> Json<'_> {
        self.shape.swap_text(Text::from_valid(&self.text)).0
    }

    #[inline]
    fn load<'a>(&self, cx: &'a Context) -> Json<'a> {
        self.shape.swap_text(Text::from_valid(cx.keep(&self.text))).0
    }

    #[inline]
    fn compare_to(&self, other: Json<'_>) -> Ordering {
        self.view().compare(other)
    }
}
