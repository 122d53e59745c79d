//! Moving, truncating and counting by a unit.

use jiff::tz::TimeZone;

use super::convert::zone;
use super::window::floor_on_clock;
use super::{Moment, UNSUITABLE_UNIT, add, date_of, midnight, plain_text, to_local};
use crate::sql::cast::FromJson;
use crate::value::temporal::{DAY, narrow, whole};
use crate::value::{Date, Interval, Json, Micros, Text, Timestamp, Timestamptz, Unit};
use crate::{Context, Fault};

/// 1970 began on a Thursday.
const FIRST_SUNDAY: Micros = 3 * DAY;
const FIRST_MONDAY: Micros = 4 * DAY;

/// As a length, a day of the week or of the year is a day.
fn as_length(unit: Unit) -> Unit {
    if matches!(unit, Unit::Weekday | Unit::DayOfYear) { Unit::Day } else { unit }
}

/// The whole part of `count` units.
fn interval_of(count: f64, unit: Unit) -> Result<Interval, Fault> {
    let count = i128::from(whole::<i64>(count)?);
    let (unit, none) = (as_length(unit), Interval::default());
    Ok(match (unit.months().map(i128::from), unit.micros()) {
        (Some(months), _) => Interval { months: narrow(count * months)?, ..none },
        (_, Some(micros @ DAY..)) => {
            Interval { days: narrow(count * i128::from(micros / DAY))?, ..none }
        }
        (_, Some(micros)) => Interval::from_micros(narrow(count * i128::from(micros))?),
        _ => return Err(UNSUITABLE_UNIT),
    })
}

/// Moves by the whole part of `count` units.
pub fn dateadd<T: Moment>(unit: Unit, count: f64, moment: T, cx: &Context) -> Result<T, Fault> {
    add(moment, interval_of(count, unit)?, cx)
}

/// [`dateadd`], with the unit last.
pub fn add_units<T: Moment>(moment: T, count: f64, unit: Unit, cx: &Context) -> Result<T, Fault> {
    dateadd(unit, count, moment, cx)
}

/// [`add_units`], backwards.
pub fn subtract_units<T: Moment>(
    moment: T,
    count: f64,
    unit: Unit,
    cx: &Context,
) -> Result<T, Fault> {
    dateadd(unit, -count, moment, cx)
}

/// [`add_units`] on a schemaless value, giving text.
pub fn add_units_as_text<'a>(
    value: Json<'_>,
    count: f64,
    unit: Unit,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    add_as_text(Timestamptz::from_json(value, cx)?, interval_of(count, unit)?, cx)
}

/// [`add_units_as_text`], backwards.
pub fn subtract_units_as_text<'a>(
    value: Json<'_>,
    count: f64,
    unit: Unit,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    add_units_as_text(value, -count, unit, cx)
}

/// Moves by an interval, giving text.
pub fn add_as_text(
    instant: Timestamptz,
    interval: Interval,
    cx: &Context,
) -> Result<Json<'_>, Fault> {
    Ok(plain_text(add(instant, interval, cx)?, cx))
}

/// How many boundaries of a unit lie from `start` to `end`. Weeks start on Sunday.
pub fn datediff<T: Moment>(unit: Unit, start: T, end: T, cx: &Context) -> Result<i64, Fault> {
    let unit = as_length(unit);
    let index = |moment: T| match (unit.months(), unit.micros()) {
        (Some(months), _) => Ok(date_of(moment, cx).calendar().months().div_euclid(months)),
        (_, Some(length @ DAY..)) => {
            Ok(to_local(moment, cx).0.saturating_sub(FIRST_SUNDAY).div_euclid(length))
        }
        // One offset for both, so that a change of the clocks adds no hour.
        (_, Some(length)) => {
            Ok(moment.micros().saturating_add(start.offset(cx.zone())).div_euclid(length))
        }
        _ => Err(UNSUITABLE_UNIT),
    };
    index(end)?.checked_sub(index(start)?).ok_or(Fault::OUT_OF_RANGE)
}

/// How many whole units `end` is after `start`.
pub fn units_between<T: Moment>(end: T, start: T, unit: Unit, cx: &Context) -> Result<i64, Fault> {
    if let Some(length) = as_length(unit).micros() {
        return narrow(
            (i128::from(end.micros()) - i128::from(start.micros())) / i128::from(length),
        );
    }
    let place_in_month = |moment| {
        let local: Timestamp = to_local(moment, cx);
        (local.date().calendar().twin.day(), local.time())
    };
    let crossed = datediff(Unit::Month, start, end, cx)?;
    let progress = place_in_month(end).cmp(&place_in_month(start)) as i64;
    let months = if progress == -crossed.signum() { crossed + progress } else { crossed };
    Ok(months / unit.months().ok_or(UNSUITABLE_UNIT)?)
}

fn truncate<T: Moment>(unit: Unit, moment: T, zone: &TimeZone) -> Result<T, Fault> {
    if let Some(length) = unit.micros() {
        return Ok(floor_on_clock(moment, length, FIRST_MONDAY, zone));
    }
    let length = unit.months().ok_or(UNSUITABLE_UNIT)?;
    // Centuries and millennia start with a year that ends in 1.
    let origin = if matches!(unit, Unit::Century | Unit::Millennium) { 12 } else { 0 };
    let months = moment.local(zone).date().calendar().months();
    let start = midnight(Date::first_of_month(months - (months - origin).rem_euclid(length))?)?;
    Ok(T::from_micros(start.first_reached_in(T::clock_zone(zone)).0))
}

/// The start of the unit that a moment is in. Weeks start on Monday.
pub fn date_trunc<T: Moment>(unit: Unit, moment: T, cx: &Context) -> Result<T, Fault> {
    truncate(unit, moment, cx.zone())
}

/// [`date_trunc`] on the clocks of a named zone.
pub fn date_trunc_in(
    unit: Unit,
    instant: Timestamptz,
    name: Text<'_>,
) -> Result<Timestamptz, Fault> {
    truncate(unit, instant, &zone(name)?)
}

/// An interval without its parts that are smaller than a unit.
pub fn interval_trunc(unit: Unit, interval: Interval) -> Result<Interval, Fault> {
    let Interval { months, micros, .. } = interval;
    match (unit.months(), unit.micros()) {
        (Some(length), _) => {
            Ok(Interval { months: months - months % length as i32, days: 0, micros: 0 })
        }
        (_, Some(DAY)) => Ok(Interval { micros: 0, ..interval }),
        (_, Some(length @ ..DAY)) => Ok(Interval { micros: micros - micros % length, ..interval }),
        _ => Err(UNSUITABLE_UNIT),
    }
}

/// The last moment up to this one that is a whole number of strides from `origin`.
pub fn date_bin<T: Moment>(stride: Interval, moment: T, origin: T) -> Result<T, Fault> {
    if stride.months != 0 || stride.nominal_micros() <= 0 {
        return Err(Fault("the stride must be positive, and without months or years"));
    }
    let micros = i128::from(moment.micros());
    let excess = (micros - i128::from(origin.micros())).rem_euclid(stride.nominal_micros());
    narrow(micros - excess).map(T::from_micros)
}

/// The last day of a moment's month.
pub fn last_day(moment: impl Moment, cx: &Context) -> Result<Date, Fault> {
    Date::first_of_month(date_of(moment, cx).calendar().months() + 1)?.plus_days(-1)
}
