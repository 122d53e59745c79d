//! Temporal values as text: SQL's form for people, and ISO 8601 for programs.

use core::fmt::NumBuffer;

use jiff::tz::TimeZone;

use super::{Date, HOUR, Interval, MILLISECOND, MINUTE, SECOND, Time, Timestamp, Timestamptz};
use crate::value::Micros;

/// Appends a number's sign, if it is negative, and at least `width` digits.
pub(crate) fn write_padded(number: i64, width: usize, out: &mut Vec<u8>) {
    if number < 0 {
        out.push(b'-');
    }
    let mut buffer = NumBuffer::new();
    let digits = number.unsigned_abs().format_into(&mut buffer).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}

/// The last `N` digits of a number.
#[inline]
fn digits<const N: usize>(mut number: u32) -> [u8; N] {
    let mut digits = [0; N];
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
    digits
}

/// Appends two digits of each number, each pair behind a separator.
#[inline]
fn write_pairs(separator: u8, first: u32, second: u32, out: &mut Vec<u8>) {
    let ([a, b], [c, d]) = (digits(first), digits(second));
    out.extend_from_slice(&[separator, a, b, separator, c, d]);
}

/// Appends a number of at least `N` digits, quickly if it has no more.
#[inline]
fn write_leading<const N: usize>(number: i64, out: &mut Vec<u8>) {
    if (0..10_i64.pow(N as u32)).contains(&number) {
        out.extend_from_slice(&digits::<N>(number as u32));
    } else {
        write_padded(number, N, out);
    }
}

/// Appends `HH:MM:SS`.
#[inline]
fn write_clock(micros: u64, out: &mut Vec<u8>) {
    write_leading::<2>((micros / HOUR as u64) as i64, out);
    let seconds = (micros % HOUR as u64 / SECOND as u64) as u32;
    write_pairs(b':', seconds / 60, seconds % 60, out);
}

/// Appends the fraction of a second, if there is one, with no zeros at its end.
fn write_short_fraction(micros: u64, out: &mut Vec<u8>) {
    let digits = digits::<6>((micros % SECOND as u64) as u32);
    if let Some(last) = digits.iter().rposition(|digit| *digit != b'0') {
        out.push(b'.');
        out.extend_from_slice(&digits[..=last]);
    }
}

/// Appends `+HH:MM`, and the seconds of the few historical offsets that have them.
fn write_offset(offset: Micros, out: &mut Vec<u8>) {
    out.push(if offset < 0 { b'-' } else { b'+' });
    write_clock(offset.unsigned_abs(), out);
    if offset % MINUTE == 0 {
        out.truncate(out.len() - ":00".len());
    }
}

impl Date {
    /// Appends `2026-04-03`, with ` BC` before the year 1.
    pub fn write_text(self, out: &mut Vec<u8>) {
        self.write_with_era(out, |_| ());
    }

    /// Appends `2026-04-03`.
    #[inline]
    pub fn write_iso(self, out: &mut Vec<u8>) {
        let day = self.calendar();
        write_leading::<4>(day.year, out);
        write_pairs(b'-', day.twin.month() as u32, day.twin.day() as u32, out);
    }

    /// Appends the date, then what `rest` does, then the era if it is not ours.
    fn write_with_era(self, out: &mut Vec<u8>, rest: impl FnOnce(&mut Vec<u8>)) {
        let day = self.calendar();
        let (year, era) = if day.year > 0 { (day.year, "") } else { (1 - day.year, " BC") };
        write_leading::<4>(year, out);
        write_pairs(b'-', day.twin.month() as u32, day.twin.day() as u32, out);
        rest(out);
        out.extend_from_slice(era.as_bytes());
    }
}

impl Time {
    /// Appends `14:05:09`, with 0, 3 or 6 decimals.
    pub fn write_text(self, out: &mut Vec<u8>) {
        self.write_iso(out);
    }

