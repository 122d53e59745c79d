//! The values of numbers that the scanner has validated.
//!
//! Sensors send short numbers. One of up to 16 characters is converted in one vector register,
//! with no branch that depends on its length.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x16, i16x8, u8x16, u16x8, u64x2};

use crate::value::Number;

const LANES: usize = 16;

/// For each count, a mask that keeps so many of the last bytes.
const KEEP_LAST: [[u8; LANES]; LANES + 1] = {
    let (mut masks, mut count) = ([[0; _]; _], 1);
    while count <= LANES {
        masks[count] = (u128::MAX << (8 * (LANES - count))).to_le_bytes();
        count += 1;
    }
    masks
};

/// For each place of the point, or none, a mask that keeps the bytes after it.
const AFTER_POINT: [[u8; LANES]; LANES + 1] = {
    let (mut masks, mut point) = ([KEEP_LAST[LANES]; _], 0);
    while point < LANES {
        masks[point] = KEEP_LAST[LANES - 1 - point];
        point += 1;
    }
    masks
};

/// For each place of the point, or none, ten to the number of digits after it.
const DIVISORS: [f64; LANES + 1] =
    [1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1.0, 1.0];

/// A number with no exponent.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    is_negative: bool,
    digits: i64,
    /// An index of [`DIVISORS`].
    point: usize,
}

impl Decimal {
    /// The valid JSON number in the last `len` bytes, unless it is longer or has an exponent.
    /// If it is to be a `count`, it must have no sign or point either.
    #[inline(always)]
    pub(super) fn read<S: Simd>(
        simd: S,
        bytes: &[u8; LANES],
        len: usize,
        count: bool,
    ) -> Option<Self> {
        let (bytes, keep) =
            (u8x16::load_array_ref(simd, bytes), u8x16::load_array_ref(simd, KEEP_LAST.get(len)?));
        let (mut values, mut point, mut is_negative) = ((bytes ^ b'0') & keep, LANES, false);
        if !count {
            let text = bytes & keep;
            is_negative = text.simd_eq(b'-').any_true();
            point = (text.simd_eq(b'.').to_bitmask() | 1 << LANES).trailing_zeros() as usize;
            // The sign becomes a zero, and the digits before the point move up over it.
            let (digits, stays) =
                (text.saturating_sub(b'0'), u8x16::load_array_ref(simd, &AFTER_POINT[point]));
            values = digits & stays | u8x16::splat(simd, 0).slide::<15>(digits) & !stays;
        }
        if values.bitcast::<i8x16<S>>().simd_gt(9).any_true() {
            return None;
        }
        let weights = |high: i16| i16x8::from_fn(simd, |lane| if lane % 2 == 0 { high } else { 1 });
        let pairs: i16x8<S> = ((values.bitcast::<u16x8<S>>() * (10 << 8 | 1)) >> 8).bitcast();
        let fours = pairs.pairwise_dot_product(weights(100));
        let eights = fours.saturating_narrow(fours).pairwise_dot_product(weights(10_000));
        let both = eights.bitcast::<u64x2<S>>()[0];
        let digits = u64::from(both as u32) * 100_000_000 + (both >> 32);
        Some(Self { is_negative, digits: digits as i64, point })
    }

    /// Its value, if it has no point.
    #[inline(always)]
    pub(super) fn to_i64(self) -> Option<i64> {
        (self.point == LANES).then_some(if self.is_negative { -self.digits } else { self.digits })
    }

    /// With a point there are few enough digits to be exact, so the quotient is correctly rounded.
    #[inline(always)]
    pub(super) fn to_f64(self) -> f64 {
        let size = self.digits as f64 / DIVISORS[self.point];
        f64::from_bits(size.to_bits() | u64::from(self.is_negative) << 63)
    }
}

/// The value of a valid JSON number.
#[inline]
pub(crate) fn number(text: &[u8]) -> Number {
    // Overlapping reads of a fixed size need no call to `memcpy`.
    fn ends<const N: usize>(text: &[u8]) -> u128 {
        let read = |at: usize| {
            let mut bytes = [0; LANES];
            bytes[..N].copy_from_slice(&text[at..at + N]);
            u128::from_le_bytes(bytes)
        };
        read(0) << (8 * (LANES - text.len())) | read(text.len() - N) << (8 * (LANES - N))
    }
    let bytes = match text.len() {
        1 => ends::<1>(text),
        2..4 => ends::<2>(text),
        4..8 => ends::<4>(text),
        8..=LANES => ends::<8>(text),
        _ => return any_number(text),
    };
    match dispatch!(Level::baseline(), simd => Decimal::read(simd, &bytes.to_le_bytes(), text.len(), false))
    {
        Some(decimal) => {
            decimal.to_i64().map_or_else(|| Number::Float(decimal.to_f64()), Number::Int)
        }
        None => any_number(text),
    }
}

/// The same, however long it is.
#[inline(never)]
pub(super) fn any_number(text: &[u8]) -> Number {
    let whole = || str::from_utf8(text).ok()?.parse().ok();
    let is_whole = text[1..].iter().all(u8::is_ascii_digit);
    match is_whole.then(whole).flatten() {
        Some(int) => Number::Int(int),
        None => Number::Float(fast_float2::parse(text).unwrap_or(f64::NAN)),
    }
}
