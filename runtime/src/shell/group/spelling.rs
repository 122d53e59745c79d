//! How a message's key spells the fields that its stream is partitioned by.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Context;
use crate::decode::{is_number, number, parse};
use crate::saved::encoded;
use crate::value::{Datum, Json, Number, Text};

/// The forms other than an integer, which is its length, and an object, which is a hash of its names.
const PLAIN: u64 = 0;
const QUOTED: u64 = 1;

/// A form with one or more values in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Spelling {
    form: u64,
    /// For each value, a bit for each field that it equals. Fields can be equal by chance.
    fields: [u64; 4],
}

encoded!(Spelling { form, fields });

impl Spelling {
    fn single(form: u64, fields: u64) -> Self {
        Self { form, fields: [fields, 0, 0, 0] }
    }

    pub fn plain(fields: u64) -> Self {
        Self::single(PLAIN, fields)
    }

    /// That of a `label` that has some of the [`canonical`] `values`: as it is, as a JSON string, as
    /// the members of a JSON object, or as a big-endian integer.
    pub fn of(label: &[u8], values: &[Option<&[u8]>], cx: &Context) -> Option<Self> {
        let matches = |value: Json<'_>| {
            let texts = [true, false].map(|is_text| Some(canonical(value, is_text, cx)));
            let equal = values.iter().zip(0..u64::BITS).filter(|(own, _)| texts.contains(own));
            Some(equal.map(|(_, place)| 1 << place).sum::<u64>()).filter(|fields| *fields != 0)
        };
        let text = str::from_utf8(label).ok().map(Text::new);
        let as_json = || match parse(text?, cx).ok()?? {
            object @ Json::Object(_) => {
                let mut spelling = Self::plain(0);
                for (place, (name, value)) in object.members(cx).enumerate() {
                    spelling.form = xxh3_64_with_seed(name.as_bytes(), spelling.form);
                    *spelling.fields.get_mut(place)? = matches(value?)?;
                }
                (spelling.fields[0] != 0).then_some(spelling)
            }
            value => Some(Self::single(QUOTED, matches(value)?)),
        };
        let as_integer = || {
            let short = label.try_into().map(|bytes| i32::from_be_bytes(bytes).into());
            let integer = short.or(label.try_into().map(i64::from_be_bytes)).ok()?;
            Some(Self::single(label.len() as u64, matches(Json::Int(integer))?))
        };
        let as_it_is = text.and_then(|text| matches(Json::Text(text))).map(Self::plain);
        as_it_is.or_else(as_json).or_else(as_integer)
    }

    /// The readings that this and another have in common, if there are any.
    pub fn shared(self, other: Self) -> Option<Self> {
        let fields = std::array::from_fn(|place| self.fields[place] & other.fields[place]);
        let has_all = self.fields.iter().zip(fields).all(|(own, both)| *own == 0 || both != 0);
        (self.form == other.form && has_all).then_some(Self { fields, ..self })
    }

    /// The first reading alone, under which a key has only one label.
    pub fn first(self) -> Self {
        Self { fields: self.fields.map(|own| own.isolate_lowest_one()), ..self }
    }
}

/// Text that is the same for values that rules take as equal.
pub(super) fn canonical<'a>(value: Json<'a>, is_text: bool, cx: &'a Context) -> &'a [u8] {
    match value {
        Json::Text(text) | Json::Number(text) if is_text || !is_number(text.as_bytes()) => {
            text.as_bytes()
        }
        Json::Text(text) | Json::Number(text) => match number(text.as_bytes()) {
            // An id such as 12e45678, or one with many digits, is not the float that it rounds to.
            Number::Float(float)
                if !float.is_finite() || text.as_bytes().iter().all(u8::is_ascii_digit) =>
            {
                text.as_bytes()
            }
            number => cx.build(|out| Datum::Json(number.into()).write_json(out)),
        },
        other => cx.build(|out| other.write_json(out)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_looks_like_a_number_is_spelled_as_other_text_is() {
        let cx = Context::default();
        for id in ["pump", "7", "007", "1.10", "12e3", "12e45678", "123456789012345678901234"] {
            for is_text in [true, false] {
                let value = canonical(Json::Text(Text::new(id)), is_text, &cx);
                let spelling = Spelling::of(id.as_bytes(), &[None, Some(value)], &cx);
                assert_eq!(spelling, Some(Spelling::plain(0b10)), "{id}");
            }
        }
    }
}
