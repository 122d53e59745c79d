//! Making temporal values: from input, from each other, from numbers and from the clock.

use jiff::tz::TimeZone;

use super::Moment;
use crate::sql::cast::FromJson;
use crate::sql::schemaless::number;
use crate::value::temporal::{
    DAY, MILLISECOND, SECOND, SERIAL_DATE, USUAL_YEARS, Written, may_be_serial_date,
    unless_serial_time, whole,
};
use crate::value::{
    Date, EpochUnit, Interval, Json, Micros, Number, Text, Time, Timestamp, Timestamptz, zone_named,
};
use crate::{Context, Fault};

/// What a value says as a date and time. A number, or numeric text, counts from 1970 UTC.
#[inline]
fn written(value: Json<'_>, cx: &Context) -> Result<Written, Fault> {
    let counted = |count| {
        let micros = EpochUnit::guess(count).to_micros(unless_serial_time(count)?)?;
        Ok(Written { local: Timestamp(micros), offset: Some(0) })
    };
    match value {
        // The usual date cannot be a number, so it is not tried as one.
        Json::Text(text) if text.as_bytes().get(4) == Some(&b'-') => {
            Written::parse(text.as_bytes(), cx.date_order())
        }
        Json::Text(text) => {
            number(value).map_or_else(|_| Written::parse(text.as_bytes(), cx.date_order()), counted)
        }
        _ => counted(value.number().ok_or(Fault("not a date or time"))?),
    }
}

impl FromJson<'_> for Timestamptz {
    #[inline]
    fn from_json(value: Json<'_>, cx: &Context) -> Result<Self, Fault> {
        Ok(written(value, cx)?.instant(cx.zone()))
    }
}

/// A value that names an instant is moved to the rule file's zone, so that all of a column compares.
impl FromJson<'_> for Timestamp {
    #[inline]
    fn from_json(value: Json<'_>, cx: &Context) -> Result<Self, Fault> {
        let written = written(value, cx)?;
        Ok(written.offset.map_or(written.local, |_| written.instant(cx.zone()).to_local(cx.zone())))
    }
}

/// A small whole number counts days since 1970, and any other is an instant.
impl FromJson<'_> for Date {
    fn from_json(value: Json<'_>, cx: &Context) -> Result<Self, Fault> {
        if let Json::Text(text) = value {
            return Ok(Written::parse(text.as_bytes(), cx.date_order())?.local.date());
        }
        match value.number() {
            Some(days) if may_be_serial_date(days) => Err(SERIAL_DATE),
            Some(Number::Int(days)) if USUAL_YEARS.contains(&days.saturating_mul(DAY)) => {
                Ok(Self(days as i32))
            }
            // `20260403` would otherwise be an instant on the first day of 1970.
            Some(Number::Int(digits @ 10_000_101..=99_991_231)) => {
                Self::from_parts(digits / 10_000, digits / 100 % 100, digits % 100)
            }
            _ => Timestamp::from_json(value, cx).map(Timestamp::date),
        }
    }
}

/// A number counts microseconds since midnight.
impl FromJson<'_> for Time {
    fn from_json(value: Json<'_>, _: &Context) -> Result<Self, Fault> {
        match (value, value.number()) {
            (Json::Text(text), _) => text.as_str().parse(),
            (_, Some(Number::Int(micros @ 0..DAY))) => Ok(Self(micros)),
            _ => Err(Fault("not a time of day")),
        }
    }
}

/// A number counts seconds, as it does in text.
impl FromJson<'_> for Interval {
    fn from_json(value: Json<'_>, _: &Context) -> Result<Self, Fault> {
        match (value, value.number()) {
            (Json::Text(text), _) => text.as_str().parse(),
            (_, Some(seconds)) => seconds_to_micros(seconds.to_f64()).map(Self::from_micros),
            _ => Err(Fault("not an interval")),
        }
    }
}

macro_rules! readers {
    ($($type:ident: $from_text:ident, $from_json:ident;)*) => {$(
        #[doc = concat!("Reads text as a [`", stringify!($type), "`].")]
        #[inline]
        pub fn $from_text(text: Text<'_>, cx: &Context) -> Result<$type, Fault> {
            $type::from_json(Json::Text(text), cx)
        }

        #[doc = concat!("Reads a schemaless value as a [`", stringify!($type), "`].")]
        #[inline]
        pub fn $from_json(value: Json<'_>, cx: &Context) -> Result<$type, Fault> {
            $type::from_json(value, cx)
        }
    )*};
}

readers! {
    Date: text_to_date, json_to_date;
    Time: text_to_time, json_to_time;
    Timestamp: text_to_timestamp, json_to_timestamp;
    Timestamptz: text_to_timestamptz, json_to_timestamptz;
    Interval: text_to_interval, json_to_interval;
}

fn seconds_to_micros(seconds: f64) -> Result<Micros, Fault> {
    whole((seconds * SECOND as f64).round_ties_even())
}

pub(super) fn zone(name: Text<'_>) -> Result<TimeZone, Fault> {
    zone_named(name.as_str()).ok_or(Fault("not a time zone such as 'Europe/Paris' or '+02:00'"))
}

