//! The values of numbers that the scanner has validated.
//!
//! Sensors send short numbers, which are converted eight digits at a time in one register.

use super::token::{non_digits, word};
use crate::value::Number;

const POWERS_OF_TEN: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// The value of a valid JSON number.
#[inline]
pub(crate) fn number(text: &[u8]) -> Number {
    let mut padded = [0; 16];
    match text.len() {
        // Two overlapping copies of a fixed size need no call to `memcpy`.
        len @ 4..=7 => {
            let half = |at: usize| {
                u64::from(u32::from_le_bytes([text[at], text[at + 1], text[at + 2], text[at + 3]]))
            };
            padded[..8]
                .copy_from_slice(&(half(0) | half(len - 4) << (8 * (len - 4))).to_le_bytes());
            leading_number(&padded, len)
        }
        len @ 1..=3 => {
            let part = |at: usize| u64::from(text[at]) << (8 * at);
            padded[..8].copy_from_slice(&(part(0) | part(len / 2) | part(len - 1)).to_le_bytes());
            leading_number(&padded, len)
        }
        len => leading_number(text, len),
    }
}

/// The value of the valid JSON number in the first `len` bytes. Bytes after it make this faster.
#[inline(always)]
pub(super) fn leading_number(input: &[u8], len: usize) -> Number {
    let negative = input[0] == b'-';
    let sign = usize::from(negative);
    match short(&input[sign..], len - sign) {
        Some(Number::Int(int)) => Number::Int(if negative { -int } else { int }),
        Some(Number::Float(float)) => Number::Float(if negative { -float } else { float }),
        None => long(&input[..len]),
    }
}

/// A whole number of up to 16 digits, or a decimal of up to 8 characters.
#[inline(always)]
fn short(input: &[u8], len: usize) -> Option<Number> {
    let head = word(input, 0)?;
    if len > 8 {
        let tail = word(input, len - 8)
            .filter(|tail| len <= 16 && non_digits(head) | non_digits(*tail) == 0)?;
        return Some(Number::Int(
            (first_digits(head, len - 8) * 100_000_000 + first_digits(tail, 8)) as i64,
        ));
    }
    let whole = non_digits(head).trailing_zeros() as usize / 8;
    if whole >= len {
        return Some(Number::Int(first_digits(head, len) as i64));
    }
    let before_point = (1 << (8 * whole)) - 1;
    let joined = head & before_point | (head >> 8) & !before_point;
    let is_plain = (head >> (8 * whole)) as u8 == b'.'
        && non_digits(joined).trailing_zeros() as usize / 8 >= len - 1;
    if !is_plain {
        return None;
    }
    // Both operands are exact, so the quotient is correctly rounded.
    let digits = first_digits(joined, len - 1) as i64 as f64;
    Some(Number::Float(digits / POWERS_OF_TEN[(len - 1 - whole) & 7]))
}

/// The value of the first `count` bytes of a word, which are 1 to 8 digits.
#[inline(always)]
fn first_digits(word: u64, count: usize) -> u64 {
    let digits = (word << (8 * (8 - count))) & 0x0F0F_0F0F_0F0F_0F0F;
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

fn long(text: &[u8]) -> Number {
    let whole = || str::from_utf8(text).ok()?.parse().ok();
    let is_whole = text[1..].iter().all(u8::is_ascii_digit);
    match is_whole.then(whole).flatten() {
        Some(int) => Number::Int(int),
        None => Number::Float(fast_float2::parse(text).unwrap_or(f64::NAN)),
    }
}
