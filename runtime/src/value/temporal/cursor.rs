//! The small pieces that dates, times and intervals are written in.

use std::ops::RangeInclusive;

use super::{HOUR, MINUTE, SECOND};
use crate::value::Micros;

/// Text that is still to be read. A method that finds nothing consumes nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn is_done(self) -> bool {
        self.0.is_empty()
    }

    /// Runs `read`, and goes back if it finds nothing.
    #[inline]
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    /// The next byte, if it is one of `choices`.
    #[inline]
    pub fn one_of(&mut self, choices: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first()?;
        choices.iter().copied().find(|choice| *choice == first).inspect(|_| self.0 = rest)
    }

    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| wanted(byte)).count());
        self.0 = rest;
        taken
    }

    /// Skips white space, and says whether there was any.
    pub fn spaces(&mut self) -> bool {
        !self.take_while(u8::is_ascii_whitespace).is_empty()
    }

    /// A run of letters, which may be empty.
    pub fn word(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
    }

    /// Which of `words` comes next, in any letter case.
    pub fn keyword(&mut self, words: &[&str]) -> Option<usize> {
        self.attempt(|cursor| {
            let found = cursor.word();
            words.iter().position(|word| found.eq_ignore_ascii_case(word.as_bytes()))
        })
    }

    /// Which of `names` comes next, whole or cut to three letters or more.
    pub fn name(&mut self, names: &[&str]) -> Option<usize> {
        self.attempt(|cursor| {
            let found = Some(cursor.word()).filter(|word| word.len() >= 3)?;
            names.iter().position(|name| {
                name.as_bytes().get(..found.len()).is_some_and(|it| it.eq_ignore_ascii_case(found))
            })
        })
    }

    /// A number of as many digits as `lengths` allows, which must be at most 18.
    #[inline]
    pub fn number(&mut self, lengths: RangeInclusive<usize>) -> Option<i64> {
        let digits = self.0.iter().take(*lengths.end()).take_while(|byte| byte.is_ascii_digit());
        let (length, number) = digits.fold((0, 0), |(length, number), digit| {
            (length + 1, number * 10 + i64::from(digit - b'0'))
        });
        (length >= *lengths.start()).then(|| {
            self.0 = &self.0[length..];
            number
        })
    }

    /// The digits behind a decimal point, in units of the last of `places`. Later ones are dropped.
    #[inline]
    pub fn decimals(&mut self, places: usize) -> Option<i64> {
        let before = self.0.len();
        let number = self.number(1..=places)?;
        let missing = places - (before - self.0.len());
        self.take_while(u8::is_ascii_digit);
        Some(number * 10_i64.pow(missing as u32))
    }

    /// A decimal point and its digits, as [`Cursor::decimals`] reads them, or else zero.
    #[inline]
    pub fn fraction(&mut self, places: usize) -> i64 {
        self.attempt(|cursor| cursor.one_of(b".,").and_then(|_| cursor.decimals(places)))
            .unwrap_or(0)
    }

    /// 1 for `+` and -1 for `-`.
    #[inline]
    pub fn sign(&mut self) -> Option<i64> {
        self.one_of(b"+-").map(|sign| if sign == b'-' { -1 } else { 1 })
    }

    /// An offset from UTC: `Z`, `+2`, `-0800`, `+05:30`.
    #[inline]
    pub fn offset(&mut self) -> Option<Micros> {
        if self.one_of(b"Zz").is_some() {
            return Some(0);
        }
        self.attempt(|cursor| {
            let sign = cursor.sign()?;
            let hours = cursor.number(1..=2).filter(|hours| *hours < 24)?;
            let mut sixtieths = || {
                let part = cursor.attempt(|cursor| {
                    cursor.one_of(b":");
                    cursor.number(2..=2).filter(|part| *part < 60)
                });
                part.unwrap_or(0)
            };
            Some(sign * (hours * HOUR + sixtieths() * MINUTE + sixtieths() * SECOND))
        })
    }
}
