//! Writing and reading dates by a pattern.

use jiff::tz::TimeZone;

use super::pattern::{Case, Field, JAVA, Named, Notation, POSTGRES, Piece};
use super::{Moment, from_seconds};
use crate::value::temporal::{
    Cursor, HOUR, MINUTE, MONTH_NAMES, SECOND, WEEKDAY_NAMES, Written, full_year, write_padded,
};
use crate::value::{Date, Interval, Json, Micros, Text, Time, Timestamptz};
use crate::{Context, Fault};

const HALVES_OF_DAY: [&str; 2] = ["AM", "PM"];

/// What a pattern can show of a moment or of an interval.
struct Shown<'a> {
    year: i64,
    month: i64,
    day: i64,
    clock: Micros,
    date: Date,
    instant: Timestamptz,
    zone: &'a TimeZone,
}

impl Shown<'_> {
    /// A field, and the amount whose sign widens it, as in Postgres.
    fn number(&self, field: Field) -> (i64, i64) {
        let (calendar, hour) = (|| self.date.calendar(), self.clock / HOUR);
        let signed = |number| (number, number);
        match field {
            Field::Year => signed(self.year),
            Field::ShortYear => (self.year % 100, self.year),
            Field::IsoYear => (calendar().iso_year(), self.year),
            Field::ShortIsoYear => (calendar().iso_year() % 100, self.year),
            Field::Quarter => signed((self.month + 2) / 3),
            Field::Month => signed(self.month),
            Field::IsoWeek => signed(calendar().twin.iso_week_date().week().into()),
            Field::DayOfYear => signed(calendar().twin.day_of_year().into()),
            Field::Day => (self.day, 0),
            Field::Weekday => signed(i64::from(calendar().weekday()) + 1),
            Field::IsoWeekday => signed(calendar().twin.weekday().to_monday_one_offset().into()),
            Field::Hour => signed(hour),
            Field::Hour12 => (if hour % 12 == 0 { 12 } else { hour % 12 }, hour),
            Field::Minute => signed(self.clock % HOUR / MINUTE),
            Field::Second => signed(self.clock % MINUTE / SECOND),
        }
    }

    fn name(&self, of: Named) -> &'static str {
        match of {
            Named::Month => self.date.calendar().month_name(),
            Named::Weekday => self.date.calendar().weekday_name(),
            Named::HalfOfDay => HALVES_OF_DAY[usize::from(self.clock / HOUR % 24 >= 12)],
        }
    }

    fn write(&self, piece: Piece, out: &mut Vec<u8>) {
        let offset = || self.instant.offset_in(self.zone);
        match piece {
            Piece::Literal(byte) => out.push(byte),
            Piece::Number(field, width) => {
                let (number, leader) = self.number(field);
                write_padded(
                    number,
                    width + usize::from(leader < 0) - usize::from(number < 0),
                    out,
                );
            }
            Piece::Name { of, letters, width, case } => {
                let end = out.len() + width;
                out.extend(self.name(of).bytes().take(letters).map(|letter| match case {
                    Case::Upper => letter.to_ascii_uppercase(),
                    Case::Lower => letter.to_ascii_lowercase(),
                    Case::Usual => letter,
                }));
                out.resize(out.len().max(end), b' ');
            }
            Piece::Fraction { digits, point } => {
                out.extend(point.then_some(b'.'));
                write_padded(self.clock % SECOND * 10_i64.pow(digits as u32) / SECOND, digits, out);
            }
            Piece::Offset { utc_as_z: true, .. } if offset() == 0 => out.push(b'Z'),
            Piece::Offset { separator, .. } => {
                out.push(if offset() < 0 { b'-' } else { b'+' });
                write_padded(offset().abs() / HOUR, 2, out);
                if let Some(separator) = separator {
                    out.extend_from_slice(separator.as_bytes());
                    self.write(Piece::OffsetMinutes, out);
                }
            }
            Piece::OffsetMinutes => write_padded(offset().abs() % HOUR / MINUTE, 2, out),
            Piece::Zone => self.instant.write_abbreviation(self.zone, out),
        }
    }

    fn by<'a>(&self, notation: &Notation, pattern: Text<'_>, cx: &'a Context) -> Text<'a> {
        cx.text(|out| notation.pieces(pattern.as_bytes()).for_each(|piece| self.write(piece, out)))
    }
}

fn shown<T: Moment>(moment: T, cx: &Context) -> Shown<'_> {
    let local = moment.local(cx.zone());
    let day = local.date().calendar();
    Shown {
        year: day.year,
        month: day.twin.month().into(),
        day: day.twin.day().into(),
        clock: local.time().0,
        date: local.date(),
        instant: Timestamptz(moment.micros()),
        zone: T::clock_zone(cx.zone()),
    }
}

/// Lays a moment out by a pattern such as `YYYY-MM-DD HH24:MI:SS`.
pub fn to_char<'a>(moment: impl Moment, pattern: Text<'_>, cx: &'a Context) -> Text<'a> {
    shown(moment, cx).by(&POSTGRES, pattern, cx)
}

/// [`to_char`] for an interval.
pub fn interval_to_char<'a>(interval: Interval, pattern: Text<'_>, cx: &'a Context) -> Text<'a> {
    let (months, day) = (i64::from(interval.months), i64::from(interval.days));
    let date = Date::first_of_month(months - 1).and_then(|first| first.plus_days(day - 1));
    let shown = Shown {
        year: months / 12,
        month: months % 12,
        day,
        clock: interval.micros,
        date: date.unwrap_or(Date(0)),
        instant: Timestamptz(0),
        zone: &TimeZone::UTC,
    };
    shown.by(&POSTGRES, pattern, cx)
}

