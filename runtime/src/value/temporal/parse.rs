//! Dates and times, as programs and people write them.

use std::str::FromStr;

use jiff::tz::TimeZone;

use super::zone::host_zone_named;
use super::{
    Cursor, DAY, Date, HOUR, MONTH_NAMES, SECOND, Time, Timestamp, Timestamptz, WEEKDAY_NAMES,
};
use crate::value::Micros;
use crate::{Context, Fault};

const NOT_A_DATE: Fault = Fault("not a date or time such as 2026-04-03 14:05:00");
const NOT_A_TIME: Fault = Fault("not a time of day such as 14:05:00");
const AMBIGUOUS: Fault = Fault(
    "day and month are ambiguous in this date; say which comes first with SET datestyle = 'DMY' or 'MDY'",
);

const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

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
            None if *zone == TimeZone::UTC => Timestamptz(self.local.0),
            None => self.local.in_zone(zone),
        }
    }

    /// The form that nearly all events use, whose fields are at fixed places.
    #[inline(always)]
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
        let days = days_since_1970(pair(0)? * 100 + pair(2)?, pair(5)?, pair(8)?)?;
        let (fraction, rest) = fraction(rest);
        let time = Time::from_parts(pair(11)?, pair(14)?, pair(17)? * SECOND + fraction).ok()?;
        let offset = match rest {
            [] => None,
            [b'Z'] => Some(0),
            _ => {
                let mut rest = Cursor(rest);
                Some(rest.offset().filter(|_| rest.is_done())?)
            }
        };
        Some(Self { local: Timestamp(days * DAY + time.0), offset })
    }

    fn any_form(text: &[u8], order: Option<DateOrder>) -> Result<Self, Fault> {
        // Systems put no-break spaces before `PM`.
        if let Ok(text) = str::from_utf8(text)
            && text.contains(NO_BREAK_SPACES)
        {
            return Self::any_form(text.replace(NO_BREAK_SPACES, " ").as_bytes(), order);
        }
        let mut cursor = Cursor(text.trim_ascii());
        cursor.name(&WEEKDAY_NAMES);
        skip_punctuation(&mut cursor);
        if let Some(written) = Self::year_after_time(cursor) {
            return written;
        }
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

    /// `Apr  3 14:05:09 2026`, as C's `ctime` writes. The `date` command adds a zone before the year.
    fn year_after_time(mut cursor: Cursor<'_>) -> Option<Result<Self, Fault>> {
        let month = month_name(&mut cursor)?;
        cursor.spaces();
        let day = cursor.number(1..=2)?;
        cursor.spaces().then_some(())?;
        let time = time(&mut cursor).filter(|_| cursor.spaces())?;
        let (zone_name, year) = cursor.0.split_last_chunk::<4>()?;
        let date = Date::from_parts(Cursor(year).number(4..=4)?, month, day);
        Some(date.and_then(|date| date.at(time?)).and_then(|local| {
            let offset = match zone_name.trim_ascii() {
                [] => None,
                name => Some(zone(Cursor(name), local).ok_or(NOT_A_DATE)?),
            };
            Ok(Self { local, offset })
        }))
    }
}

/// The number of a day of the years 1 to 9999, in a tenth of the time that the calendar takes.
/// It leaves 29 February to the calendar.
#[inline(always)]
fn days_since_1970(year: i64, month: i64, day: i64) -> Option<i64> {
    const DAYS_BEFORE: [i64; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    const FROM_YEAR_0_TO_1970: i64 = 719_528;
    let [before, through] = *DAYS_BEFORE.get(usize::try_from(month - 1).ok()?..)?.first_chunk()?;
    let leaping = u32::try_from(year - i64::from(month <= 2)).ok()?;
    let leap_days = i64::from(leaping / 4 - leaping / 100 + leaping / 400);
    (1..=through - before)
        .contains(&day)
        .then_some(365 * year + leap_days + before + day - FROM_YEAR_0_TO_1970)
}

/// The microseconds behind a decimal point, if the text starts with one, and the rest.
#[inline(always)]
fn fraction(text: &[u8]) -> (Micros, &[u8]) {
    const PLACES: [Micros; 6] = [100_000, 10_000, 1000, 100, 10, 1];
    let [b'.', digits @ ..] = text else { return (0, text) };
    let (mut micros, mut len) = (0, 0);
    while let Some(digit @ b'0'..=b'9') = digits.get(len) {
        micros += Micros::from(digit - b'0') * PLACES.get(len).unwrap_or(&0);
        len += 1;
    }
    (micros, if len == 0 { text } else { &digits[len..] })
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

/// `3 Apr 2026`, `03-Apr-26` or `April 3rd, 2026`.
fn month_named(cursor: &mut Cursor<'_>) -> Option<[i64; 3]> {
    let leading_month = month_name(cursor);
    skip_punctuation(cursor);
    let day = cursor.number(1..=2)?;
    cursor.keyword(&["st", "nd", "rd", "th"]);
    let after_day = skip_punctuation(cursor);
    let month = after_day.and(leading_month).or_else(|| month_name(cursor))?;
    // Spreadsheets write two digits of the year between hyphens.
    let may_be_short = leading_month.is_none() && cursor.0.starts_with(b"-");
    skip_punctuation(cursor);
    let short_year = |cursor: &mut Cursor<'_>| cursor.number(2..=2).filter(|_| may_be_short);
    let year = cursor.number(4..=4).or_else(|| short_year(cursor).map(full_year))?;
    Some([year, month, day])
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
        None => Some(local.0 - local.in_zone(&host_zone_named(whole)?).0),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_count_of_days_agrees_with_the_calendar() {
        for year in [1, 4, 1900, 1969, 1970, 2000, 2024, 2026, 2100, 9999] {
            for (month, day) in (0..14).flat_map(|month| (0..33).map(move |day| (month, day))) {
                let date =
                    Date::from_parts(year, month, day).ok().filter(|_| (month, day) != (2, 29));
                assert_eq!(days_since_1970(year, month, day), date.map(|date| date.0.into()));
            }
        }
    }

    #[test]
    fn the_spellings_of_spreadsheets_and_unix_are_read() {
        let instant = |text: &str| Timestamptz::parse(text.as_bytes(), &TimeZone::UTC).unwrap();
        for text in [
            "29-Feb-24 14:05",
            "Feb 29, 2024, 2:05\u{202f}PM",
            "Thu Feb 29 14:05:00 2024",
            "Thu Feb 29 09:05:00 AM EST 2024",
            "2024-02-29 14:05:00,0",
        ] {
            assert_eq!(instant(text), Timestamptz(1_709_215_500 * SECOND), "{text}");
        }
    }
}
