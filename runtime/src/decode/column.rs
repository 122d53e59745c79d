//! Reading a field as the type that its column declares.

use std::cell::Cell;

use super::batch::Place;
use super::convert::date;
use super::number::number;
use super::{Event, Kind, Slot};
use crate::saved::{Encode, Saved};
use crate::sql::cast::FromJson;
use crate::value::temporal::{USUAL_YEARS, may_be_serial_date, unless_serial_time};
use crate::value::{
    Date, Datum, EpochUnit, Interval, Json, Micros, Number, Numeric, Text, Time, Timestamp,
    Timestamptz,
};
use crate::{Context, Fault, Reason};

/// A type that a column can have.
pub trait Column<'a>: FromJson<'a> {
    /// The value, if the field has the kind that is usual for this type.
    #[inline(always)]
    fn read_usual(_: Kind, _: &'a [u8]) -> Option<Self> {
        None
    }
}

impl<'a> Event<'a> {
    /// The value of the column `name`. One that does not fit is reported, and is null.
    #[inline(always)]
    pub fn column<T: Column<'a>>(self, field: usize, name: &str, cx: &'a Context) -> Option<T> {
        let (slot, bytes) = self.place.slot(field);
        match T::read_usual(slot.kind, bytes) {
            None => self.place.unusual_column(field, name, cx),
            usual => usual,
        }
    }

    /// The value of the time column `name`, in which a number counts from 1970.
    #[inline]
    pub fn instant(
        self,
        field: usize,
        name: &str,
        epoch: &Epoch,
        cx: &'a Context,
    ) -> Option<Timestamptz> {
        self.place.instant(field, name, epoch, cx)
    }

    /// The same for a column without a time zone.
    #[inline]
    pub fn timestamp(
        self,
        field: usize,
        name: &str,
        epoch: &Epoch,
        cx: &'a Context,
    ) -> Option<Timestamp> {
        match self.place.slot(field).0.kind {
            Kind::Number => {
                self.instant(field, name, epoch, cx).map(|instant| instant.to_local(cx.zone()))
            }
            _ => self.column(field, name, cx),
        }
    }
}

impl<'a> Place<'a> {
    #[cold]
    #[inline(never)]
    pub(super) fn unusual_column<T: Column<'a>>(
        self,
        field: usize,
        name: &str,
        cx: &'a Context,
    ) -> Option<T> {
        let value = self.json(field, cx)?;
        fitted(T::from_json(value, cx), value, name, cx)
    }

    pub(super) fn instant(
        self,
        field: usize,
        name: &str,
        epoch: &Epoch,
        cx: &Context,
    ) -> Option<Timestamptz> {
        let usual = match self.slot(field) {
            (Slot { kind: Kind::Number, .. }, text) => epoch.count(number(text)).ok(),
            (Slot { kind: Kind::Text, .. }, text) => date(text, cx),
            _ => None,
        };
        usual.or_else(|| epoch.instant(self.json(field, cx), name, cx))
    }
}

fn fitted<T>(result: Result<T, Fault>, value: Json<'_>, name: &str, cx: &Context) -> Option<T> {
    #[cold]
    fn report(fault: Fault, value: Json<'_>, name: &str, cx: &Context) {
        let shown: String =
            cx.text(|out| Datum::Json(value).write_json(out)).as_str().chars().take(60).collect();
        cx.report(Reason::BadField, &format_args!("`{name}` cannot be {shown}: {fault}"));
    }
    result.map_err(|fault| report(fault, value, name, cx)).ok()
}

/// How a stream's numbers stand for instants.
#[derive(Debug, Default)]
pub struct Epoch {
    unit: Cell<Option<EpochUnit>>,
    by_magnitude: bool,
    /// Once the unit is settled, its microseconds, and the first count that is out of range.
    usual: Cell<(Micros, u64)>,
}

impl Epoch {
    /// Every number is in this unit. By default, the stream's first number decides.
    pub fn fixed(unit: EpochUnit) -> Self {
        Self { unit: Cell::new(Some(unit)), ..Self::default() }
    }

    /// Each number's own size gives its unit.
    pub fn by_magnitude() -> Self {
        Self { by_magnitude: true, ..Self::default() }
    }

