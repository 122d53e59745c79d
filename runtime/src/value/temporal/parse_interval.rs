//! Intervals as Postgres, ISO 8601 and Go write them.

use std::str::FromStr;

use super::{Cursor, DAY, DAYS_PER_MONTH, Interval, Unit};
use crate::Fault;

const NOT_AN_INTERVAL: Fault = Fault("not an interval such as '5 minutes', '1h30m' or 'PT90S'");

/// Amounts are counted exactly to this many decimal places.
const PLACES: usize = 12;
const ONE: i128 = 10_i128.pow(PLACES as u32);

/// The sum of the parts read so far, with `micros` in units of 1 / [`ONE`].
#[derive(Default)]
struct Total {
    months: i128,
    days: i128,
    micros: i128,
}

impl Total {
    /// Adds `amount` / [`ONE`] units. What is left of a month is days, and of a day, time.
    fn add(&mut self, amount: i128, unit: Unit) -> Option<()> {
        if let Some(months) = unit.months() {
            let months = amount * i128::from(months);
            if unit != Unit::Month {
                self.months += round(months);
                return Some(());
            }
            self.months += months / ONE;
            return self.add(months % ONE * i128::from(DAYS_PER_MONTH), Unit::Day);
        }
        let length = unit.micros()?;
        let micros = if length >= DAY {
            let days = amount * i128::from(length / DAY);
            self.days += days / ONE;
            days % ONE * i128::from(DAY)
        } else {
            // What saturates is far out of range, and is refused as that at the end.
            amount.saturating_mul(length.into())
        };
        self.micros = self.micros.saturating_add(micros);
        Some(())
    }

    fn finish(self, sign: i128) -> Option<Interval> {
        Some(Interval {
            months: (sign * self.months).try_into().ok()?,
            days: (sign * self.days).try_into().ok()?,
            micros: (sign * round(self.micros)).try_into().ok()?,
        })
    }

    /// Adds `1 day -2 hours`, `1 day 02:03:04.5` or `1h30m`, and gives the sign of the whole.
    fn add_words(&mut self, mut cursor: Cursor<'_>) -> Option<i128> {
        cursor.one_of(b"@");
        cursor.spaces();
        let mut sign = 1;
        loop {
            sign = cursor.sign().map_or(sign, i128::from);
            cursor.spaces();
            self.add_part(sign, &mut cursor)?;
            cursor.one_of(b",");
            // A sign reaches as far as the next space: `-1h30m` is 90 minutes back.
            if cursor.spaces() {
                sign = 1;
            }
            let is_ago = cursor.keyword(&["ago"]).is_some();
            if is_ago || cursor.is_done() {
                return cursor.is_done().then_some(if is_ago { -1 } else { 1 });
            }
        }
    }

    fn add_part(&mut self, sign: i128, cursor: &mut Cursor<'_>) -> Option<()> {
        let amount = sign * amount(cursor)?;
        if cursor.one_of(b":").is_some() {
            return self.add_clock(sign, amount, cursor);
        }
        let mut ahead = *cursor;
        ahead.spaces();
        let word = str::from_utf8(ahead.word()).ok()?;
        if word.is_empty() {
            // A bare number is seconds at the end, and days before a clock reading.
            let is_days = cursor.0.starts_with(b" ") && ahead.0.contains(&b':');
            let unit =
                if ahead.is_done() { Some(Unit::Second) } else { is_days.then_some(Unit::Day) };
            return self.add(amount, unit?);
        }
        *cursor = ahead;
        if word.eq_ignore_ascii_case("ns") {
            return self.add(amount / 1000, Unit::Microsecond);
        }
        self.add(amount, Unit::parse_length(word)?)
    }

    /// Adds `hours:`, `hours:minutes`, `hours:minutes:seconds` or `minutes:seconds.fraction`.
    fn add_clock(&mut self, sign: i128, first: i128, cursor: &mut Cursor<'_>) -> Option<()> {
        let has_point = cursor.0.iter().take(3).any(|byte| *byte == b'.');
        let second = amount(cursor).unwrap_or(0);
        let third = cursor.one_of(b":").map(|_| amount(cursor).unwrap_or(0));
        let (hours, minutes, seconds) = match third {
            None if has_point => (0, first.abs(), second),
            _ => (first, second, third.unwrap_or(0)),
        };
        (minutes < 60 * ONE && seconds < 61 * ONE).then_some(())?;
        self.add(hours, Unit::Hour)?;
        self.add(sign * minutes, Unit::Minute)?;
        self.add(sign * seconds, Unit::Second)
    }

    /// Adds what follows the `P` of `P1Y2M3DT4H5M6.5S`.
    fn add_iso(&mut self, mut cursor: Cursor<'_>) -> Option<()> {
        let mut in_time = false;
        loop {
            in_time |= cursor.one_of(b"Tt").is_some();
            let amount = i128::from(cursor.sign().unwrap_or(1)) * amount(&mut cursor)?;
            match (in_time, cursor.one_of(b"YMWDHSymwdhs")?.to_ascii_uppercase()) {
                (false, b'Y') => self.add(amount, Unit::Year),
                (false, b'M') => self.add(amount, Unit::Month),
                (false, b'W') => self.add(amount, Unit::Week),
                (false, b'D') => self.add(amount, Unit::Day),
                (true, b'H') => self.add(amount, Unit::Hour),
                (true, b'M') => self.add(amount, Unit::Minute),
                // As in a timestamp, digits beyond the microsecond are dropped.
                (true, b'S') => self.add(amount - amount % (ONE / 1_000_000), Unit::Second),
                _ => None,
            }?;
            if cursor.is_done() {
                return Some(());
            }
        }
    }
}

/// An unsigned decimal number, in units of 1 / [`ONE`].
fn amount(cursor: &mut Cursor<'_>) -> Option<i128> {
    let whole = cursor.number(1..=18);
    let fraction =
        cursor.attempt(|cursor| cursor.one_of(b".").and_then(|_| cursor.decimals(PLACES)));
    whole.or(fraction)?;
    Some(i128::from(whole.unwrap_or(0)) * ONE + i128::from(fraction.unwrap_or(0)))
}

/// `amount` / [`ONE`], with ties going to the even number.
fn round(amount: i128) -> i128 {
    let (floor, rest) = (amount.div_euclid(ONE), amount.rem_euclid(ONE));
    floor + i128::from(2 * rest + (floor & 1) > ONE)
}

impl FromStr for Interval {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        let mut cursor = Cursor(text.trim_ascii().as_bytes());
        let mut total = Total::default();
        let iso_sign = cursor.attempt(|cursor| {
            let sign = cursor.sign().unwrap_or(1);
            cursor.one_of(b"Pp").map(|_| i128::from(sign))
        });
        let sign = match iso_sign {
            Some(sign) => total.add_iso(cursor).map(|()| sign),
            None => total.add_words(cursor),
        };
        total.finish(sign.ok_or(NOT_AN_INTERVAL)?).ok_or(Fault::OUT_OF_RANGE)
    }
}
