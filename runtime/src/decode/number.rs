//! The values of numbers that the scanner has validated.
//!
//! Sensors send short numbers. One of up to 16 characters is converted in one vector register,
//! with no branch that depends on its length.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x16, i16x8, u8x16, u16x8, u64x2};

use crate::value::Number;

const LANES: usize = 16;

/// Any 16 bytes of this are a mask that keeps some of the last of 16 others.
const KEEP_LAST: [u8; 2 * LANES] = {
    let mut mask = [0; _];
    mask.split_at_mut(LANES).1.copy_from_slice(&[u8::MAX; LANES]);
    mask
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
    /// It must be whole unless it `may_have_point`.
    #[inline(always)]
    pub(super) fn read<S: Simd>(
        simd: S,
        bytes: &[u8; LANES],
        len: usize,
        may_have_point: bool,
    ) -> Option<Self> {
        let keep_last = |count: usize| {
            Some(u8x16::load_array_ref(simd, KEEP_LAST.get(count..)?.first_chunk()?))
        };
        let is_negative = *bytes.get(LANES.wrapping_sub(len))? == b'-';
        let mut values = (u8x16::load_array_ref(simd, bytes) ^ b'0')
            & keep_last(len - usize::from(is_negative))?;
        let mut point = LANES;
        if may_have_point {
            point =
                (values.simd_eq(b'.' ^ b'0').to_bitmask() | 1 << LANES).trailing_zeros() as usize;
            // The digits before the point move up over it.
            let stays = keep_last((LANES - 1).wrapping_sub(point).min(LANES))?;
            values = values & stays | u8x16::splat(simd, 0).slide::<15>(values) & !stays;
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

    #[inline(always)]
    pub(super) fn to_i64(self) -> i64 {
        if self.is_negative { -self.digits } else { self.digits }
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
    match dispatch!(Level::baseline(), simd => Decimal::read(simd, &bytes.to_le_bytes(), text.len(), true))
    {
        Some(whole @ Decimal { point: LANES, .. }) => Number::Int(whole.to_i64()),
        Some(decimal) => Number::Float(decimal.to_f64()),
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
