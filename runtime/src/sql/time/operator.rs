//! `+`, `-`, `*` and `/`.

use super::{Moment, interval_to_time, midnight};
use crate::value::temporal::{DAY, narrow};
use crate::value::{Date, Interval, Time, Timestamp};
use crate::{Context, Fault};

/// `moment + interval`.
#[inline]
pub fn add<T: Moment>(moment: T, interval: Interval, cx: &Context) -> Result<T, Fault> {
    moment.after(interval, cx.zone())
}

/// `interval + moment`.
#[inline]
pub fn add_to<T: Moment>(interval: Interval, moment: T, cx: &Context) -> Result<T, Fault> {
    add(moment, interval, cx)
}

/// `moment - interval`.
#[inline]
pub fn subtract<T: Moment>(moment: T, interval: Interval, cx: &Context) -> Result<T, Fault> {
    add(moment, negate(interval)?, cx)
}

/// `moment - moment`, as days of 24 hours and time.
#[inline]
pub fn between<T: Moment>(end: T, start: T) -> Result<Interval, Fault> {
    let micros = end.micros().checked_sub(start.micros()).ok_or(Fault::OUT_OF_RANGE)?;
    Ok(Interval { months: 0, days: (micros / DAY) as i32, micros: micros % DAY })
}

/// `date + interval`.
pub fn date_add(date: Date, interval: Interval) -> Result<Timestamp, Fault> {
    midnight(date)?.plus(interval)
}

/// `interval + date`.
pub fn add_to_date(interval: Interval, date: Date) -> Result<Timestamp, Fault> {
    date_add(date, interval)
}

/// `date - interval`.
pub fn date_subtract(date: Date, interval: Interval) -> Result<Timestamp, Fault> {
    date_add(date, negate(interval)?)
}

/// `date + days`.
pub fn add_days(date: Date, days: i32) -> Result<Date, Fault> {
    date.plus_days(days.into())
}

/// `days + date`.
pub fn add_days_to(days: i32, date: Date) -> Result<Date, Fault> {
    add_days(date, days)
}

/// `date - days`.
pub fn subtract_days(date: Date, days: i32) -> Result<Date, Fault> {
    date.plus_days(-i64::from(days))
}

/// `date - date`.
pub fn days_between(end: Date, start: Date) -> Result<i32, Fault> {
    narrow(i64::from(end.0) - i64::from(start.0))
}

/// `date + time`.
pub fn date_at(date: Date, time: Time) -> Result<Timestamp, Fault> {
    date.at(time)
}

/// `time + date`.
pub fn time_on(time: Time, date: Date) -> Result<Timestamp, Fault> {
    date.at(time)
}

/// `time + interval`, around the clock.
pub fn time_add(time: Time, interval: Interval) -> Time {
    Timestamp(time.0 + interval_to_time(interval).0).time()
}

/// `interval + time`, around the clock.
pub fn add_to_time(interval: Interval, time: Time) -> Time {
    time_add(time, interval)
}

/// `time - interval`, around the clock.
pub fn time_subtract(time: Time, interval: Interval) -> Time {
    Timestamp(time.0 - interval_to_time(interval).0).time()
}

/// `time - time`.
pub fn time_between(end: Time, start: Time) -> Interval {
    Interval::from_micros(end.0 - start.0)
}

/// `interval + interval`.
#[inline]
pub fn interval_add(left: Interval, right: Interval) -> Result<Interval, Fault> {
    left.plus(1, right)
}

/// `interval - interval`.
#[inline]
pub fn interval_subtract(left: Interval, right: Interval) -> Result<Interval, Fault> {
    left.plus(-1, right)
}

/// `-interval`.
#[inline]
pub fn negate(interval: Interval) -> Result<Interval, Fault> {
    interval_subtract(Interval::default(), interval)
}

/// `interval * number`.
pub fn multiply(interval: Interval, factor: f64) -> Result<Interval, Fault> {
    interval.scaled(|part| part * factor)
}

/// `number * interval`.
pub fn times(factor: f64, interval: Interval) -> Result<Interval, Fault> {
    multiply(interval, factor)
}

/// `interval / number`, which is null for zero.
pub fn divide(interval: Interval, divisor: f64) -> Result<Option<Interval>, Fault> {
    (divisor != 0.0).then(|| interval.scaled(|part| part / divisor)).transpose()
}
