//! Converts ahead of time the fields that the rules read of every event.
//!
//! One loop for each field is quicker than converting amid a rule's other work, and the thread that
//! decodes a batch can do it. A value that is at all unusual is left to [`Event::column`].

use fearless_simd::{Level, Simd, dispatch};

use super::number::{Decimal, any_number};
use super::{Batch, Column, Epoch, Event, Kind};
use crate::Context;
use crate::value::{Json, Number, Timestamptz};

/// What a field is converted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// The bits of a finite `f64`.
    Float,
    /// An `i64`.
    Integer,
    /// A count of the stream's unit, or the inverted bits of a date's microseconds. Neither is before 1970.
    Instant,
}

/// Stands for a value that was not converted.
const UNUSUAL: i64 = i64::MIN;

impl Batch {
    /// Converts some fields, given by their numbers, of each record, unless that has been done.
    pub fn convert(&mut self, fields: &[(usize, Conversion)], cx: &Context) {
        if std::mem::replace(&mut self.stride, fields.len()) > 0 {
            return;
        }
        self.converted.resize(self.records.len() * fields.len(), UNUSUAL);
        dispatch!(Level::new(), simd => {
            for (place, &(field, conversion)) in fields.iter().enumerate() {
                // Each call is a loop of its own.
                match conversion {
                    Conversion::Float => self.convert_field(simd, place, field, Conversion::Float, cx),
                    Conversion::Integer => self.convert_field(simd, place, field, Conversion::Integer, cx),
                    Conversion::Instant => self.convert_field(simd, place, field, Conversion::Instant, cx),
                }
            }
        });
    }

    #[inline(always)]
    fn convert_field<S: Simd>(
        &mut self,
        simd: S,
        place: usize,
        field: usize,
        conversion: Conversion,
        cx: &Context,
    ) {
        let (bytes, slots) = (self.bytes.as_slice(), self.slots.get(field..).unwrap_or_default());
        let (converted, stride, mut at) = (self.converted.as_mut_slice(), self.stride, place);
        for record in &self.records {
            let slot = &slots[record.slots as usize];
            let (len, end) = (slot.len as usize, (record.start + slot.start + slot.len) as usize);
            let mut value = None;
            if slot.kind == Kind::Number
                && let Some(last) = bytes[..end].last_chunk()
                && let Some(decimal) =
                    Decimal::read(simd, last, len, conversion == Conversion::Instant)
            {
                let is_float = conversion == Conversion::Float;
                value = if is_float {
                    Some(decimal.to_f64().to_bits() as i64)
                } else {
                    decimal.to_i64()
                };
            }
            converted[at] = match value {
                Some(value) => value,
                None => {
                    convert(slot.kind, &bytes[end - len..end], conversion, cx).unwrap_or(UNUSUAL)
                }
            };
            at += stride;
        }
    }
}

/// Converts a long number or a date.
#[inline(never)]
fn convert(kind: Kind, text: &[u8], conversion: Conversion, cx: &Context) -> Option<i64> {
    if (kind, conversion) == (Kind::Text, Conversion::Instant) {
        return date(text, cx).filter(|date| date.0 >= 0).map(|date| !date.0);
    }
    match ((kind == Kind::Number).then(|| any_number(text))?, conversion) {
        (number, Conversion::Float) => Some(number.to_f64())
            .filter(|float| float.is_finite())
            .map(|float| float.to_bits() as i64),
        (Number::Int(int), _) => {
            Some(int).filter(|int| *int >= 0 || conversion == Conversion::Integer)
        }
        (Number::Float(_), _) => None,
    }
}

/// The instant of a text that starts with a year, and so is no number.
pub(super) fn date(text: &[u8], cx: &Context) -> Option<Timestamptz> {
    let is_date = matches!(text, [_, _, _, b'0'..=b'9', b'-', ..]);
    is_date.then(|| Timestamptz::parse_in(text, cx).ok())?
}

/// A type that a [`Conversion`] gives.
pub trait Converted<'a>: Column<'a> {
    /// The value, if it fits.
    fn from_converted(converted: i64) -> Option<Self>;
}