/// Lays a moment out by a pattern such as `yyyy-MM-dd HH:mm:ss`.
pub fn format_time<'a>(moment: impl Moment, pattern: Text<'_>, cx: &'a Context) -> Text<'a> {
    shown(moment, cx).by(&JAVA, pattern, cx)
}

/// `2026-04-03 14:05:09` as a schemaless value, which other date functions can read again.
pub(super) fn plain_text(instant: Timestamptz, cx: &Context) -> Json<'_> {
    Json::Text(format_time(instant, Text::new("yyyy-MM-dd HH:mm:ss"), cx))
}

/// The instant this many seconds after 1970, as text.
pub fn from_unix_time(seconds: f64, cx: &Context) -> Result<Json<'_>, Fault> {
    Ok(plain_text(from_seconds(seconds)?, cx))
}

/// The fields that a pattern has found so far.
#[derive(Default)]
struct Found {
    year: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    days_into_year: i64,
    hour: i64,
    half_of_day: Option<i64>,
    minute: i64,
    micros: Micros,
    offset: Option<Micros>,
}

impl Found {
    fn read(&mut self, piece: Piece, cursor: &mut Cursor<'_>) -> Option<()> {
        match piece {
            Piece::Literal(byte) if byte.is_ascii_alphanumeric() => _ = cursor.one_of(&[byte])?,
            // Any separator stands for any other. A sign may belong to an offset, and is left for it.
            Piece::Literal(byte) => {
                if !cursor.spaces() {
                    cursor.one_of(&[byte, b'/', b'.', b':', b',']);
                }
            }
            Piece::Number(field, width) => {
                cursor.one_of(b"-");
                let number =
                    cursor.number(1..=if field == Field::Year { 4 } else { width.max(2) })?;
                match field {
                    Field::Year => self.year = Some(number),
                    Field::ShortYear => self.year = Some(full_year(number)),
                    Field::Month => self.month = Some(number),
                    Field::Day => self.day = Some(number),
                    Field::DayOfYear => self.days_into_year = number - 1,
                    Field::Hour | Field::Hour12 => self.hour = number,
                    Field::Minute => self.minute = number,
                    Field::Second => self.micros += number * SECOND,
                    Field::Weekday | Field::IsoWeekday | Field::Quarter => {}
                    Field::IsoYear | Field::ShortIsoYear | Field::IsoWeek => return None,
                }
            }
            Piece::Name { of: Named::Month, .. } => {
                self.month = Some(cursor.name(&MONTH_NAMES)? as i64 + 1)
            }
            Piece::Name { of: Named::Weekday, .. } => _ = cursor.name(&WEEKDAY_NAMES)?,
            Piece::Name { .. } => self.half_of_day = Some(cursor.keyword(&HALVES_OF_DAY)? as i64),
            Piece::Fraction { .. } => {
                cursor.one_of(b".");
                self.micros += cursor.decimals(6)?;
            }
            Piece::Offset { .. } => self.offset = Some(cursor.offset()?),
            // The offset's hours have taken its minutes with them.
            Piece::OffsetMinutes => {}
            Piece::Zone => self.offset = Some(cursor.keyword(&["UTC", "GMT", "Z"]).map(|_| 0)?),
        }
        Some(())
    }
}

fn parse(text: Text<'_>, notation: &Notation, pattern: Text<'_>) -> Result<Written, Fault> {
    let mut cursor = Cursor(text.as_bytes().trim_ascii());
    let mut found = Found::default();
    let fits = notation
        .pieces(pattern.as_bytes())
        .all(|piece| cursor.is_done() || found.read(piece, &mut cursor).is_some());
    if !fits || !cursor.is_done() || text.as_bytes().trim_ascii().is_empty() {
        return Err(Fault("the text does not fit the pattern"));
    }
    let [year, month, day] = [found.year, found.month, found.day].map(|part| part.unwrap_or(1));
    let hour = found.half_of_day.map_or(found.hour, |half| found.hour % 12 + 12 * half);
    let date = Date::from_parts(year, month, day)?.plus_days(found.days_into_year)?;
    let local = date.at(Time::from_parts(hour, found.minute, found.micros)?)?;
    Ok(Written { local, offset: found.offset })
}

/// Reads an instant by a pattern of [`to_char`].
pub fn to_timestamp(text: Text<'_>, pattern: Text<'_>, cx: &Context) -> Result<Timestamptz, Fault> {
    Ok(parse(text, &POSTGRES, pattern)?.instant(cx.zone()))
}

/// Reads a date by a pattern of [`to_char`].
pub fn to_date(text: Text<'_>, pattern: Text<'_>) -> Result<Date, Fault> {
    Ok(parse(text, &POSTGRES, pattern)?.local.date())
}

/// Reads an instant by a pattern of [`format_time`], giving text.
pub fn date_parse<'a>(
    text: Text<'_>,
    pattern: Text<'_>,
    cx: &'a Context,
) -> Result<Json<'a>, Fault> {
    Ok(plain_text(parse(text, &JAVA, pattern)?.instant(cx.zone()), cx))
}