/// The start of a date.
#[inline]
pub fn midnight(date: Date) -> Result<Timestamp, Fault> {
    date.at(Time::MIDNIGHT)
}

/// The instant at which a date starts in the rule file's zone.
pub fn date_to_instant(date: Date, cx: &Context) -> Result<Timestamptz, Fault> {
    Ok(midnight(date)?.first_reached_in(cx.zone()))
}

/// The instant at which the rule file's clocks read `local`.
#[inline]
pub fn to_instant(local: Timestamp, cx: &Context) -> Timestamptz {
    local.in_zone(cx.zone())
}

/// What the rule file's clocks read.
#[inline]
pub fn to_local(moment: impl Moment, cx: &Context) -> Timestamp {
    moment.local(cx.zone())
}

/// The date in the rule file's zone.
#[inline]
pub fn date_of(moment: impl Moment, cx: &Context) -> Date {
    to_local(moment, cx).date()
}

/// The time of day in the rule file's zone.
#[inline]
pub fn time_of(moment: impl Moment, cx: &Context) -> Time {
    to_local(moment, cx).time()
}

/// The time since midnight.
pub fn time_to_interval(time: Time) -> Interval {
    Interval::from_micros(time.0)
}

/// The time of day an interval after midnight.
pub fn interval_to_time(interval: Interval) -> Time {
    Timestamp(interval.micros).time()
}

/// What the clocks of a named zone read at an instant.
pub fn local_in(name: Text<'_>, instant: Timestamptz) -> Result<Timestamp, Fault> {
    Ok(instant.to_local(&zone(name)?))
}

/// [`local_in`], with the zone last.
pub fn convert_tz(instant: Timestamptz, name: Text<'_>) -> Result<Timestamp, Fault> {
    local_in(name, instant)
}

/// The instant at which the clocks of a named zone read `local`.
pub fn instant_in(name: Text<'_>, local: Timestamp) -> Result<Timestamptz, Fault> {
    Ok(local.in_zone(&zone(name)?))
}

/// The instant that a whole number counts to, in the unit that [`EpochUnit::guess`] gives.
#[inline]
pub fn int_to_instant(count: i64, cx: &Context) -> Result<Timestamptz, Fault> {
    Timestamptz::from_json(Json::Int(count), cx)
}

/// As [`int_to_instant`], with a fraction.
#[inline]
pub fn float_to_instant(count: f64, cx: &Context) -> Result<Timestamptz, Fault> {
    Timestamptz::from_json(Json::Float(count), cx)
}

/// The instant this many seconds after 1970.
#[inline]
pub fn from_seconds(seconds: f64) -> Result<Timestamptz, Fault> {
    EpochUnit::Seconds.to_micros(Number::Float(seconds)).map(Timestamptz)
}

/// Whole seconds since 1970.
#[inline]
pub fn epoch_seconds(moment: impl Moment) -> i64 {
    moment.micros().div_euclid(SECOND)
}

/// Whole milliseconds since 1970.
#[inline]
pub fn epoch_ms(moment: impl Moment) -> i64 {
    moment.micros().div_euclid(MILLISECOND)
}

/// The date with these parts.
pub fn make_date(year: i64, month: i64, day: i64) -> Result<Date, Fault> {
    Date::from_parts(year, month, day)
}

/// The time of day with these parts.
pub fn make_time(hour: i64, minute: i64, seconds: f64) -> Result<Time, Fault> {
    Time::from_parts(hour, minute, seconds_to_micros(seconds)?)
}

/// The timestamp with these parts.
pub fn make_timestamp(
    year: i64,
    month: i64,
    day: i64,
    hour: i64,
    minute: i64,
    seconds: f64,
) -> Result<Timestamp, Fault> {
    make_date(year, month, day)?.at(make_time(hour, minute, seconds)?)
}

/// The instant with these parts in the rule file's zone.
#[expect(clippy::too_many_arguments, reason = "the SQL function has them")]
pub fn datetime_from_parts(
    year: i64,
    month: i64,
    day: i64,
    hour: i64,
    minute: i64,
    second: i64,
    millisecond: i64,
    cx: &Context,
) -> Result<Timestamptz, Fault> {
    if !(0..1000).contains(&millisecond) {
        return Err(Fault::OUT_OF_RANGE);
    }
    let seconds = second as f64 + millisecond as f64 / 1000.0;
    Ok(to_instant(make_timestamp(year, month, day, hour, minute, seconds)?, cx))
}

/// The host's clock.
#[inline]
pub fn now(cx: &Context) -> Timestamptz {
    Timestamptz(cx.now().wall)
}

/// The host's clock, in milliseconds since 1970.
#[inline]
pub fn now_ms(cx: &Context) -> i64 {
    epoch_ms(now(cx))
}

/// The host's clock in the rule file's zone.
pub fn local_now(cx: &Context) -> Timestamp {
    to_local(now(cx), cx)
}

/// Today in the rule file's zone.
pub fn current_date(cx: &Context) -> Date {
    local_now(cx).date()
}

/// The time of day in the rule file's zone.
pub fn current_time(cx: &Context) -> Time {
    local_now(cx).time()
}