    /// Appends `14:05:09`, with 0, 3 or 6 decimals.
    #[inline]
    pub fn write_iso(self, out: &mut Vec<u8>) {
        write_clock(self.0.unsigned_abs(), out);
        let fraction = (self.0.unsigned_abs() % SECOND as u64) as u32;
        if fraction != 0 {
            out.push(b'.');
            out.extend_from_slice(&digits::<3>(fraction / MILLISECOND as u32));
            if !fraction.is_multiple_of(MILLISECOND as u32) {
                out.extend_from_slice(&digits::<3>(fraction));
            }
        }
    }
}

impl Timestamp {
    /// Appends `2026-04-03 14:05:09`, with 0, 3 or 6 decimals.
    pub fn write_text(self, out: &mut Vec<u8>) {
        self.write_with_offset(None, out);
    }

    /// Appends `2026-04-03T14:05:09`, with 0, 3 or 6 decimals.
    pub fn write_iso(self, out: &mut Vec<u8>) {
        self.date().write_iso(out);
        out.push(b'T');
        self.time().write_iso(out);
    }

    fn write_with_offset(self, offset: Option<Micros>, out: &mut Vec<u8>) {
        self.date().write_with_era(out, |out| {
            out.push(b' ');
            self.time().write_text(out);
            if let Some(offset) = offset {
                write_offset(offset, out);
            }
        });
    }
}

impl Timestamptz {
    /// Appends `2026-04-03 14:05:09+02:00`, as the clocks in `zone` read.
    pub fn write_text(self, out: &mut Vec<u8>, zone: &TimeZone) {
        self.to_local(zone).write_with_offset(Some(self.offset_in(zone)), out);
    }

    /// Appends `2026-04-03T12:05:09Z`, with 0, 3 or 6 decimals.
    pub fn write_iso(self, out: &mut Vec<u8>) {
        Timestamp(self.0).write_iso(out);
        out.push(b'Z');
    }
}

impl Interval {
    /// Appends `1 year 2 mons 3 days 04:05:06.5`, leaving out the parts that are zero.
    pub fn write_text(self, out: &mut Vec<u8>) {
        let mut previous = 0;
        let mut begin_part = |amount: i64, out: &mut Vec<u8>| {
            if previous != 0 {
                out.push(b' ');
            }
            if amount < 0 || previous < 0 {
                out.push(if amount < 0 { b'-' } else { b'+' });
            }
            previous = amount;
        };
        let parts = [(self.months / 12, " year"), (self.months % 12, " mon"), (self.days, " day")];
        for (amount, unit) in parts.into_iter().filter(|(amount, _)| *amount != 0) {
            begin_part(amount.into(), out);
            write_padded(amount.unsigned_abs().into(), 1, out);
            out.extend_from_slice(unit.as_bytes());
            if amount != 1 {
                out.push(b's');
            }
        }
        if self.micros != 0 || self == Self::default() {
            begin_part(self.micros, out);
            write_clock(self.micros.unsigned_abs(), out);
            write_short_fraction(self.micros.unsigned_abs(), out);
        }
    }

    /// Appends `P1Y2M3DT4H5M6.5S`, leaving out the parts that are zero.
    pub fn write_iso(self, out: &mut Vec<u8>) {
        let write_part = |amount: i64, unit: u8, out: &mut Vec<u8>| {
            if amount != 0 {
                write_padded(amount, 1, out);
                out.push(unit);
            }
        };
        out.push(b'P');
        write_part((self.months / 12).into(), b'Y', out);
        write_part((self.months % 12).into(), b'M', out);
        write_part(self.days.into(), b'D', out);
        let is_zero = self == Self::default();
        if self.micros != 0 || is_zero {
            out.push(b'T');
        }
        write_part(self.micros / HOUR, b'H', out);
        write_part(self.micros % HOUR / MINUTE, b'M', out);
        let seconds = self.micros % MINUTE;
        if seconds != 0 || is_zero {
            if seconds < 0 {
                out.push(b'-');
            }
            write_padded(seconds.abs() / SECOND, 1, out);
            write_short_fraction(seconds.unsigned_abs(), out);
            out.push(b'S');
        }
    }
}
