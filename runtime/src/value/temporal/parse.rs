//! Dates and times, as programs and people write them.

use std::str::FromStr;

use jiff::tz::TimeZone;

use super::{
    Cursor, Date, HOUR, MONTH_NAMES, SECOND, Time, Timestamp, Timestamptz, WEEKDAY_NAMES,
    zone_named,
};
use crate::value::Micros;
use crate::{Context, Fault};

const NOT_A_DATE: Fault = Fault("not a date or time such as 2026-04-03 14:05:00");
const NOT_A_TIME: Fault = Fault("not a time of day such as 14:05:00");
const AMBIGUOUS: Fault = Fault(
    "day and month are ambiguous in this date; say which comes first with SET datestyle = 'DMY' or 'MDY'",
);

/// The zone names of RFC 2822 other than UTC's, with their hours east of it.
const MAIL_ZONES: [(&str, i64); 8] = [
    ("EDT", -4),
    ("EST", -5),
    ("CDT", -5),
    ("CST", -6),
    ("MDT", -6),
    ("MST", -7),
    ("PDT", -7),
    ("PST", -8),
];

/// How to read a date such as `03/04/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DateOrder {
    /// `DMY`: the third of April.
    DayFirst,
    /// `MDY`: the fourth of March.
    MonthFirst,
}

/// A date and time as a text gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written {
    pub local: Timestamp,
    /// How far `local` is ahead of UTC, if the text says.
    pub offset: Option<Micros>,
}

impl Written {
    #[inline]
    pub fn parse(text: &[u8], order: Option<DateOrder>) -> Result<Self, Fault> {
        Self::rfc_3339(text).map_or_else(|| Self::any_form(text, order), Ok)
    }

    /// The instant, if a text without an offset is in `zone`.
    #[inline]
    pub fn instant(self, zone: &TimeZone) -> Timestamptz {
        match self.offset {
            Some(offset) => Timestamptz(self.local.0 - offset),
            None => self.local.in_zone(zone),
        }
    }

