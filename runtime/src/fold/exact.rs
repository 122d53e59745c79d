//! Binary numbers of any size, so that adding and removing floats never rounds.

use smallvec::SmallVec;

use crate::saved::encoded;

/// The sum of `limbs[i]` × 2^(64 × (`lowest` + i)), without allocation up to `N` limbs.
///
/// Every limb is signed, so a negative number needs no special care, and a value that is
/// subtracted again leaves only zeros.
#[derive(Default)]
pub(super) struct Exact<const N: usize> {
    limbs: SmallVec<i64, N>,
    lowest: i32,
}

/// A finite float as `value` × 2^(64 × `place`).
#[derive(Clone, Copy)]
pub(super) struct Term {
    value: i128,
    place: i32,
}

impl Term {
    #[inline]
    pub fn new(float: f64) -> Self {
        const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
        let bits = float.abs().to_bits();
        let biased = (bits >> FRACTION_BITS) as i32;
        let mantissa =
            (bits % (1 << FRACTION_BITS) + (u64::from(biased != 0) << FRACTION_BITS)) as i64;
        let exponent = biased.max(1) - (f64::MAX_EXP - 1) - FRACTION_BITS as i32;
        let signed = if float < 0.0 { -mantissa } else { mantissa };
        Self {
            value: i128::from(signed) << exponent.rem_euclid(64),
            place: exponent.div_euclid(64),
        }
    }
}

/// A number's lowest limb, and what it carries to the next.
#[inline]
fn split(number: i128) -> (i64, i128) {
    (number as i64, (number - i128::from(number as i64)) >> 64)
}

impl<const N: usize> Exact<N> {
    /// Adds a term, `sign` times.
    #[inline]
    pub fn add(&mut self, term: Term, sign: i64) {
        if term.value != 0 {
            self.add_columns(term.place, [i128::from(sign) * term.value]);
        }
    }

    /// Adds a term's square, `sign` times.
    #[inline]
    pub fn add_square(&mut self, term: Term, sign: i64) {
        if term.value != 0 {
            let (low, high) = split(term.value);
            let (low, high) = (i128::from(low), i128::from(high as i64));
            let columns = [low * low, 2 * low * high, high * high];
            self.add_columns(2 * term.place, columns.map(|column| i128::from(sign) * column));
        }
    }

    /// Adds `other` × `factor` × 2^(64 × `place`).
    #[inline]
    fn add_multiple<const M: usize>(&mut self, other: &Exact<M>, factor: i128, place: i32) {
        let columns = other.limbs.iter().map(|limb| i128::from(*limb) * factor);
        self.add_columns(other.lowest + place, columns);
    }

    /// `count` × `self` − `sum`², as [`Exact::approximate`] gives it.
    pub fn times_less_square<const M: usize>(&self, count: i64, sum: &Exact<M>) -> (f64, i32) {
        let mut result = Exact::<12>::default();
        result.add_multiple(self, count.into(), 0);
        for (place, limb) in (sum.lowest..).zip(&sum.limbs).filter(|(_, limb)| **limb != 0) {
            result.add_multiple(sum, -i128::from(*limb), place);
        }
        result.approximate()
    }

    /// Adds one number to each limb from `place` up.
    #[inline]
    fn add_columns(&mut self, place: i32, columns: impl IntoIterator<Item = i128>) {
        if !(0..self.limbs.len() as i32).contains(&(place - self.lowest)) {
            self.extend_to(place);
        }
        let mut at = (place - self.lowest) as usize;
        let mut add_next = |column: i128| {
            if at == self.limbs.len() {
                self.limbs.push(0);
            }
            let limb = &mut self.limbs[at];
            let carry;
            (*limb, carry) = split(i128::from(*limb) + column);
            at += 1;
            carry
        };
        let mut carry = columns.into_iter().fold(0, |carry, column| add_next(carry + column));
        while carry != 0 {
            carry = add_next(carry);
        }
        if self.limbs.len() > N {
            self.trim();
        }
    }

    /// Makes a limb at `place`.
    fn extend_to(&mut self, place: i32) {
        self.trim();
        if self.limbs.is_empty() {
            self.lowest = place;
        }
        if place < self.lowest {
            self.limbs.splice(..0, (place..self.lowest).map(|_| 0));
            self.lowest = place;
        }
        self.limbs.resize(self.limbs.len().max((place - self.lowest) as usize + 1), 0);
    }

    /// Drops the zeros at both ends.
    fn trim(&mut self) {
        self.limbs.truncate(self.significant().len());
        let zeros = self.limbs.iter().take_while(|limb| **limb == 0).count();
        self.limbs.drain(..zeros);
        self.lowest += zeros as i32;
    }

    /// The limbs up to the highest that is not zero.
    #[inline]
    fn significant(&self) -> &[i64] {
        &self.limbs[..self.limbs.iter().rposition(|limb| *limb != 0).map_or(0, |top| top + 1)]
    }

    /// A correctly rounded float, and the power of two to [`scale`] it by.
    #[inline]
    pub fn approximate(&self) -> (f64, i32) {
        let limbs = self.significant();
        let mut from_top = limbs.iter().rev().copied();
        let (high, low) = (from_top.next().unwrap_or(0), from_top.next().unwrap_or(0));
        // Of all that lies below the kept bits, only the sign can affect the rounding.
        let below = if low & 3 != 0 { 1 } else { from_top.find(|limb| *limb != 0).unwrap_or(0) };
        let kept = (i128::from(high) << 62) + i128::from(low >> 2);
        let exponent = 64 * (self.lowest + limbs.len() as i32 - 2) + 1;
        ((2 * kept + i128::from(below.signum())) as f64, exponent)
    }
}

/// `float` × 2^`exponent`, in steps that are each a float.
#[inline]
pub(super) fn scale(float: f64, exponent: i32) -> f64 {
    let power = |exponent: i32| f64::from_bits(((exponent + f64::MAX_EXP - 1) as u64) << 52);
    let exponent = exponent.clamp(-3000, 3000);
    float * power(exponent / 3) * power(exponent / 3) * power(exponent - exponent / 3 * 2)
}

encoded!([const N: usize] Exact<N> { limbs, lowest });