impl Converted<'_> for f64 {
    #[inline(always)]
    fn from_converted(converted: i64) -> Option<Self> {
        Some(Self::from_bits(converted as u64))
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Converted<'_> for $type {
            #[inline(always)]
            fn from_converted(converted: i64) -> Option<Self> {
                Self::try_from(i128::from(converted)).ok()
            }
        }
    )*};
}

integers!(i16, i32, i64);

impl<'a> Event<'a> {
    #[inline(always)]
    fn converted_at(self, place: usize) -> i64 {
        self.converted.get(place).copied().unwrap_or(UNUSUAL)
    }

    /// The same as [`Event::column`], for the field at `place` among those that are converted.
    #[inline(always)]
    pub fn converted<T: Converted<'a>>(
        self,
        place: usize,
        field: usize,
        name: &str,
        cx: &'a Context,
    ) -> Option<T> {
        match (self.converted_at(place), T::from_converted(self.converted_at(place))) {
            (UNUSUAL, _) | (_, None) => self.place.unusual_column(field, name, cx),
            (_, value) => value,
        }
    }

    /// The same as [`Event::json`], except that a number may have lost its spelling.
    #[inline(always)]
    pub fn converted_json(self, place: usize, field: usize, cx: &'a Context) -> Option<Json<'a>> {
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let converted = self.converted_at(place);
        match f64::from_converted(converted) {
            Some(float) if converted != UNUSUAL && float.abs() < EXACT => Some(Json::Float(float)),
            _ => self.json(field, cx),
        }
    }

    /// The same for [`Event::instant`].
    #[inline(always)]
    pub fn converted_instant(
        self,
        place: usize,
        field: usize,
        name: &str,
        epoch: &Epoch,
        cx: &'a Context,
    ) -> Option<Timestamptz> {
        let converted = self.converted_at(place);
        match epoch.scale(converted) {
            None if converted < 0 && converted != UNUSUAL => Some(Timestamptz(!converted)),
            None => self.place.instant(field, name, epoch, cx),
            instant => instant,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::{Field, Format, JsonFormat, More};
    use crate::value::EpochUnit;

    #[test]
    fn a_converted_field_reads_as_an_unconverted_one_does() {
        let values = [
            "0",
            "-0",
            "-0.0",
            "7",
            "40000",
            "-3000000000",
            "21.5",
            "1e3",
            "1e999",
            "46085.25",
            "1775030400",
            "1775030400123",
            "1775030400123456789",
            "-9223372036854775808",
            "9223372036854775807",
            "0.1234567890123456789",
            "null",
            "true",
            "[1]",
            "\"12\"",
            "\"x\"",
            "\"2026-04-01T08:00:00.5+02:00\"",
            "\"1969-12-31 23:59:59\"",
            "\"2026-13-01\"",
        ];
        let lines = values.map(|value| format!("{{\"a\":{value}}}\n")).concat();
        let mut batch = Batch { filled: lines.len(), bytes: lines.into(), ..Batch::default() };
        JsonFormat::new(&[Field { path: &["a"], exact: true }])
            .decode(&mut batch, More::Never)
            .unwrap();
        let conversions = [Conversion::Float, Conversion::Integer, Conversion::Instant];
        batch.convert(&conversions.map(|conversion| (0, conversion)), &Context::default());
        let epochs: [fn() -> Epoch; 4] = [
            Epoch::default,
            Epoch::by_magnitude,
            || Epoch::fixed(EpochUnit::Seconds),
            || Epoch::fixed(EpochUnit::Nanos),
        ];
        for new_epoch in epochs {
            let (mut ahead, mut late) = (Context::default(), Context::default());
            let epochs = [new_epoch(), new_epoch()];
            for event in (0..values.len()).map(|index| batch.event(index)) {
                let converted = (
                    event.converted(0, 0, "a", &ahead).map(f64::to_bits),
                    event.converted::<i16>(1, 0, "a", &ahead),
                    event.converted::<i64>(1, 0, "a", &ahead),
                    event.converted_instant(2, 0, "a", &epochs[0], &ahead),
                );
                let read = (
                    event.column(0, "a", &late).map(f64::to_bits),
                    event.column(0, "a", &late),
                    event.column(0, "a", &late),
                    event.instant(0, "a", &epochs[1], &late),
                );
                assert_eq!(converted, read);
            }
            assert_eq!(ahead.take_problems(), late.take_problems());
        }
    }
}