    /// The instant that a count stands for, if that takes only a multiplication.
    #[inline(always)]
    pub(super) fn scale(&self, count: i64) -> Option<Timestamptz> {
        let (micros, limit) = self.usual.get();
        ((count as u64) < limit).then(|| Timestamptz(count * micros))
    }

    fn count(&self, number: Number) -> Result<Timestamptz, Fault> {
        let unit = self.unit.get().map_or_else(|| self.choose_unit(number), Ok)?;
        if let (Some(_), (0, _), Ok(micros @ 1..)) =
            (self.unit.get(), self.usual.get(), unit.to_micros(Number::Int(1)))
        {
            self.usual.set((micros, (USUAL_YEARS.end / micros) as u64));
        }
        unit.to_micros(number).map(Timestamptz)
    }

    fn choose_unit(&self, number: Number) -> Result<EpochUnit, Fault> {
        let number = unless_serial_time(number)?;
        if self.by_magnitude {
            return Ok(EpochUnit::by_magnitude(number));
        }
        let unit = EpochUnit::guess(number);
        // A spreadsheet's midnight is whole, and must not vouch for the times after it.
        self.unit.set((!may_be_serial_date(number)).then_some(unit));
        Ok(unit)
    }

    /// The instant that the value of `name` stands for. One that is no instant is reported, and is null.
    pub fn instant(
        &self,
        value: Option<Json<'_>>,
        name: &str,
        cx: &Context,
    ) -> Option<Timestamptz> {
        let value = value?;
        let number = match value {
            Json::Text(text) if super::is_number(text.as_bytes()) => Json::Number(text).number(),
            _ => value.number(),
        };
        fitted(
            number.map_or_else(|| Timestamptz::from_json(value, cx), |number| self.count(number)),
            value,
            name,
            cx,
        )
    }
}

impl Column<'_> for f64 {
    fn read_usual(kind: Kind, text: &[u8]) -> Option<Self> {
        (kind == Kind::Number).then(|| number(text).to_f64()).filter(|float| float.is_finite())
    }
}

macro_rules! integer_columns {
    ($($type:ty),*) => {$(
        impl Column<'_> for $type {
            fn read_usual(kind: Kind, text: &[u8]) -> Option<Self> {
                match (kind == Kind::Number).then(|| number(text))? {
                    Number::Int(int) => Self::try_from(i128::from(int)).ok(),
                    Number::Float(_) => None,
                }
            }
        }
    )*};
}

integer_columns!(i16, i32, i64);

impl<'a> Column<'a> for Text<'a> {
    #[inline(always)]
    fn read_usual(kind: Kind, text: &'a [u8]) -> Option<Self> {
        (kind == Kind::Text).then(|| Text::from_valid(text))
    }
}

impl Column<'_> for bool {}
impl Column<'_> for f32 {}
impl Column<'_> for Numeric {}
impl Column<'_> for Date {}
impl Column<'_> for Time {}
impl Column<'_> for Timestamp {}
impl Column<'_> for Timestamptz {}
impl Column<'_> for Interval {}

impl Saved for Epoch {
    fn save(&self, out: &mut Vec<u8>) {
        self.unit.get().map(|unit| unit as usize).encode(out);
    }

    fn restore(&mut self, input: &mut &[u8]) {
        use EpochUnit::{Micros, Millis, Nanos, Seconds};
        let guessed =
            Option::decode(input).map(|unit: usize| [Seconds, Millis, Micros, Nanos][unit]);
        self.unit.update(|stated| stated.or(guessed.filter(|_| !self.by_magnitude)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_serial_date_of_a_spreadsheet_is_not_taken_for_1970_or_2096() {
        let (epoch, cx) = (Epoch::default(), Context::default());
        let is_serial = |fault: Fault| fault.0.contains("serial date");
        assert_eq!(epoch.count(Number::Int(46_085)), Ok(Timestamptz(46_085_000)));
        assert!(epoch.count(Number::Float(46_085.25)).is_err_and(is_serial));
        assert!(Timestamp::from_json(Json::Float(46_085.25), &cx).is_err_and(is_serial));
        assert!(Date::from_json(Json::Int(46_085), &cx).is_err_and(is_serial));
        assert!(Epoch::fixed(EpochUnit::Seconds).count(Number::Float(46_085.25)).is_ok());
    }
}