    /// The form that nearly all events use, whose fields are at fixed places.
    #[inline]
    fn rfc_3339(text: &[u8]) -> Option<Self> {
        let (head, rest) = text.split_first_chunk::<19>()?;
        let [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', _, _, b':', _, _] = head
        else {
            return None;
        };
        let pair = |at: usize| {
            let (tens, ones) = (head[at].wrapping_sub(b'0'), head[at + 1].wrapping_sub(b'0'));
            (tens < 10 && ones < 10).then(|| i64::from(tens * 10 + ones))
        };
        let mut rest = Cursor(rest);
        let date = Date::from_parts(pair(0)? * 100 + pair(2)?, pair(5)?, pair(8)?).ok()?;
        let time = Time::from_parts(pair(11)?, pair(14)?, pair(17)? * SECOND + rest.fraction(6));
        let written = Self { local: date.at(time.ok()?).ok()?, offset: rest.offset() };
        rest.is_done().then_some(written)
    }

    fn any_form(text: &[u8], order: Option<DateOrder>) -> Result<Self, Fault> {
        let mut cursor = Cursor(text.trim_ascii());
        cursor.name(&WEEKDAY_NAMES);
        skip_punctuation(&mut cursor);
        let date = date(&mut cursor, order)?;
        let time = cursor.attempt(|cursor| {
            cursor.one_of(b"Tt:_").map(drop).or_else(|| skip_punctuation(cursor))?;
            cursor.keyword(&["at"]);
            cursor.spaces();
            time(cursor)
        });
        let local = date.at(time.unwrap_or(Ok(Time::MIDNIGHT))?)?;
        cursor.spaces();
        // Behind a bare date, `-05` is more likely a mangled time than an offset.
        if time.is_none() && cursor.0.starts_with(b"-") && !cursor.0.contains(&b':') {
            return Err(NOT_A_DATE);
        }
        let offset =
            if cursor.is_done() { None } else { Some(zone(cursor, local).ok_or(NOT_A_DATE)?) };
        Ok(Self { local, offset })
    }
}

/// The year that two digits stand for.
pub(crate) fn full_year(short: i64) -> i64 {
    short + if short < 70 { 2000 } else { 1900 }
}

fn skip_punctuation(cursor: &mut Cursor<'_>) -> Option<()> {
    let skipped = cursor.take_while(|byte| byte.is_ascii_whitespace() || b",./-".contains(byte));
    (!skipped.is_empty()).then_some(())
}

fn date(cursor: &mut Cursor<'_>, order: Option<DateOrder>) -> Result<Date, Fault> {
    let [year, month, day] =
        match cursor.attempt(year_first).or_else(|| cursor.attempt(month_named)) {
            Some(parts) => parts,
            None => year_last(cursor, order).ok_or(NOT_A_DATE)??,
        };
    Date::from_parts(year, month, day)
}

/// `2026-04-03`, `2026/4/3`, `2026-Apr-03` or `20260403`.
fn year_first(cursor: &mut Cursor<'_>) -> Option<[i64; 3]> {
    let year = cursor.number(4..=4)?;
    let Some(separator) = cursor.one_of(b"-/.") else {
        return Some([year, cursor.number(2..=2)?, cursor.number(2..=2)?]);
    };
    let month = cursor.number(1..=2).or_else(|| month_name(cursor))?;
    cursor.one_of(&[separator])?;
    Some([year, month, cursor.number(1..=2)?])
}

/// `3 Apr 2026`, `03-Apr-2026` or `April 3rd, 2026`.
fn month_named(cursor: &mut Cursor<'_>) -> Option<[i64; 3]> {
    let leading_month = month_name(cursor);
    skip_punctuation(cursor);
    let day = cursor.number(1..=2)?;
    cursor.keyword(&["st", "nd", "rd", "th"]);
    let after_day = skip_punctuation(cursor);
    let month = after_day.and(leading_month).or_else(|| month_name(cursor))?;
    skip_punctuation(cursor);
    Some([cursor.number(4..=4)?, month, day])
}

/// `03.04.2026`, which always has the day first, or `03/04/2026`, which may not.
fn year_last(cursor: &mut Cursor<'_>, order: Option<DateOrder>) -> Option<Result<[i64; 3], Fault>> {
    let first = cursor.number(1..=2)?;
    let separator = cursor.one_of(b"-/.")?;
    let second = cursor.number(1..=2)?;
    cursor.one_of(&[separator])?;
    let (year, order) = match cursor.number(4..=4) {
        Some(year) if separator == b'.' => (year, Some(DateOrder::DayFirst)),
        Some(year) => (year, order),
        None => (full_year(cursor.number(2..=2)?), order),
    };
    Some(match order {
        Some(DateOrder::DayFirst) => Ok([year, second, first]),
        Some(DateOrder::MonthFirst) => Ok([year, first, second]),
        None => Err(AMBIGUOUS),
    })
}

fn month_name(cursor: &mut Cursor<'_>) -> Option<i64> {
    cursor.name(&MONTH_NAMES).map(|index| index as i64 + 1)
}

/// `8:05`, `14:05:09.25`, `140509` or `2 PM`.
fn time(cursor: &mut Cursor<'_>) -> Option<Result<Time, Fault>> {
    let mut hour = cursor.number(1..=2)?;
    let separator = cursor.0.first().filter(|byte| **byte == b':');
    let mut next_pair = || {
        cursor.attempt(|cursor| {
            (cursor.one_of(b":").as_ref() == separator).then(|| cursor.number(2..=2))?
        })
    };
    let (minute, second) = (next_pair(), next_pair());
    let micros = second.map_or(0, |second| second * SECOND + cursor.fraction(6));
    let half_of_day = cursor.attempt(|cursor| {
        cursor.spaces();
        cursor.keyword(&["am", "pm"])
    });
    match half_of_day {
        Some(half) if hour <= 12 => hour = hour % 12 + 12 * half as i64,
        None if minute.is_some() => {}
        _ => return None,
    }
    Some(Time::from_parts(hour, minute.unwrap_or(0), micros))
}

/// The offset that all the rest of a text gives to `local`.
fn zone(mut cursor: Cursor<'_>, local: Timestamp) -> Option<Micros> {
    let whole = str::from_utf8(cursor.0).ok()?;
    let utc = cursor.keyword(&["UTC", "GMT", "UT"]).map(|_| 0);
    cursor.spaces();
    if let Some(offset) = cursor.offset().or(utc) {
        // A name may repeat the offset: `+0200 CEST`, `+0200 (CEST)` or `+02:00[Europe/Paris]`.
        let is_apart = cursor.spaces();
        let is_name = is_apart && cursor.0.len() > 2 && cursor.0.iter().all(u8::is_ascii_uppercase);
        if is_name || matches!(cursor.0, [] | [b'(', .., b')'] | [b'[', .., b']']) {
            return Some(offset);
        }
    }
    match MAIL_ZONES.iter().find(|(name, _)| name.eq_ignore_ascii_case(whole)) {
        Some((_, hours)) => Some(hours * HOUR),
        None => Some(local.0 - local.in_zone(&zone_named(whole)?).0),
    }
}

impl Timestamptz {
    /// The instant that a text names. One without a zone of its own is in `zone`.
    #[inline]
    pub fn parse(text: &[u8], zone: &TimeZone) -> Result<Self, Fault> {
        Ok(Written::parse(text, None)?.instant(zone))
    }

    /// As [`Timestamptz::parse`], in the rule file's zone and order of day and month.
    #[inline]
    pub fn parse_in(text: &[u8], cx: &Context) -> Result<Self, Fault> {
        Ok(Written::parse(text, cx.date_order())?.instant(cx.zone()))
    }
}

/// As in Postgres, a zone in the text is ignored.
impl FromStr for Timestamp {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        Ok(Written::parse(text.as_bytes(), None)?.local)
    }
}

impl FromStr for Date {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        text.parse().map(Timestamp::date)
    }
}

/// As in Postgres, a date or a zone in the text is ignored.
impl FromStr for Time {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        let mut cursor = Cursor(text.trim_ascii().as_bytes());
        let time = time(&mut cursor);
        cursor.spaces();
        cursor.offset();
        time.filter(|_| cursor.is_done())
            .unwrap_or_else(|| text.parse().map(Timestamp::time).map_err(|_| NOT_A_TIME))
    }
}
